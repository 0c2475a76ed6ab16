"""The content of one exam's report, which the text, HTML, JSON and CSV forms share."""

from dataclasses import dataclass

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria import scope
from RadiomicsHCCLib.criteria.answers import Cirrhosis, PatientAnswers
from RadiomicsHCCLib.criteria.assessment import EASL, REPORTED, Statement
from RadiomicsHCCLib.criteria.laboratory import ASSAYS, lab_scores
from RadiomicsHCCLib.criteria.milan import MILAN, OPEN, MilanResult, milan
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.criteria.verdict import Guideline
from RadiomicsHCCLib.models.prediction import Prediction
from RadiomicsHCCLib.reports.impression import impression, negative_impression
from RadiomicsHCCLib.reports.maps import MapReport
from RadiomicsHCCLib.reports.observation import ObservationReport
from RadiomicsHCCLib.terms import Phase

SYNTHETIC_NOTICE = "Synthetic data: this is a computer-made phantom, not a patient."
MODELS_APART = "Models are research results. They are no part of the impression and change no category."

_CIRRHOSIS = {
    None: "cirrhosis not stated",
    Cirrhosis.YES: "cirrhosis",
    Cirrhosis.NO: "no cirrhosis",
    Cirrhosis.UNCERTAIN: "cirrhosis uncertain",
    Cirrhosis.VASCULAR: "cirrhosis from a vascular disorder",
    Cirrhosis.CONGENITAL_FIBROSIS: "congenital hepatic fibrosis",
}


@dataclass(frozen=True)
class ExamReport:
    opened: OpenCase
    exam: Exam
    observations: list[ObservationReport]
    liver_predictions: tuple[Prediction, ...] = ()
    maps: tuple[MapReport, ...] = ()
    only: Guideline | None = None  # the one guideline that a study's separate round may show
    outdated: tuple[str, ...] = ()  # what the stored model results are about that no longer hold

    @property
    def model_results(self) -> list[tuple[str, Prediction]]:
        """Each model's prediction, after the name of its subject: an observation or the liver."""
        results = [(each.title, prediction) for each in self.observations for prediction in each.predictions]
        return [*results, *(("Liver", prediction) for prediction in self.liver_predictions)]

    @property
    def title(self) -> str:
        return f"Liver {self.exam.label}"

    @property
    def patient(self) -> PatientAnswers:
        return history.patient_answers(self.opened, self.exam)

    @property
    def milan(self) -> MilanResult:
        return milan({each.observation.number: each.assessment for each in self.observations}, self.patient)

    @property
    def milan_statement(self) -> Statement:
        result = self.milan
        return Statement(MILAN, result.headline, result.reason)

    @property
    def staging(self) -> Statement | None:
        has_result = self.milan.within is not None or self.milan.headline == OPEN
        return self.milan_statement if has_result and not self.only else None

    @property
    def impression(self) -> list[str]:
        patient = self.patient
        if self.observations and self.only == EASL:
            return [f"{each.title}, {each.size}: {each.headline}." for each in self.observations]
        if self.observations:
            return impression(self.observations, patient.extrahepatic_spread)
        at_risk = patient.cirrhosis is Cirrhosis.YES or scope.has_other_risk(patient)
        adequate = not self.exam.facts.why_not_multiphase and self.exam.facts.has(Phase.ARTERIAL)
        under_surveillance = at_risk and adequate and not scope.why_patient_excluded(patient)
        return negative_impression(patient.no_observation, patient.extrahepatic_spread, under_surveillance)

    @property
    def guidelines(self) -> list[Guideline]:
        used = {statement.guideline for each in self.observations for statement in each.statements}
        return [each for each in REPORTED if each in used] + ([MILAN] if self.staging else [])

    def background(self) -> list[tuple[str, str]]:
        read, case = self.opened.annotations, self.opened.case
        rows = {
            "Patient": case.patient_label,
            "Clinical": self._clinical(),
            "Laboratory": self._laboratory(),
            "Technique": self._technique(),
            "Comparison": "; ".join(exam.label for exam in reversed(case.exams_before(self.exam))) or "none",
            "Read by": f"{read.reader}, round {read.round}",
            "Model results out of date, and left out": listed(self.outdated) if self.outdated else "",
        }
        return [(name, text) for name, text in rows.items() if text]

    def _clinical(self) -> str:
        patient = self.patient
        facts = {
            f"{patient.age_years} years": patient.age_years is not None,
            _CIRRHOSIS[patient.cirrhosis]: True,
            "chronic hepatitis B": patient.chronic_hbv,
            "chronic hepatitis C": patient.chronic_hcv,
            "HCC now or before": patient.hcc_now_or_before,
            "active cancer outside the liver": patient.extrahepatic_cancer,
            "spread of HCC outside the liver": patient.extrahepatic_spread,
        }
        return ", ".join(text for text, holds in facts.items() if holds)

    def _laboratory(self) -> str:
        patient = self.patient
        values = [f"{ASSAYS[name].label} {each.value:g} {each.unit}" for name, each in patient.laboratory.items()]
        return "; ".join([*values, *lab_scores(patient.laboratory, patient.age_years).lines()])

    def _technique(self) -> str:
        exam = self.exam
        agent = exam.agent.label if exam.agent else "an agent that the reader has not confirmed"
        present = [phase.label for phase in Phase if phase is not Phase.UNASSIGNED and exam.images_of(phase)]
        sentences = [f"{exam.modality.label if exam.modality else 'Exam'} with {agent}."]
        if present:
            sentences.append(f"Images: {listed(present)}.")
        if (lacking := exam.facts.lacking) and self.only != EASL:
            sentences.append(f"LI-RADS also asks for: {listed(phase.label for phase in lacking)}.")
        if self.patient.poor_hepatobiliary_phase:
            sentences.append("The hepatobiliary phase is inadequate.")
        sentences += [f"The {image.phase.label} image: {note}" for image in exam.images for note in image.notes]
        return " ".join(sentences)
