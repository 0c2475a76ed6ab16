"""A study's progress: the reads that are finished, and each lesion's state."""

from dataclasses import dataclass

from RadiomicsHCCLib.cases.matches import Member
from RadiomicsHCCLib.cases.study import ReaderStudy
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports.observation import sizes_words
from RadiomicsHCCLib.workflows.reader_study import screening
from RadiomicsHCCLib.workflows.reader_study.lesions import StudyLesion, patients_of


@dataclass(frozen=True)
class LesionRow:
    case: str
    number: int
    state: str
    observations: list[tuple[Member, str]]


@dataclass(frozen=True)
class Overview:
    progress: list[str]
    lesions: list[LesionRow]


def overview(study: ReaderStudy, progress: Progress = silent) -> Overview:
    protocol = study.protocol
    patients = [each for each in patients_of(study, progress) if not protocol.why_excluded(each.case)]
    lines = [f"{len(patients)} patient(s), and {len(study.cases) - len(patients)} excluded."]
    for round_ in protocol.rounds:
        for name in protocol.people:
            due = [each for each in patients if name != protocol.adjudicator or each.needs_adjudicator(round_)]
            done = sum((name, round_) in each.finished for each in due)
            lines.append(f"{name}, {round_.label}: {done} of {len(due)} finished.")
    return Overview(lines, [_row(lesion, each.why_left_out) for each in patients for lesion in each.lesions])


def _row(lesion: StudyLesion, patients_state: str) -> LesionRow:
    settled = "adjudicated" if any(map(lesion.is_disputed, lesion.protocol.rounds)) else "agreed"
    observations = []
    for (reader, round_), call in lesion.calls.items():
        segment = screening.for_export(call.opened).annotations.observation(call.number).liver_segment
        details = filter(None, (call.words, sizes_words(call.sighting), segment and f"segment {segment}"))
        observations.append(
            (Member(reader, round_.value, call.number), f"{reader} no. {call.number}: {', '.join(details)}")
        )
    return LesionRow(lesion.case, lesion.number, patients_state or lesion.why_left_out or settled, observations)
