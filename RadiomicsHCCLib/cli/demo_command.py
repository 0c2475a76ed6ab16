"""The command `demo`."""

import argparse
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.cli.study_commands import show_trained
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.samples.demo import make_protocol_case, run_demo, unused_folder
from RadiomicsHCCLib.workflows.samples.study_demo import DEMOS, run_study_demo


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "demo", demo)
    parser.add_argument("folder", metavar="OUT", type=Path, help="a new folder to write into")
    parser.add_argument(
        "--study", choices=list(DEMOS), help="run this recipe on a synthetic cohort, in place of one patient"
    )
    parser.add_argument(
        "--protocol", action="store_true", help="make an unread case with a full gadoxetate protocol on two dates"
    )
    parser.add_argument("--patients", type=console.whole_number(12, 2000), help="the number of patients for --study")
    console.add_jobs_option(parser)


def demo(arguments: argparse.Namespace) -> None:
    """Make a synthetic patient with a prior exam, measure and score the lesions, and write OUT/report.html."""
    progress = console.stderr_progress()
    if arguments.study and arguments.protocol:
        raise InputError("Give either --study or --protocol.")
    if arguments.protocol:
        print(make_protocol_case(unused_folder(arguments.folder / "case"), progress).folder)
    elif arguments.study:
        show_trained(
            run_study_demo(arguments.folder, arguments.study, arguments.patients, arguments.jobs, progress=progress)
        )
    else:
        print(run_demo(arguments.folder, progress))
