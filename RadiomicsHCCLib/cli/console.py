"""What the commands share: argument types, progress and output."""

import argparse
import datetime
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

from RadiomicsHCCLib.cases.reading import (
    DEFAULT_READER,
    DEFAULT_ROUND,
    Reading,
    open_reading,
    refuse_case_file,
    stored_reads,
)
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.segmentation.liver_weights import fetch_weights
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.cores import usable_cores
from RadiomicsHCCLib.workflows.image_files import REGISTRATION_FILES

Commands = argparse._SubParsersAction
SOME_FAILED = 3
_QUIET_S = 3.0


def add_command(commands: Commands, name: str, run: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reader", default=DEFAULT_READER, help="whose read (default: %(default)s)")
    parser.add_argument("--round", default=DEFAULT_ROUND, help="which of their rounds (default: %(default)s)")
    parser.add_argument("--exam", metavar="DATE_OR_ID", help="which exam (default: the latest)")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON")


def add_modality_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--modality", type=modality, choices=list(Modality), help="where the file does not say")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=whole_number(1, 1024),
        default=usable_cores(),
        help="processes (default: %(default)s)",
    )


def add_limits_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limits-as-values", action="store_true", help="read <0.5 as 0.5, and >1210 as 1210")


def add_weights_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="consent to fetching the weights that outline the liver")


def fetch_weights_if_allowed(arguments: argparse.Namespace) -> None:
    if arguments.yes:
        fetch_weights(stderr_progress())


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(f"a whole number from {lowest} to {highest} is needed, not '{text}'")
        return int(text)

    return parse


def reading_of(folder: Path, arguments: argparse.Namespace) -> Reading:
    return open_reading(folder, arguments.reader, arguments.round)


def existing_reading(folder: Path, arguments: argparse.Namespace) -> Reading:
    """A mistyped reader or round must not pass for one who found nothing."""
    reading = reading_of(folder, arguments)
    read, stored = reading.read, stored_reads(folder)
    if stored and (read.reader.lower(), read.round.lower()) not in stored:
        known = "; ".join(f"--reader {reader} --round {round_name}" for reader, round_name in stored)
        raise InputError(f"{folder} has no read by {read.reader} in round {read.round}. It has: {known}.")
    return reading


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
    output = getattr(arguments, "output", None)
    if output is None:
        return
    refuse_case_file(output)
    written = [output / name for name in REGISTRATION_FILES] if output.is_dir() else [output]
    inputs = [value for name, value in vars(arguments).items() if name != "output" and isinstance(value, Path)]
    for path in filter(Path.exists, written):
        if any(each.exists() and each.samefile(path) for each in inputs):
            raise InputError(f"{path} is also an input, and would be overwritten. Choose another name.")


def stderr_progress() -> Progress:
    """A line for each new step, once the work has turned out to be long."""
    started, shown = time.monotonic(), ""

    def show(fraction: float, message: str) -> None:
        nonlocal shown
        if message != shown and time.monotonic() - started > _QUIET_S:
            shown = message
            print(f"[{fraction:4.0%}] {message}", file=sys.stderr, flush=True)

    return show


def print_json(value: object) -> None:
    print(json.dumps(to_json(value), indent=1))
