"""An observation across exams, as the guidelines see it on one of them."""

from dataclasses import dataclass, replace

from RadiomicsHCCLib.cases.annotations import Observation, Sighting
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria.answers import PatientAnswers, Status
from RadiomicsHCCLib.criteria.assessment import Assessment, assess
from RadiomicsHCCLib.criteria.findings import EarlierFindings, Findings
from RadiomicsHCCLib.criteria.growth import DatedSize


@dataclass(frozen=True)
class Visit:
    exam: Exam
    sighting: Sighting
    assessment: Assessment


def patient_answers(opened: OpenCase, exam: Exam) -> PatientAnswers:
    """Return the stored answers about the patient, or else the header's age and the last read exam's risk factors."""
    stored = opened.annotations.patient
    if exam.id in stored:
        return stored[exam.id]
    earlier = [stored[other.id] for other in opened.case.exams_before(exam) if other.id in stored]
    carried = earlier[-1] if earlier else PatientAnswers()
    return replace(
        carried, age_years=exam.age_years, poor_hepatobiliary_phase=False, no_observation=False, laboratory={}
    )


def earlier_sightings(opened: OpenCase, observation: Observation, exam: Exam) -> list[tuple[Exam, Sighting]]:
    exams = opened.case.exams_before(exam)
    return [(other, observation.sightings[other.id]) for other in exams if other.id in observation.sightings]


def observations_on(opened: OpenCase, exam: Exam) -> list[Observation]:
    """Return the observations recorded on this exam, and those of earlier exams that are still to be accounted for."""
    found = []
    for observation in opened.annotations.observations:
        earlier = earlier_sightings(opened, observation, exam)
        seen_before = bool(earlier) and not earlier[-1][1].absent
        here = observation.sightings.get(exam.id)
        if seen_before or (here and not (here.absent and _seen_later(opened, observation, exam))):
            found.append(observation)
    return found


def _seen_later(opened: OpenCase, observation: Observation, exam: Exam) -> bool:
    return any(exam in opened.case.exams_before(opened.case.exam(other)) for other in observation.sightings)


def findings(opened: OpenCase, observation: Observation, exam: Exam) -> Findings:
    sighting = observation.on(exam.id)
    earlier = earlier_sightings(opened, observation, exam)
    priors = [
        DatedSize(
            other.date, old.size_mm, old.is_comparable and old.answers.status is not Status.TREATED, old.answers.is_mass
        )
        for other, old in earlier
        if other.date and old.size_mm is not None
    ]
    return Findings(
        patient_answers(opened, exam),
        exam.facts,
        sighting.answers,
        sighting.size_mm,
        (*priors, *observation.outside_sizes),
        growth_stated_on=next((other.date for other, old in earlier if old.answers.threshold_growth_met_earlier), None),
        treated_on=next((other.date for other, old in earlier if old.answers.status is Status.TREATED), None),
        earlier=tuple(
            EarlierFindings(other.date, old.size_mm, old.answers)
            for other, old in earlier
            if other.date and old.is_comparable and (old.size_mm is not None or old.answers.status is Status.TREATED)
        ),
    )


def visits(opened: OpenCase, observation: Observation, exam: Exam) -> list[Visit]:
    """Assess the observation on each earlier exam that recorded it, oldest first, and then on `exam`."""
    exams = [*(other for other, _ in earlier_sightings(opened, observation, exam)), exam]
    return [Visit(each, observation.on(each.id), assess(findings(opened, observation, each))) for each in exams]
