"""Writes small DICOM exports whose geometry, values and phases are known."""

import itertools

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset, uid

from RadiomicsHCCLib.imaging.intake import read_sources

STUDY_UID = "1.2.826.0.1.3680043.8.498.1"
_file_numbers = itertools.count()


def noise(seed=0, shape=(6, 5, 7)):
    return np.random.default_rng(seed).integers(30, 1000, shape).astype(np.int16)


def series(voxels, number=1, name="", modality="MR", step_mm=3.0, first_instance=1, z0=0.0, **tags):
    """One dataset a slice, from the feet up. Series of one `number` share their identifier."""
    slices = []
    for index, pixels in enumerate(voxels):
        dataset = Dataset()
        dataset.file_meta = FileMetaDataset()
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        dataset.SOPClassUID = uid.MRImageStorage if modality == "MR" else uid.CTImageStorage
        dataset.Modality = modality
        dataset.PatientName, dataset.PatientID = "Doe^Jane", "P1"
        dataset.StudyInstanceUID, dataset.StudyDate = STUDY_UID, "20240305"
        dataset.SeriesInstanceUID = f"{tags.get('StudyInstanceUID', STUDY_UID)}.{number}"
        dataset.SeriesNumber, dataset.SeriesDescription = number, name
        dataset.InstanceNumber = first_instance + index
        dataset.ImageType = ["ORIGINAL", "PRIMARY", "M"]
        dataset.ImagePositionPatient = [-10, 20, round(z0 + index * step_mm, 4)]
        dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        dataset.PixelSpacing, dataset.SliceThickness = [2, 1.5], step_mm
        dataset.set_pixel_data(pixels, "MONOCHROME2", 16)
        dataset.update(tags)
        slices.append(dataset)
    return slices


def write(folder, *exports):
    """Files without extensions, in an order that says nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    datasets = list(itertools.chain(*exports))
    paths = [None] * len(datasets)
    for index in np.random.default_rng(0).permutation(len(datasets)):
        paths[index] = folder / f"IM{next(_file_numbers):06d}"
        datasets[index].save_as(paths[index], enforce_file_format=True)
    return paths


def take_in(tmp_path, *exports):
    write(tmp_path / "export", *exports)
    return read_sources([tmp_path / "export"], tmp_path / "staging")


def images(intake):
    (exam,) = intake.exams
    return exam.images


def phases(intake):
    return [image.proposal.assigned.value for image in images(intake)]


def voxels_of(image):
    return sitk.GetArrayFromImage(sitk.ReadImage(image.path))


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def make_enhanced(dataset, frames):
    """Give a multi-frame dataset functional groups. Each of `frames` is (z, slope, intercept, frame content tags)."""
    dataset.SOPClassUID = uid.EnhancedMRImageStorage
    dataset.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[2, 1.5], SliceThickness=3)],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[-10, 20, z])],
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=intercept)],
            FrameContentSequence=[item(**content)],
        )
        for z, slope, intercept, content in frames
    ]
    return dataset


def abdomen(aorta, liver, seed=0):
    """A body with an aorta and a liver of the given signal, at 3 × 3 × 7.5 mm."""
    y, x = np.mgrid[:48, :56]
    section = np.where(((x - 28) / 27) ** 2 + ((y - 24) / 22) ** 2 < 1, liver, 0)
    section[(x - 32) ** 2 + (y - 28) ** 2 < 4.2**2] = aorta
    return (section + np.random.default_rng(seed).integers(0, 4, (18, 48, 56))).astype(np.int16)
