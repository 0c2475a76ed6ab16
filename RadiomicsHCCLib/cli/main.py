"""`radiomics-hcc`. Exit status 0 is done, and 2 is bad input, with one message and no traceback."""

import argparse
import sys
from collections.abc import Sequence

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.cli import (
    case_commands,
    extract_command,
    features_command,
    image_commands,
    map_commands,
    read_command,
    reader_study_commands,
    rf_command,
    study_commands,
    table_commands,
)
from RadiomicsHCCLib.cli.console import refuse_overwriting_inputs
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import RESEARCH_USE

BAD_INPUT = 2
INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="radiomics-hcc",
        description="Liver cancer imaging: outlines, registration, LI-RADS, EASL and radiomics.",
        epilog=f"Coordinates are LPS millimetres. {RESEARCH_USE}",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (
        case_commands,
        read_command,
        image_commands,
        features_command,
        extract_command,
        table_commands,
        study_commands,
        reader_study_commands,
        map_commands,
        rf_command,
    ):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        refuse_overwriting_inputs(arguments)
        arguments.run(arguments)
    except (InputError, OSError) as error:
        print(f"radiomics-hcc: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
