"""The command `map`."""

import argparse
import shutil
from pathlib import Path

from RadiomicsHCCLib.cases.open_case import save
from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.storage import replacing, to_json
from RadiomicsHCCLib.workflows.heat_map import accepting, maps, stored
from RadiomicsHCCLib.workflows.reader_study.screening import refuse_identifiers
from RadiomicsHCCLib.workflows.report import reporting


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "map", heat_map)
    parser.add_argument("case", metavar="CASE", type=Path, help="the case's folder")
    parser.add_argument("--model", help="a model file from train-map (default: search for focal lesions)")
    text = "make these spots of the stored map observations, each with a proposed caliper and outline"
    parser.add_argument("--accept", metavar="RANK", nargs="+", type=console.whole_number(1, 999), default=[], help=text)
    parser.add_argument("--aligned", action="store_true", help="state that the phases need no registration")
    parser.add_argument("-o", "--output", metavar="OUT.nrrd", type=Path, help="also copy the map to this file")
    console.add_reader_options(parser)
    console.add_weights_option(parser)
    console.add_jobs_option(parser)
    console.add_json_option(parser)


def heat_map(arguments: argparse.Namespace) -> None:
    """Search the liver for focal lesions, or score it with a trained model, and list the hot spots."""
    if arguments.output and arguments.output.suffix.lower() != ".nrrd":
        raise InputError(f"{arguments.output} must end in .nrrd.")
    opened = console.open_stored_read(arguments.case, arguments)
    exam, model = opened.case.exam(arguments.exam), find_models(arguments.model)[0] if arguments.model else None
    # Ranks refer to the list that the user has seen, so a map whose spots are accepted is never made again.
    if not arguments.accept:
        console.fetch_weights_if_allowed(arguments)
        maps.make_map(opened, exam, model, arguments.aligned, arguments.jobs, console.stderr_progress())
    found = stored.existing_map(opened, exam, model)
    if arguments.accept:
        changed = opened
        for rank in arguments.accept:
            changed = accepting.accept_spot(changed, exam, found, rank)
        refuse_identifiers(opened, changed)
        opened = save(opened, changed)
    report = reporting.map_report(opened, exam, found)
    if arguments.output:
        with replacing(arguments.output) as scratch:
            shutil.copyfile(found.volume, scratch)
    if arguments.json:
        console.print_json(to_json(found.record) | {"volume": found.volume, "observations": report.observations})
    else:
        print(*report.lines(), found.volume, sep="\n")
