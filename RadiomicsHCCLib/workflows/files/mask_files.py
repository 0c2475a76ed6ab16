"""The segments of a mask file that feature settings ask for."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import FeatureSettings, PreprocessingMode
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.masks import Segment, read_segments
from RadiomicsHCCLib.imaging.volumes import read_blank, volume_suffix


@dataclass(frozen=True)
class ChosenSegments:
    names: dict[int, str]  # by label, in the file's order
    usable: list[Segment]
    unusable: dict[int, str]  # by label, why each of the others is not usable
    flags: tuple[str, ...]  # one, if the settings leave out some of the file's segments


def chosen_segments(mask_path: Path, image: sitk.Image, settings: FeatureSettings) -> ChosenSegments:
    """Read the segment with the settings' label, or all. Where all fit the image, the file is read only once."""
    listed: dict[int, str] = {}
    unusable: dict[int, str] = {}

    def read(grid: sitk.Image, labels: Collection[int] | None = None) -> list[Segment]:
        def is_wanted(name: str, label: int) -> bool:
            listed[label] = name
            return settings.label in (None, label) and (labels is None or label in labels)

        return read_segments(mask_path, grid, is_wanted)

    try:
        segments = read(image)
    except InputError:
        read(image, ())  # lists them all, or finds that the fault is the file's
        for label in [each for each in listed if settings.label in (None, each)]:
            try:
                read(image, [label])
            except InputError as error:
                unusable[label] = str(error)
        segments = read(image, listed.keys() - unusable.keys())
    if not listed:
        raise InputError(f"{mask_path} is an empty mask: nothing is outlined in it.")
    names = {label: name for label, name in listed.items() if settings.label in (None, label)}
    asks = f"{settings.name} asks for label {settings.label}"
    if not names:
        raise InputError(f"{asks}, and {mask_path} has none.")
    labels = {segment.label for segment in segments}
    unusable = {label: unusable.get(label, "Nothing is outlined in it.") for label in names if label not in labels}
    if settings.frame is PreprocessingMode.AS_STORED and volume_suffix(mask_path.name):
        # PyRadiomics starts its resampling grid at the corner of the mask file, so its values need that file's grid.
        own = read_blank(mask_path)
        if own.GetDimension() == 3 and (grid := Grid.of(own)).matches(Grid.of(image)):
            segments = [Segment(each.name, each.label, replace(each.patch, grid=grid)) for each in segments]
        elif own.GetDimension() == 3:
            segments = read(own, labels)
    left_out = f"{asks}, so the mask's other segments have no row. Remove that setting to get them."
    return ChosenSegments(names, segments, unusable, (left_out,) if len(names) < len(listed) else ())


def one_segment(mask_path: Path, image: sitk.Image, settings: FeatureSettings) -> sitk.Image:
    chosen = chosen_segments(mask_path, image, settings)
    if not chosen.usable:
        raise InputError(f"{mask_path}: {next(iter(chosen.unusable.values()))}")
    if len(chosen.usable) > 1:
        raise InputError(
            f"{mask_path} has {len(chosen.usable)} segments, and this takes one. Choose it by the setting `label`."
        )
    return chosen.usable[0].mask
