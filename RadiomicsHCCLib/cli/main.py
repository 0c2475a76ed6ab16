"""`radiomics-hcc`. Exit status 0 is done, and 2 is bad input, with one message and no traceback."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import cast

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.cli.console import refuse_overwriting_inputs
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import RESEARCH_USE

BAD_INPUT = 2
INTERRUPTED = 130
COMMANDS = {
    "demo_command": ("demo",),
    "case_commands": ("import",),
    "report_command": ("report",),
    "read_command": ("read",),
    "image_commands": ("segment", "region", "register"),
    "features_command": ("features",),
    "extract_command": ("extract",),
    "score_command": ("score",),
    "table_commands": ("predict", "models"),
    "rad_score_command": ("rad-score",),
    "study_commands": ("train", "compare", "agreement"),
    "validate_command": ("validate",),
    "reader_study_commands": ("study",),
    "feature_map_command": ("feature-map",),
    "map_command": ("map",),
    "train_map_command": ("train-map",),
    "rf_command": ("rf",),
    "packages_commands": ("download-packages", "install-packages"),
}


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """For a known command, only its own module is loaded, which halves the time to start."""
    parser = argparse.ArgumentParser(
        prog="radiomics-hcc",
        description="Liver cancer imaging: outlines, registration, LI-RADS, EASL and radiomics.",
        epilog=f"Coordinates are LPS millimetres. {RESEARCH_USE}",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [name for name, own in COMMANDS.items() if command in own] or COMMANDS:
        import_module(f"{__package__}.{module}").add_commands(commands)
    return parser


def run() -> int:
    """As a process of its own. Looking for garbage among its libraries would add a second to every command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # into a file or pipe, Windows would write a code page that has no ≥
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(*argv[:1]).parse_args(argv)
    try:
        refuse_overwriting_inputs(arguments)
        arguments.run(arguments)
    except (InputError, OSError) as error:
        print(f"radiomics-hcc: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
