"""The `study` command, whose steps run a reader study from the DICOM exports to the comparison."""

import argparse
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.matches import Member
from RadiomicsHCCLib.cases.study import Protocol, create_study, open_study
from RadiomicsHCCLib.cli import console, study_result_steps
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.reader_study import building, joining, lesions, overview, phases, screening, worklists
from RadiomicsHCCLib.workflows.samples import reader_study

Step = Callable[[argparse.Namespace], None]


def add_commands(commands: console.Commands) -> None:
    about = "Run a reader study: a pseudonymised cohort, blind reads, models, and their comparison."
    steps = commands.add_parser("study", help=about, description=about).add_subparsers(metavar="STEP", required=True)

    def step(name: str, run: Step) -> argparse.ArgumentParser:
        parser = console.add_command(steps, name, run)
        parser.add_argument("study", metavar="STUDY", type=Path, help="the folder of the study")
        return parser

    parser = console.add_command(steps, "sample", make_sample)
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a new folder for the study")
    _add_cohort_steps(step)
    _add_reader_steps(step)
    study_result_steps.add_steps(step)


def _add_cohort_steps(step: Callable[[str, Step], argparse.ArgumentParser]) -> None:
    key: dict[str, Any] = {"metavar": "DIR", "type": Path, "required": True}
    key["help"] = "the folder, outside the study, of the key that links pseudonyms to patients"
    add = step("new", new).add_argument
    add("--readers", metavar="NAME", nargs="+", required=True, help="the readers; the first's outlines train models")
    add("--adjudicator", metavar="NAME", default="adjudicator", help="who settles the readers' disagreements")
    add("--separate-rounds", action="store_true", help="read LI-RADS and EASL in two rounds, named lirads and easl")
    add("--easl-without-cirrhosis", action="store_true", help="apply EASL without cirrhosis too, as Jiang et al. did")
    add("--aligned", action="store_true", help="state that each exam's phases are aligned, and need no registration")
    parser = step("import", import_exports)
    parser.add_argument("exports", metavar="EXPORTS", type=Path, help="a folder with a folder or zip for each patient")
    parser.add_argument("--key", **key)
    console.add_modality_option(parser)
    add = step("phases", show_phases).add_argument
    add("--confirm-agents", action="store_true", help="confirm the contrast agents that the DICOM headers name")
    add = step("join", join).add_argument
    add("table", metavar="TABLE", type=Path, help="a CSV or xlsx file with a row for each patient or lesion")
    add("--key", **key)
    add("--columns", metavar="COLUMN", nargs="+", help="the columns to join; without this, they are only listed")
    about = "the column of patient IDs or export names (default: case, patient, patient_id, id or mrn)"
    add("--id", metavar="COLUMN", help=about)
    add = step("exclude", exclude).add_argument
    add("case", metavar="PSEUDONYM", help="the patient, such as P001")
    add("reason", metavar="REASON", help='the reason, for the flow chart; "" undoes the exclusion')
    add("--lesion", type=int, help="exclude only the lesion with this number")
    step("check", check).add_argument("--key", **key)


def _add_reader_steps(step: Callable[[str, Step], argparse.ArgumentParser]) -> None:
    for name, run in (("worklist", show_worklist), ("next", begin_next), ("finish", finish), ("match", match)):
        add = step(name, run).add_argument
        add("--reader", required=True, help="the name of the reader or adjudicator")
        add("--round", help="lirads or easl, if the study has separate rounds")
        if run in (finish, match):
            add("case", metavar="PSEUDONYM", help="the patient, such as P001")
    add("--observation", type=int, required=True, help="the number of the observation in that reader's read")
    add("--lesion", type=int, help="the number of the lesion that it belongs to (default: a new lesion)")
    step("status", status)


def make_sample(arguments: argparse.Namespace) -> None:
    """Make a study of synthetic patients with simulated readers, to try the other steps on."""
    print(reader_study.make_sample_study(arguments.folder, progress=console.stderr_progress()).folder)


