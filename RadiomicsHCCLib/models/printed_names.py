"""Feature names as papers print them, and the PyRadiomics columns that they stand for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import permutations, product

from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Basis
from RadiomicsHCCLib.features.filters import filter_names
from RadiomicsHCCLib.features.settings import Filter, ImageType

_SIGMA = re.compile(r"log[\W_]*sigma[\W_]*(\d+)(?:[-._,](\d+)(?!d))?(?:[\W_]*mm)?(?:[\W_]*3d)?")
_SPELLINGS = {"grey": "gray", "normalised": "normalized", "thpercentile": "percentile"}


class PrintedNames:
    """Finds a name among the features of a parameter file.

    Case, spaces and marks do not matter, nor does the order of filter, class and feature. A feature may go by its
    initials. A part may be left out only if all the features that fit the rest are one and the same.
    """

    def __init__(self, settings: FeatureSettings) -> None:
        self._name = settings.name
        images = [
            name
            for kind in settings.images
            for name in filter_names(kind, 3 if (kind.texture or settings.texture).across_axis is None else 2)
        ]
        self._given = _index(_columns(images, {each.family: each.features for each in settings.selections}))
        self._images = images + [
            name for each in Filter if each is not Filter.LOG for name in filter_names(ImageType(each), 3)
        ]

    def columns(self, printed: str) -> list[str]:
        """Return every column that the name may mean."""
        return self._given.get(_spelling(printed), [])

    def why_not(self, printed: str) -> str:
        """Say why a name stands for no single column, as the end of a sentence."""
        if found := self.columns(printed):
            more = f" or {len(found) - 2} more" if len(found) > 2 else ""
            return f"that may be {found[0]} or {found[1]}{more}; write its filter and class too"
        sigmas = [f"log-sigma-{whole}-{part or 0}-mm-3D" for whole, part in _SIGMA.findall(printed.casefold())]
        everything = {name: family.features for name, family in FAMILIES.items() if family.in_pyradiomics}
        if known := _index(_columns([*self._images, *sigmas], everything)).get(_spelling(printed)):
            return (
                f"{self._name} does not give {known[0] if len(known) == 1 else 'that feature'}; is it the paper's file?"
            )
        close = get_close_matches(_spelling(printed), self._given, 1, 0.8)
        hint = f" (did you mean {self._given[close[0]][0]}?)" if close else ""
        return f"that is not recognised as a PyRadiomics feature{hint}; name a clinical input with --clinical"


def _columns(images: Iterable[str], features: dict[str, tuple[str, ...]]) -> Iterator[tuple[str, str, str]]:
    for family, names in features.items():
        on = ["original"] if FAMILIES[family].basis is Basis.SHAPE else dict.fromkeys(images)
        yield from product(on, [family], names)


def _index(columns: Iterable[tuple[str, str, str]]) -> dict[str, list[str]]:
    index: dict[str, dict[str, None]] = defaultdict(dict)
    for image, family, feature in columns:
        initials = "".join(re.findall(r"[A-Z](?=[a-z])", feature))
        # Two letters, or a name with digits, could be the initials of too much.
        names = {feature, initials} if len(initials) > 2 and feature.isalpha() else {feature}
        filters = {"", _spelling(image), _spelling(image.removeprefix("wavelet-"))}
        for parts in product(filters, ("", _spelling(family)), map(_spelling, names)):
            for order in permutations(parts):
                index["".join(order)][f"{image}_{family}_{feature}"] = None
    return {spelling: list(found) for spelling, found in index.items()}


def _spelling(name: str) -> str:
    """Reduce a name to its letters and digits. A sigma keeps its decimal point, so that 1.5 is not 15."""
    name = _SIGMA.sub(lambda found: f"log{float(f'{found[1]}.{found[2] or 0}')}mm".replace(".", "p"), name.casefold())
    name = re.sub(r"[\W_]+", "", name)
    for other, usual in _SPELLINGS.items():
        name = name.replace(other, usual)
    return name
