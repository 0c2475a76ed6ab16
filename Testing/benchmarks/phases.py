"""How often the vessels alone give the right phase, none or a wrong one, on real and synthetic exams that are spoilt.

Names and times are withheld. The true phases of the real scans are model-labelled, from their order and their look.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.intake import read_sources
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.proposals import propose_phases
from RadiomicsHCCLib.imaging.phases.signal import coarse
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.terms import Modality, Phase
from Testing.benchmarks.measuring import data_folder

Scans = dict[Phase, sitk.Image]
_CT_PHASES = (Phase.PRECONTRAST, Phase.ARTERIAL, Phase.PORTAL)


def exams(data: Path, scratch: Path) -> Iterator[tuple[str, Modality, Scans]]:
    for name in ("liver_ct_tace", "liver_ct_hcc"):
        for exam in read_sources([data / name], scratch).exams:
            images = [coarse(sitk.ReadImage(image.path)) for image in exam.images]
            yield f"{name} {exam.date}", Modality.CT, dict(zip(_CT_PHASES[-len(images) :], images, strict=True))
    for name in ("000", "001"):
        image = sitk.ReadImage(data / "liver_ct_lits" / f"{name}_image.nii.gz")
        yield f"LiTS {name}", Modality.CT, {Phase.PORTAL: coarse(image)}
    yield "phantom", Modality.MR, {phase: coarse(image) for phase, image in make_patient().current.images.items()}


def noisier(image: sitk.Image) -> sitk.Image:
    """Add noise with an SD of 8 to the coarse voxels, which is about 55 in each voxel of a 2.5 mm CT slice."""
    voxels = sitk.GetArrayFromImage(image)
    noise = np.random.default_rng(int(abs(voxels.sum()))).normal(0, 8, voxels.shape)
    return Grid.of(image).image((voxels + noise).astype(np.float32))


def cropped(length_mm: float, place: float) -> Callable[[sitk.Image], sitk.Image]:
    def crop(image: sitk.Image) -> sitk.Image:
        count = min(round(length_mm / image.GetSpacing()[2]), image.GetDepth())
        first = round(place * (image.GetDepth() - count))
        return image[:, :, first : first + count]

    return crop


SPOILERS = {
    "as acquired": lambda image: image,
    "noisier": noisier,
    "upper 110 mm": cropped(110, 1),
    "lower 110 mm": cropped(110, 0),
    "middle 60 mm": cropped(60, 0.5),
}


def orders(phases: list[Phase]) -> Iterator[tuple[str, tuple[Phase, ...]]]:
    yield "whole", tuple(phases)
    yield from (("incomplete", each) for count in range(1, len(phases)) for each in combinations(phases, count))
    yield from (("repeated", (*phases[: at + 1], *phases[at:])) for at in range(len(phases)))
    yield from (("swapped", each) for each in list(permutations(phases))[1:8])


def main() -> None:
    counts: dict[tuple[str, str], Counter[str]] = {}
    with tempfile.TemporaryDirectory() as name:
        for exam, modality, scans in exams(data_folder(), Path(name)):
            for spoiler, spoil in SPOILERS.items():
                spoilt = {phase: coarse(spoil(image)) for phase, image in scans.items()}
                for kind, order in orders(list(scans)):
                    volumes = [Evidence("", str(at), image=spoilt[each]) for at, each in enumerate(order)]
                    for truth, found in zip(order, propose_phases(volumes, modality, None), strict=True):
                        how = "suggested" if found.assigned is Phase.UNASSIGNED else "assigned"
                        verdict = f"{how} {'rightly' if found.phase is truth else 'wrongly'}"
                        verdict = "left open" if found.phase is Phase.UNASSIGNED else verdict
                        for row in (kind, spoiler, "all"):
                            counts.setdefault((modality.label, row), Counter())[verdict] += 1
                        if "wrongly" in verdict:
                            print(f"{exam}, {spoiler}, {' '.join(order)}: {truth} {verdict} as {found.phase}")
    for key, count in counts.items():
        print(*key, dict(sorted(count.items())))


if __name__ == "__main__":
    main()
