"""The `score` command, which applies the guidelines to a table of answers."""

import argparse
import sys
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.cli.assignments import split
from RadiomicsHCCLib.criteria.sign_tables import USUAL_ANSWERS
from RadiomicsHCCLib.tables import write_table
from RadiomicsHCCLib.workflows.files.scoring_tables import score_table


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "score", score)
    parser.add_argument("table", metavar="TABLE", type=Path, help="a CSV or xlsx file with a row for each observation")
    parser.add_argument("-o", "--output", metavar="OUT.csv", required=True, type=Path, help="the table to write")
    pairs: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--column", metavar="NAME=HEADER", help="name a question's column, as in aphe=ART", **pairs)
    parser.add_argument("--value", metavar="NAME=VALUE", help="answer for all rows, as in risk=cirrhosis", **pairs)
    usual = ", ".join(f"{name}={value}" for name, value in USUAL_ANSWERS.items())
    parser.add_argument("--usual", action="store_true", help=f"where the table has no such column, assume {usual}")
    parser.add_argument(
        "--easl-without-cirrhosis", action="store_true", help="apply EASL without cirrhosis too, for research"
    )


def score(arguments: argparse.Namespace) -> None:
    """Score a table of imaging findings: add the LI-RADS category and the other guidelines' results to each row."""
    columns, values = dict(map(split, arguments.column)), dict(map(split, arguments.value))
    scored = score_table(arguments.table, arguments.easl_without_cirrhosis, columns, values, arguments.usual)
    write_table(arguments.output, scored.header, scored.rows)
    for notice in scored.notices:
        print(notice, file=sys.stderr)
    lacking = f"; {scored.unanswered} got no category, and lirads_reason says why" if scored.unanswered else ""
    print(f"{arguments.output}: {len(scored.rows)} rows{lacking}.")
