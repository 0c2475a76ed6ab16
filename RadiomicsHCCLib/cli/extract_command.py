"""`extract`, which makes one table of features from a whole cohort."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, DEFAULT_ROUND
from RadiomicsHCCLib.cli import console, rf_command, study_commands
from RadiomicsHCCLib.features import PRESETS
from RadiomicsHCCLib.studies.recipes import RECIPES
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.cohort import extracting


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "extract", extract)
    parser.add_argument("cohort", metavar="COHORT", type=Path, help="a folder of cases, or a table with Image and Mask")
    study_commands.add_recipe_option(parser, RECIPES.values(), required=False)
    parser.add_argument("-o", "--output", metavar="OUT.csv", required=True, type=Path)
    console.add_modality_option(parser)
    add = add_measuring_options(parser)
    add("--labels", metavar="TABLE", type=Path, nargs="+", default=(), help="pathology or laboratory tables to join")
    add("--id", metavar="COLUMN", help="their column of folder names or patient IDs (default: case, patient or id)")
    add("--about-patient", metavar="COLUMN", nargs="+", default=(), help="their columns that hold for every lesion")
    add("--second-reader", metavar="NAME", help="also measure their outlines, for the stability filter")
    add("--easl-without-cirrhosis", action="store_true", help="as Jiang et al. applied it")
    rf_command.add_rf_options(parser)


def add_measuring_options(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Returns what adds another option about cases."""
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--preset", choices=list(PRESETS))
    how.add_argument("--params", metavar="FILE", type=Path, help="a PyRadiomics parameter file")
    console.add_jobs_option(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    console.add_weights_option(parser)
    add = parser.add_argument_group("a folder of cases").add_argument
    add("--phases", metavar="PHASE", nargs="+", type=Phase, default=(), help="in place of the recipe's")
    add("--reader", default=DEFAULT_READER, help="whose outlines (default: %(default)s)")
    add("--round", default=DEFAULT_ROUND)
    add("--aligned", action="store_true", help="the phases of an exam need no registration")
    return add


def measuring(arguments: argparse.Namespace) -> extracting.Extraction:
    return extracting.Extraction(
        **{name: getattr(arguments, name) for name in ("cohort", "output", "reader", "round", "aligned")},
        settings=arguments.params or arguments.preset,
        phases=tuple(arguments.phases),
        workers=arguments.scheduler or arguments.jobs,
    )


def extract(arguments: argparse.Namespace) -> None:
    """Extract a cohort's features into one table. A run that was stopped resumes."""
    console.fetch_weights_if_allowed(arguments)
    same = {
        name: getattr(arguments, name) for name in ("recipe", "modality", "second_reader", "easl_without_cirrhosis")
    }
    extraction = replace(
        measuring(arguments),
        labels=tuple(arguments.labels),
        identifier=arguments.id,
        about_patient=tuple(arguments.about_patient),
        rf=rf_command.stated_job(arguments, Path()),
        **same,
    )
    result = extracting.extract(extraction, console.stderr_progress())
    for note in result.notes:
        print(note, file=sys.stderr)
    counts = {"job(s) from the cache": result.cached, "failure(s)": len(result.failures)}
    print(f"{arguments.output}: {result.rows} rows" + "".join(f", {n} {what}" for what, n in counts.items() if n) + ".")
    end_with(result.failures)


def end_with(failures: Sequence[str]) -> None:
    for failure in failures:
        print(f"Failed: {failure}", file=sys.stderr)
    if failures:
        raise SystemExit(console.SOME_FAILED)
