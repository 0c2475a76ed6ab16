"""A four-phase CT of 512 × 512 × 700 as DICOM, made from the real slices of an arterial and a portal phase.

The slices are interpolated, and get the noise of thin slices. The plain and delayed phases are synthetic: they are the
portal phase with less enhancement, in another breath-hold.
"""

from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid

NOISE_HU = 10
UNENHANCED_HU, BONE_HU = 40, 300
# Each has a name, a time, the real phase that it comes from, the share of enhancement that it keeps and a shift in mm.
PHASES = (
    ("Plain", "080000", 1, 0.1, 4.0),
    ("Arterial", "080235", 0, 1.0, 0.0),
    ("Portal venous", "080310", 1, 1.0, 0.0),
    ("Delayed 3 min", "080500", 1, 0.6, -3.0),
)


def write_large_ct(series: Path, folder: Path, slice_count: int = 700) -> Path:
    """Write the export into `folder`, as an exam a year after `series`.

    That holds the two real phases, which differ in acquisition number.
    """
    real = sorted(map(pydicom.dcmread, series.rglob("*.dcm")), key=lambda each: float(each.ImagePositionPatient[2]))
    acquisitions = sorted({each.AcquisitionNumber for each in real})
    rng = np.random.default_rng(0)
    for number, (name, time, source, enhancement, shift_mm) in enumerate(PHASES, 1):
        slices = [each for each in real if each.AcquisitionNumber == acquisitions[source]]
        voxels = np.array([each.pixel_array * each.RescaleSlope + each.RescaleIntercept for each in slices], np.float32)
        enhanced = (voxels > UNENHANCED_HU) & (voxels < BONE_HU)
        voxels[enhanced] = UNENHANCED_HU + enhancement * (voxels[enhanced] - UNENHANCED_HU)
        real_z = [float(each.ImagePositionPatient[2]) for each in slices]
        step_mm = round((real_z[-1] - real_z[0]) / slice_count, 3)
        dataset = pydicom.dcmread(slices[0].filename, stop_before_pixels=True)
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.StudyInstanceUID = uid.generate_uid(entropy_srcs=[dataset.StudyInstanceUID])
        dataset.StudyDate = str(int(dataset.StudyDate) + 10000)
        dataset.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[dataset.SeriesInstanceUID, name])
        dataset.SeriesNumber, dataset.SeriesDescription, dataset.AcquisitionTime = number, name, time
        dataset.SliceThickness, dataset.RescaleSlope, dataset.RescaleIntercept = step_mm, 1, 0
        (folder / name).mkdir(parents=True)
        for index in range(slice_count):
            z = round(real_z[0] + index * step_mm, 3)
            below, share = divmod(np.interp(z + shift_mm, real_z, range(len(slices))), 1)
            pixels = (1 - share) * voxels[int(below)] + share * voxels[min(int(below) + 1, len(slices) - 1)]
            pixels += NOISE_HU * rng.standard_normal(pixels.shape, np.float32) * (pixels > -1000)
            dataset.set_pixel_data(np.rint(pixels).astype(np.int16), "MONOCHROME2", 16)
            dataset.InstanceNumber, dataset.SliceLocation = index + 1, z
            dataset.ImagePositionPatient = [*dataset.ImagePositionPatient[:2], z]
            dataset.save_as(folder / name / f"{index + 1:04d}.dcm", enforce_file_format=True)
    return folder
