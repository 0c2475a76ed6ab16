"""`study`, whose steps run a reader study from exports to the comparison."""

import argparse
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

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
        parser.add_argument("study", metavar="STUDY", type=Path)
        return parser

    console.add_command(steps, "sample", make_sample).add_argument("folder", metavar="FOLDER", type=Path)
    _add_cohort_steps(step)
    _add_reading_steps(step)
    study_result_steps.add_steps(step)


def _add_cohort_steps(step: Callable[[str, Step], argparse.ArgumentParser]) -> None:
    add = step("new", new).add_argument
    add("--readers", metavar="NAME", nargs="+", required=True, help="the first one's outlines train the models")
    add("--adjudicator", metavar="NAME", default="adjudicator")
    add("--separate-rounds", action="store_true", help="read LI-RADS and EASL in the rounds lirads and easl")
    add("--easl-without-cirrhosis", action="store_true", help="as Jiang et al. applied it")
    add("--aligned", action="store_true", help="the phases of an exam need no registration")
    parser = step("import", import_exports)
    parser.add_argument("exports", metavar="EXPORTS", type=Path, help="holds a folder or a zip for each patient")
    parser.add_argument("--key", metavar="DIR", type=Path, required=True, help="for the key, outside the study")
    console.add_modality_option(parser)
    step("phases", show_phases).add_argument(
        "--confirm-agents", action="store_true", help="take those that the headers name"
    )
    add = step("join", join).add_argument
    add("table", metavar="TABLE", type=Path, help="CSV or xlsx")
    add("--key", metavar="DIR", type=Path, required=True)
    add("--columns", metavar="COLUMN", nargs="+", help="only these enter the study; without them, all are listed")
    add("--id", metavar="COLUMN", help="of patient IDs or export names (default: case, patient, patient_id, id or mrn)")
    add = step("exclude", exclude).add_argument
    add("case", metavar="PSEUDONYM")
    add("reason", metavar="REASON", help='for the flow chart; "" includes them again')
    add("--lesion", type=int, help="only this lesion")
    step("check", check).add_argument("--key", metavar="DIR", type=Path, required=True)


def _add_reading_steps(step: Callable[[str, Step], argparse.ArgumentParser]) -> None:
    for name, run in (("worklist", show_worklist), ("next", begin_next), ("finish", finish), ("match", match)):
        add = step(name, run).add_argument
        add("--reader", required=True)
        add("--round", help="lirads or easl, if they are separate")
        if run in (finish, match):
            add("case", metavar="PSEUDONYM")
    add("--observation", type=int, required=True, help="that reader's number")
    add("--lesion", type=int, help="to put it with (default: a new one)")
    step("status", status)


def make_sample(arguments: argparse.Namespace) -> None:
    """Make a study of synthetic patients with simulated readers, to try the other steps on."""
    print(reader_study.make_sample_study(arguments.folder, progress=console.stderr_progress()).folder)


def new(arguments: argparse.Namespace) -> None:
    """Make an empty study."""
    settings = arguments.separate_rounds, arguments.easl_without_cirrhosis, arguments.aligned
    print(
        create_study(
            arguments.study, Protocol(uuid.uuid4().hex, tuple(arguments.readers), arguments.adjudicator, *settings)
        ).folder
    )


def import_exports(arguments: argparse.Namespace) -> None:
    """Import patients under pseudonyms. Run again, it takes only what is new."""
    built = building.import_exports(
        open_study(arguments.study), arguments.exports, arguments.key, arguments.modality, console.stderr_progress()
    )
    print(built.summary)
    if built.failed:
        raise SystemExit(console.SOME_FAILED)


def show_phases(arguments: argparse.Namespace) -> None:
    """List every exam's agent and phases, with a question mark on the doubtful. `read` corrects them."""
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
    """Leave a patient or a lesion out, with the reason."""
    building.exclude(open_study(arguments.study), arguments.case, arguments.reason, arguments.lesion)


def show_worklist(arguments: argparse.Namespace) -> None:
    """List a reader's cases in their order."""
    listed = worklists.worklist(open_study(arguments.study), arguments.reader, arguments.round)
    print(listed.summary, *(case + " finished" * done for case, done in listed.finished.items()), sep="\n")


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
    """Correct which lesion a reader's observation is."""
    study = open_study(arguments.study)
    reader, round_ = study.protocol.turn(arguments.reader, arguments.round)
    lesions.rematch(
        study, study.require_case(arguments.case), Member(reader, round_.value, arguments.observation), arguments.lesion
    )


def status(arguments: argparse.Namespace) -> None:
    """Show how far the readers are, and every lesion with their calls. It is not for the readers' eyes."""
    found = overview.overview(open_study(arguments.study), console.stderr_progress())
    print(*found.progress, sep="\n")
    for row in found.lesions:
        print(f"{row.case} lesion {row.number}, {row.state}. {'; '.join(words for _, words in row.observations)}")
