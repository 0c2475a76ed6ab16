"""`case.json`: one patient's exams and images, which all readers share."""

import datetime
from dataclasses import dataclass, field, replace

from RadiomicsHCCLib.criteria.findings import ExamFacts
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient, PhaseProposal, Skipped, SourceSlice, StudyDetails
from RadiomicsHCCLib.imaging.scanner import Scanner
from RadiomicsHCCLib.terms import Agent, Modality, Phase

FORMAT_VERSION = 2
SUBTRACTION_PREFIX = "subtraction-"

# LI-RADS prefers not to measure on arterial or diffusion images (Core p. 20).
_REFERENCE_ORDER = (Phase.PORTAL, Phase.DELAYED, Phase.TRANSITIONAL, Phase.HEPATOBILIARY, Phase.ARTERIAL, *Phase)


@dataclass(frozen=True)
class CaseImage:
    id: str
    file: str
    phase: Phase
    proposal: PhaseProposal
    phase_confirmed: bool = False
    description: str = ""
    acquired: datetime.time | None = None
    seconds_after_injection: float | None = None
    b_value: float | None = None
    notes: tuple[str, ...] = ()
    fingerprint: str = ""
    study_instance_uid: str = ""
    frame_of_reference_uid: str = ""
    slices: tuple[SourceSlice | None, ...] = ()
    study: StudyDetails = field(default_factory=StudyDetails)
    scanner: Scanner = field(default_factory=Scanner)

    @property
    def series_number(self) -> int | None:
        return next((source.series_number for source in self.slices if source), None)


@dataclass(frozen=True)
class ScannerSubtraction:
    """A subtraction that came with the exam. It is only looked at, so it is kept apart from the exam's images.

    It shows the image `source` minus the image `subtracted`. Both are None if its voxels match no pair of images.
    """

    id: str
    file: str
    fingerprint: str
    description: str = ""
    source: str | None = None
    subtracted: str | None = None


@dataclass(frozen=True)
class Exam:
    id: str
    date: datetime.date | None
    modality: Modality | None
    images: tuple[CaseImage, ...]
    agent: Agent | None = None  # as the reader confirmed it
    proposed_agent: Agent | None = None
    agent_reason: str = ""
    patient: Patient | None = None  # as its own images name them
    age_years: int | None = None
    synthetic: bool = False
    subtractions: tuple[ScannerSubtraction, ...] = ()

    def __post_init__(self) -> None:
        if self.agent and self.modality and (self.agent is Agent.IODINATED) != (self.modality is Modality.CT):
            raise InputError(f"{self.modality.label} does not use {self.agent.label}.")

    @property
    def label(self) -> str:
        return f"{self.modality.label if self.modality else 'Exam'} of {self.date or 'unknown date'}"

    @property
    def is_dicom(self) -> bool:
        return any(image.slices for image in self.images)

    @property
    def facts(self) -> ExamFacts:
        return ExamFacts(self.modality, self.agent, self.date, frozenset(image.phase for image in self.images))

    def phase_of(self, image: CaseImage) -> Phase:
        """Return the image's phase as the guidelines see it: a gadoxetate series named delayed is transitional."""
        (phase,) = ExamFacts(self.modality, self.agent).as_read(frozenset({image.phase}))
        return phase

    def images_of(self, phase: Phase) -> list[CaseImage]:
        return [image for image in self.images if self.phase_of(image) is phase]

    def image_of(self, phase: Phase) -> CaseImage | None:
        """The image that stands for a phase: the one that is hung, registered to and measured.

        Of several it is the last. Of arterial images that is most often the late one, which LI-RADS prefers.
        """
        return next(reversed(self.images_of(phase)), None)

    @property
    def reference_image(self) -> CaseImage:
        """The image that the other phases, and other exams, are registered to."""
        best = min(self.images, key=lambda image: _REFERENCE_ORDER.index(image.phase))
        return best if best.phase is Phase.UNASSIGNED else self.image_of(self.phase_of(best)) or best


def label_of(patient: Patient) -> str:
    name = " ".join(patient.name.replace("^", " ").split())
    return ", ".join(dict.fromkeys(part for part in (name, patient.id) if part)) or "Unnamed patient"


@dataclass(frozen=True)
class Case:
    id: str
    exams: tuple[Exam, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    @property
    def synthetic(self) -> bool:
        return any(exam.synthetic for exam in self.exams)

    @property
    def patients(self) -> list[Patient]:
        """The exams' patient details, latest first. They differ only if a user confirmed that they are one person's."""
        return list(dict.fromkeys(exam.patient for exam in reversed(self.by_date) if exam.patient))

    @property
    def patient_label(self) -> str:
        return label_of(next(iter(self.patients), Patient()))

    @property
    def by_date(self) -> list[Exam]:
        """The exams, oldest first. One without a date comes first, so that it is never taken for the current one."""
        return sorted(self.exams, key=lambda exam: exam.date or datetime.date.min)

    def exam(self, id_or_date: str | None = None) -> Exam:
        """Return the exam with this identifier or date (YYYY-MM-DD), by default the latest."""
        if id_or_date is None:
            return self.by_date[-1]
        found = [exam for exam in self.exams if id_or_date in (exam.id, str(exam.date))]
        if len(found) != 1:
            known = ", ".join(f"{exam.id} ({exam.label})" for exam in self.by_date)
            raise InputError(f"'{id_or_date}' names {len(found) or 'no'} exams of this case, which has {known}.")
        return found[0]

    def exams_before(self, exam: Exam) -> list[Exam]:
        return [other for other in self.by_date if other.date and exam.date and other.date < exam.date]

    def exam_of(self, image_id: str) -> Exam:
        for exam in self.exams:
            if any(image.id == image_id for image in exam.images):
                return exam
        if image_id.startswith(SUBTRACTION_PREFIX):
            raise InputError("A subtraction is only to be looked at. Measure and outline on one of the phases.")
        raise InputError(f"This case has no image '{image_id}'.")

    def image(self, image_id: str) -> CaseImage:
        return next(image for image in self.exam_of(image_id).images if image.id == image_id)

    def with_exam(self, exam: Exam) -> "Case":
        return replace(self, exams=tuple(({other.id: other for other in self.exams} | {exam.id: exam}).values()))
