"""The phantom as a scanner would export it."""

import datetime
from dataclasses import dataclass
from pathlib import Path

import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import UID, ExplicitVRLittleEndian, MRImageStorage, generate_uid
from pydicom.valuerep import format_number_as_ds

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom.cohorts import CohortExam
from RadiomicsHCCLib.phantom.patient import PhantomExam, PhantomPatient
from RadiomicsHCCLib.terms import SYNTHETIC_MANUFACTURER, Phase

_BIRTH_DATE = datetime.date(1961, 1, 20)
_STUDY_START = datetime.time(10, 5)
_BOLUS_START = datetime.time(10, 24)
_SECONDS_AFTER_BOLUS = {Phase.PRECONTRAST: -120, Phase.ARTERIAL: 25, Phase.PORTAL: 70, Phase.DELAYED: 180}


@dataclass(frozen=True)
class Identity:
    id: str
    name: str = "SYNTHETIC^Phantom"
    birth_date: datetime.date = _BIRTH_DATE


def write_dicom(patient: PhantomPatient, folder: Path) -> None:
    """Write the patient's two exams into `folder` as DICOM. The same patient gives the same bytes."""
    for exam in (patient.prior, patient.current):
        write_exam(exam, Identity(f"SYNTHETIC-{patient.seed}"), folder)


def write_exam(exam: PhantomExam | CohortExam, identity: Identity, folder: Path) -> None:
    """Write an exam's dynamic phases, as `folder/<date>/<series>/<slice>.dcm`."""
    dynamic = {phase: image for phase, image in exam.images.items() if phase in _SECONDS_AFTER_BOLUS}
    for number, (phase, image) in enumerate(dynamic.items(), start=1):
        dataset = Dataset()
        _describe_study(dataset, identity, exam)
        _describe_series(dataset, exam, phase, number)
        _describe_sequence(dataset, image)
        series_folder = folder / exam.date.isoformat() / f"{number}_{phase}"
        try:
            _write_slices(dataset, image, series_folder)
        except OSError as error:
            raise InputError(f"{series_folder} could not be written: {error.strerror or error}.") from error


def _describe_study(dataset: Dataset, identity: Identity, exam: PhantomExam | CohortExam) -> None:
    dataset.PatientName, dataset.PatientID = identity.name, identity.id
    dataset.PatientBirthDate = f"{identity.birth_date:%Y%m%d}"
    dataset.PatientAge = f"{int((exam.date - identity.birth_date).days / 365.25):03d}Y"
    dataset.PatientSex = "M"
    dataset.PatientWeight = 75
    dataset.StudyInstanceUID = _uid(dataset.PatientID, exam.date)
    dataset.FrameOfReferenceUID = _uid(dataset.StudyInstanceUID, "frame")
    dataset.PositionReferenceIndicator = ""
    dataset.StudyDate = f"{exam.date:%Y%m%d}"
    dataset.StudyTime = f"{_STUDY_START:%H%M%S}"
    dataset.StudyID = dataset.AccessionNumber = f"SYN{exam.date:%y%m%d}"
    dataset.StudyDescription = "SYNTHETIC MRI liver with and without contrast"
    dataset.ReferringPhysicianName = ""
    dataset.Manufacturer = SYNTHETIC_MANUFACTURER


def _describe_series(dataset: Dataset, exam: PhantomExam | CohortExam, phase: Phase, number: int) -> None:
    bolus = datetime.datetime.combine(exam.date, _BOLUS_START)
    acquired = bolus + datetime.timedelta(seconds=_SECONDS_AFTER_BOLUS[phase])
    dataset.Modality = "MR"
    dataset.SeriesInstanceUID = _uid(dataset.StudyInstanceUID, phase)
    dataset.SeriesNumber = number
    dataset.SeriesDescription = dataset.ProtocolName = f"Ax T1 FS 3D {phase}"
    dataset.BodyPartExamined = "LIVER"
    dataset.PatientPosition = "HFS"
    dataset.AcquisitionNumber = 1
    dataset.SeriesDate = dataset.AcquisitionDate = dataset.ContentDate = dataset.StudyDate
    dataset.SeriesTime = dataset.AcquisitionTime = dataset.ContentTime = f"{acquired:%H%M%S}"
    if acquired > bolus:
        dataset.ContrastBolusAgent = "Gadoterate meglumine"
        dataset.ContrastBolusRoute = "IV"
        dataset.ContrastBolusVolume = 15
        dataset.ContrastBolusStartTime = f"{bolus:%H%M%S}"


def _describe_sequence(dataset: Dataset, image: sitk.Image) -> None:
    column_mm, row_mm, slice_mm = image.GetSpacing()
    dataset.SOPClassUID = MRImageStorage
    dataset.ImageType = ["ORIGINAL", "PRIMARY", "OTHER"]
    dataset.ImageComments = "Synthetic image. Not a patient."
    dataset.ScanningSequence = "GR"
    dataset.SequenceVariant = "SP"
    dataset.ScanOptions = "FS"
    dataset.MRAcquisitionType = "3D"
    dataset.RepetitionTime = 4.2
    dataset.EchoTime = 1.9
    dataset.EchoTrainLength = 1
    dataset.FlipAngle = 10
    dataset.MagneticFieldStrength = 1.5
    dataset.PixelSpacing = [row_mm, column_mm]
    dataset.SliceThickness = dataset.SpacingBetweenSlices = slice_mm
    dataset.ImageOrientationPatient = [*image.GetDirection()[0::3], *image.GetDirection()[1::3]]
    dataset.WindowCenter, dataset.WindowWidth = 340, 680


def _write_slices(dataset: Dataset, image: sitk.Image, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    for index, pixels in enumerate(sitk.GetArrayViewFromImage(image)):
        position = [format_number_as_ds(value) for value in image.TransformIndexToPhysicalPoint((0, 0, index))]
        dataset.InstanceNumber = index + 1
        dataset.SOPInstanceUID = _uid(dataset.SeriesInstanceUID, index)
        dataset.ImagePositionPatient = position
        dataset.SliceLocation = position[2]
        dataset.set_pixel_data(pixels, "MONOCHROME2", bits_stored=12, generate_instance_uid=False)
        dataset.save_as(folder / f"{index + 1:04d}.dcm", enforce_file_format=True)


def _uid(parent: str, child: object) -> UID:
    return generate_uid(entropy_srcs=[f"{SYNTHETIC_MANUFACTURER}/{parent}/{child}"])
