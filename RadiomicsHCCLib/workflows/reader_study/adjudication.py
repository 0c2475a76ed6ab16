"""What the adjudicator starts from. Theirs is a read of its own, so the readers' answers stay as they were."""

from dataclasses import fields, replace
from typing import Any

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.reading import Reading, reading_by
from RadiomicsHCCLib.cases.study import Round
from RadiomicsHCCLib.reports.observation import size_words
from RadiomicsHCCLib.workflows import outlining
from RadiomicsHCCLib.workflows.reader_study.calls import Call
from RadiomicsHCCLib.workflows.reader_study.lesions import StudyLesion, StudyPatient

_WORDS = {True: "present", False: "absent", None: "not judged"}


def disputes(patient: StudyPatient, round_: Round) -> list[StudyLesion]:
    return [lesion for lesion in patient.lesions if patient.is_read(round_) and lesion.is_disputed(round_)]


def draft(reading: Reading, patient: StudyPatient, round_: Round) -> Reading:
    """Each lesion under its number. Of one in dispute, only the answers on which the readers agree."""
    exam = reading.case.exam()
    theirs = [
        history.patient_answers(reading_by(reading, name, round_.value), exam) for name in patient.protocol.readers
    ]
    read = replace(reading.read, patient={exam.id: _agreed(theirs)})
    for lesion in patient.lesions:
        if found := [call for call in lesion.readers_calls(round_) if call]:
            first, observation = found[0], found[0].reading.read.observation(found[0].number)
            answers = (
                _agreed([call.sighting.answers for call in found])
                if lesion.is_disputed(round_)
                else first.sighting.answers
            )
            outline = first.sighting.outline if not first.sighting.caliper else None
            outline = outline and outlining.store_outline(
                reading, lesion.number, outline.image, first.reading.mask(outline)
            )
            sightings = {name: replace(each, outline=None) for name, each in observation.sightings.items()}
            sightings[exam.id] = replace(first.sighting, answers=answers, outline=outline)
            read = read.with_observation(replace(observation, number=lesion.number, sightings=sightings))
    return replace(reading, read=read)


def _agreed(answers: list[Any]) -> Any:
    kept = {}
    for name in (each.name for each in fields(answers[0])):
        first, *others = (getattr(each, name) for each in answers)
        if isinstance(first, frozenset):
            kept[name] = first.intersection(*others)
        elif all(other == first for other in others):
            kept[name] = first
    return type(answers[0])(**kept)


def describe(patient: StudyPatient, round_: Round) -> list[str]:
    """The readers go by letters, so that their seniority carries no weight."""
    lines = []
    for lesion in disputes(patient, round_):
        calls = lesion.readers_calls(round_)
        features = [call.features for call in calls if call]
        differing = [name for name in features[0] if len({each[name] for each in features}) > 1]
        said = " ".join(f"{chr(ord('A') + at)}: {_said(call, differing)}." for at, call in enumerate(calls))
        lines.append(f"Observation {lesion.number}. {said}")
    return lines


def _said(call: Call | None, differing: list[str]) -> str:
    if call is None:
        return "not recorded"
    features = (f"{name} {_WORDS[call.features[name]]}" for name in differing)
    return "; ".join((call.words, size_words(call.sighting.size_mm), *features))
