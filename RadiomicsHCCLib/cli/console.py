"""What the commands share: argument types, progress and output."""

import argparse
import datetime
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, DEFAULT_ROUND, OpenCase, open_case, stored_reads
from RadiomicsHCCLib.cases.study import open_turn
from RadiomicsHCCLib.cores import usable_cores
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting

Commands = argparse._SubParsersAction
SOME_FAILED = 3
_QUIET_S = 3.0
_ABOUT_THE_EXAM = {
    "run",
    "case",
    "exam",
    "json",
    "phase",
    "agent",
    "date",
    "modality",
    "prior",
    "register",
    "align_phases",
}


def add_command(commands: Commands, name: str, run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader", help=f"the reader whose observations and answers are used (default: {DEFAULT_READER})"
    )
    parser.add_argument("--round", help=f"the reader's round of reading (default: {DEFAULT_ROUND})")
    parser.add_argument("--exam", metavar="DATE_OR_ID", help="the exam to use (default: the latest)")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON")


def add_modality_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--modality", type=modality, choices=list(Modality), help="for files that do not state it")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=whole_number(1, 1024),
        default=usable_cores(),
        help="the number of processes (default: %(default)s)",
    )


def add_limits_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limits-as-values", action="store_true", help="read a cell such as <0.5 as 0.5")


def add_weights_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="allow downloading the network that outlines the liver")


def fetch_weights_if_allowed(arguments: argparse.Namespace) -> None:
    if arguments.yes:
        from RadiomicsHCCLib.segmentation.liver.weights import fetch_weights  # It loads scipy, which is slow.

        fetch_weights(stderr_progress())


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(f"a whole number from {lowest} to {highest} is needed, not '{text}'")
        return int(text)

    return parse


def given_options(arguments: argparse.Namespace) -> set[str]:
    return {name for name, value in vars(arguments).items() if value is not False and value not in (None, [])}


def open_for_reader(folder: Path, arguments: argparse.Namespace) -> OpenCase:
    """Open a case for the reader and round that the options name.

    A study's case takes only its own readers, but its phases can be corrected without naming one.
    """
    if "phase" in arguments and given_options(arguments) <= _ABOUT_THE_EXAM:
        return open_case(folder)
    return open_turn(folder, arguments.reader, arguments.round)


def open_stored_read(folder: Path, arguments: argparse.Namespace) -> OpenCase:
    """Open a stored read, so that a mistyped reader or round does not pass for one who found nothing."""
    opened = open_for_reader(folder, arguments)
    read, stored = opened.annotations, stored_reads(folder)
    if stored and (read.reader.lower(), read.round.lower()) not in stored:
        known = "; ".join(f"--reader {reader} --round {round_name}" for reader, round_name in stored)
        raise InputError(f"{folder} has no read by {read.reader} in round {read.round}. It has: {known}.")
    return opened


def modality(text: str) -> Modality:
    return Modality(text.lower().removesuffix("i"))


def date(text: str) -> datetime.date:
    return datetime.date.fromisoformat(text)


def point(text: str) -> Point:
    x, y, z = _numbers(text, 3)
    return x, y, z


def line(text: str) -> tuple[Point, Point]:
    x1, y1, z1, x2, y2, z2 = _numbers(text, 6)
    return (x1, y1, z1), (x2, y2, z2)


def _numbers(text: str, count: int) -> list[float]:
    numbers = [float(part) for part in text.split(",")]
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise argparse.ArgumentTypeError(f"{count} numbers with commas between them are needed, not '{text}'")
    return numbers


def refuse_overwriting_inputs(arguments: argparse.Namespace) -> None:
    """Every path on the command line but `-o` is an input, and so is a model that is given as a file."""
    named = dict(vars(arguments))
    if (output := named.pop("output", None)) is None:
        return
    values = [each for value in named.values() for each in (value if isinstance(value, list) else [value])]
    inputs = [*(each for each in values if isinstance(each, Path)), named.get("model") and Path(named["model"])]
    refuse_overwriting([output], inputs)


def stderr_progress() -> Progress:
    """Return a progress callback that prints each new step, once the work has turned out to be long."""
    started, shown = time.monotonic(), ""

    def show(fraction: float, message: str) -> None:
        nonlocal shown
        if message != shown and time.monotonic() - started > _QUIET_S:
            shown = message
            print(f"[{fraction:4.0%}] {message}", file=sys.stderr, flush=True)

    return show


def print_json(value: object) -> None:
    print(json.dumps(to_json(value), indent=1))