def new(arguments: argparse.Namespace) -> None:
    """Make an empty study, with its readers and its protocol."""
    settings = arguments.separate_rounds, arguments.easl_without_cirrhosis, arguments.aligned
    protocol = Protocol(uuid.uuid4().hex, tuple(arguments.readers), arguments.adjudicator, *settings)
    print(create_study(arguments.study, protocol).folder)


def import_exports(arguments: argparse.Namespace) -> None:
    """Import patients under pseudonyms. If it is run again, it imports only the exports that are new."""
    imported = building.import_exports(
        open_study(arguments.study), arguments.exports, arguments.key, arguments.modality, console.stderr_progress()
    )
    print(imported.summary)
    if imported.failed:
        raise SystemExit(console.SOME_FAILED)


def show_phases(arguments: argparse.Namespace) -> None:
    """List each exam's contrast agent and phases, with a question mark on uncertain ones. Correct those with `read`."""
    study = open_study(arguments.study)
    if arguments.confirm_agents:
        phases.confirm_agents(study)
    for row in phases.grid(study):
        images = ", ".join(f"{image.id} {phases.phase_words(image)}" for image in row.exam.images)
        print(f"{row.case} {row.exam.id} ({row.agent_words}): {images}")


def join(arguments: argparse.Namespace) -> None:
    """Join chosen columns of a pathology or laboratory table by identifier, and list every row that does not match."""
    given = open_study(arguments.study), arguments.table, arguments.key
    if not arguments.columns:
        print(*joining.preview(*given, arguments.id), sep="\n")
        raise InputError("Nothing was joined. Name the columns that the study needs, with --columns.")
    print(*joining.join_table(*given, arguments.columns, arguments.id).lines(), sep="\n")


def check(arguments: argparse.Namespace) -> None:
    """Check that no patient is missing, and move names, identifiers and true dates from the study to its key."""
    study, notes = screening.screened(open_study(arguments.study), arguments.key)
    print(
        *notes or [f"The study's {len(study.cases)} patients are accounted for, and no identifier was found."], sep="\n"
    )


def exclude(arguments: argparse.Namespace) -> None:
    """Exclude a patient or a lesion from the study, and record the reason."""
    building.exclude(open_study(arguments.study), arguments.case, arguments.reason, arguments.lesion)


def show_worklist(arguments: argparse.Namespace) -> None:
    """List a reader's cases, in the order in which they are to be read."""
    listed = worklists.worklist(open_study(arguments.study), arguments.reader, arguments.round)
    print(listed.summary, *(f"{case} finished" if done else case for case, done in listed.finished.items()), sep="\n")


def begin_next(arguments: argparse.Namespace) -> None:
    """Prepare a reader's next case and print its folder, for `read`. It prints nothing when all are finished."""
    listed = worklists.worklist(open_study(arguments.study), arguments.reader, arguments.round)
    if listed.next_case:
        folder, disputes = worklists.begin(listed, listed.next_case)
        print(listed.summary, *disputes, sep="\n", file=sys.stderr)
        print(folder)


def finish(arguments: argparse.Namespace) -> None:
    """Mark a read as finished. Only finished reads count."""
    study = open_study(arguments.study)
    worklists.finish(
        study, study.require_case(Path(arguments.case).name), *study.protocol.turn(arguments.reader, arguments.round)
    )


def match(arguments: argparse.Namespace) -> None:
    """Correct the matching between readers: say which of the study's lesions a reader's observation belongs to."""
    study = open_study(arguments.study)
    reader, round_ = study.protocol.turn(arguments.reader, arguments.round)
    lesions.rematch(
        study, study.require_case(arguments.case), Member(reader, round_.value, arguments.observation), arguments.lesion
    )


def status(arguments: argparse.Namespace) -> None:
    """Show the readers' progress, and each lesion with their results. Readers who are to stay blind must not see it."""
    found = overview.overview(open_study(arguments.study), console.stderr_progress())
    print(*found.progress, sep="\n")
    for row in found.lesions:
        print(f"{row.case} lesion {row.number}, {row.state}. {'; '.join(words for _, words in row.observations)}")
