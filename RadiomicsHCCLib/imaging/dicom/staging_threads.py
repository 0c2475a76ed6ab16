"""Stages several DICOM volumes at once. Most of that work is reading, hashing and writing, which threads can share."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from RadiomicsHCCLib.cores import usable_cores
from RadiomicsHCCLib.imaging.dicom.anatomical import doubt_in_values
from RadiomicsHCCLib.imaging.dicom.assembly import assemble
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.stacks import Stack
from RadiomicsHCCLib.imaging.phases.signal import coarse
from RadiomicsHCCLib.imaging.staging import Staged, Staging, fingerprint
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.terms import SYNTHETIC_MANUFACTURER

_MOST_VOXELS_AT_ONCE = 400_000_000  # two volumes of 512 × 512 × 700


def stage_all(
    stacks: Sequence[Stack], reader: PixelReader, staging: Staging, progress: Progress
) -> dict[Stack, Staged]:
    """Write each stack's volume into `staging`. Equal volumes get equal fingerprints."""

    def voxel_count(stack: Stack) -> int:
        return stack.plane.rows * stack.plane.columns * len(stack.frames)

    threads = min(usable_cores(), _MOST_VOXELS_AT_ONCE // max(map(voxel_count, stacks), default=1))
    largest_first, staged = sorted(stacks, key=voxel_count, reverse=True), {}
    # The threads' own silencing of pydicom's warnings overlaps, and only this outer one restores the filters surely.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(max(threads, 1)) as pool:
        try:
            futures = {stack: pool.submit(_stage, stack, reader, staging) for stack in largest_first}
            for index, stack in enumerate(largest_first):
                progress(index / len(stacks), f"Reading volume {index + 1} of {len(stacks)}")
                staged[stack] = futures[stack].result()
        finally:
            pool.shutdown(cancel_futures=True)
    return staged


def _stage(stack: Stack, reader: PixelReader, staging: Staging) -> Staged:
    volume, series = assemble(stack, reader), stack.series
    synthetic = series.manufacturer == SYNTHETIC_MANUFACTURER
    path = staging.add(volume.image, series.modality, synthetic, stack.frames[0].values_per_signal)
    doubt = doubt_in_values(volume.image, series.modality)
    return Staged(path, fingerprint(volume.image), volume.slices, volume.notes, doubt, coarse(volume.image))
