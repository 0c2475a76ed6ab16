"""A map of each feature, on image files."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import PRESETS, FeatureSettings, load_settings
from RadiomicsHCCLib.features.parameter_files import VoxelSettings, read_voxel_settings
from RadiomicsHCCLib.imaging.volumes import write_volume
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.files.image_files import read_with_modality
from RadiomicsHCCLib.workflows.files.mask_files import one_segment
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting


@dataclass(frozen=True)
class Mapped:
    files: list[Path]
    windows: int
    notes: list[str]


def _read(
    image_path: Path, mask_path: Path, source: str | Path, modality: Modality | None
) -> tuple[sitk.Image, sitk.Image, FeatureSettings]:
    image, modality = read_with_modality(image_path, modality)
    settings = load_settings(source, modality, engine=None)
    return image, one_segment(mask_path, image, settings), settings


def write_feature_maps(
    image_path: Path,
    mask_path: Path,
    source: str | Path,
    radius: int | None,
    folder: Path,
    only: list[str] | None = None,
    modality: Modality | None = None,
    threads: int = 1,
    progress: Progress = silent,
) -> Mapped:
    """Write a map of each feature, or of those in `only`, into `folder`. `source` is a preset or a parameter file.

    `radius` is in voxels, and by default the file's `kernelRadius`. Each map covers the mask's box, and outside the
    mask is 0, or the file's `initValue`.
    """
    # numba and the readers both load these two, and Python can deadlock where two threads load one package.
    import numpy.polynomial
    import numpy.random  # noqa: F401

    with ThreadPoolExecutor(1) as pool:  # The files take about as long to read as numba takes to load.
        reading = pool.submit(_read, image_path, mask_path, source, modality)
        from RadiomicsHCCLib.features.windows import Windows, for_windows

        image, mask, settings = reading.result()
    settings, left_out = for_windows(settings)
    from_file = source not in PRESETS
    voxel_settings = read_voxel_settings(Path(source)) if from_file else VoxelSettings()
    radius = voxel_settings.radius if radius is None else radius
    if radius is None:
        raise InputError("Give --radius, or a parameter file that has a kernelRadius under voxelSetting.")
    windows = Windows.of(image, mask, replace(settings, label=None), radius, threads)
    if from_file:  # PyRadiomics's windows are flat under force2D.
        windows = replace(windows, flat_axis=windows.prepared.texture.across_axis)
    if unknown := [name for name in only or () if name not in windows.names]:
        raise InputError(f"{settings.name} has no feature {unknown[0]}. One of its names is {windows.names[0]}.")
    refuse_overwriting([folder / f"{name}.nrrd" for name in only or windows.names], [image_path, mask_path])
    inside, centres = windows.prepared.inside, windows.centres
    files: list[Path] = []
    undefined = np.zeros(len(centres), bool)

    def write(path: Path, column: np.ndarray) -> None:
        voxels = np.full(inside.shape, voxel_settings.outside, np.float32)
        voxels[inside] = column
        write_volume(windows.image(voxels), path, compressed=False)

    for names, values in windows.features(centres, only, progress):
        paths = [folder / f"{name}.nrrd" for name in names]
        with ThreadPoolExecutor(2 * threads) as pool:  # Each waits for the disk half of the time.
            list(pool.map(write, paths, values.T))
        files, undefined = files + paths, undefined | np.isnan(values).any(axis=1)
    notes = (
        [f"Left out, because they cannot be computed in a sliding window: {', '.join(left_out)}."] if left_out else []
    )
    if undefined.any():
        notes.append(f"{undefined.sum()} windows hold too few voxels for some features, which are NaN there.")
    return Mapped(files, len(centres), [*notes, *windows.prepared.flags])
