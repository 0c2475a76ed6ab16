"""The command `train-map`."""

import argparse
from pathlib import Path

from RadiomicsHCCLib.cli import console, extract_command
from RadiomicsHCCLib.cli.study_commands import add_seed, show_trained
from RadiomicsHCCLib.errors import InputError


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "train-map", train_map)
    parser.add_argument("cohort", metavar="COHORT", type=Path, help="a folder of cases with two exams each")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path, help="the output folder")
    text = "set the threshold to allow this many false spots per liver (default: 1)"
    parser.add_argument("--false-spots", metavar="N", type=float, default=1.0, help=text)
    add_seed(parser.add_argument)
    extract_command.add_measuring_options(parser)
    console.add_json_option(parser)


def train_map(arguments: argparse.Namespace) -> None:
    """Train a heat map's model on exams from before an HCC appeared, and validate it on whole livers."""
    from RadiomicsHCCLib.workflows.heat_map import training

    if not 0 <= arguments.false_spots <= 10:
        raise InputError("--false-spots must be from 0 to 10.")
    console.fetch_weights_if_allowed(arguments)
    extraction = extract_command.measuring(arguments)
    result = training.train_map(
        extraction, arguments.output, arguments.false_spots, arguments.seed, console.stderr_progress()
    )
    show_trained(result.trained, arguments.json)
    extract_command.end_with(result.failures)
