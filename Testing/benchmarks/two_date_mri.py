"""The export of a two-date liver MRI, as long as a real one: one real series, with its headers, under many names."""

from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid

DATES = ("20230110", "20230712")
SERIES = (
    *("in phase", "opposed phase", "T2 HASTE", "T2 FS", "T1 VIBE pre", "T1 VIBE arterial 1", "T1 VIBE arterial 2"),
    *("T1 VIBE arterial 3", "T1 VIBE portal", "T1 VIBE 3 min", "T1 VIBE 5 min", "T1 VIBE hepatobiliary"),
)


def write_two_date_mri(series: Path, folder: Path, series_count: int = len(SERIES)) -> Path:
    """Write the export into `folder`. Each copy of `series` gets noise of its own, so that none is left out."""
    real, rng = list(map(pydicom.dcmread, sorted(series.iterdir()))), np.random.default_rng(0)
    voxels = [each.pixel_array.copy() for each in real]
    for date in DATES:
        for number, name in enumerate(SERIES[:series_count], 1):
            (place := folder / date / name).mkdir(parents=True)
            for index, (dataset, pixels) in enumerate(zip(real, voxels, strict=True)):
                dataset.StudyDate = dataset.SeriesDate = dataset.AcquisitionDate = date
                dataset.StudyInstanceUID = uid.generate_uid(entropy_srcs=[date])
                dataset.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[date, name])
                dataset.SeriesNumber, dataset.SeriesDescription = number, name
                dataset.AcquisitionTime = f"10{number:02d}00"
                noise = rng.integers(0, 3, pixels.shape, pixels.dtype)
                dataset.set_pixel_data(pixels + noise, "MONOCHROME2", dataset.BitsStored)
                dataset.save_as(place / f"{index:04d}.dcm")
    return folder
