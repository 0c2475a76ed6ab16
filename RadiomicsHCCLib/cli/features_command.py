"""`features`, which makes a table of radiomics features."""

import argparse
import sys
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.features import PRESETS, Engine
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.workflows.files import feature_tables


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "features", features)
    parser.add_argument(
        "image", metavar="IMAGE", type=Path, help="an image file, or a DICOM folder or zip with one volume"
    )
    parser.add_argument("mask", metavar="MASK", type=Path, help="a label map, .seg.nrrd, DICOM SEG or RTSTRUCT")
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--preset",
        choices=list(PRESETS),
        default=next(iter(PRESETS)),
        help="a published study's settings (default: %(default)s)",
    )
    how.add_argument("--params", metavar="FILE", type=Path, help="a PyRadiomics parameter file")
    how.add_argument("--model", help="use the settings of this model file or embedded model")
    parser.add_argument(
        "--engine",
        type=Engine,
        choices=list(Engine),
        default=Engine.BUILTIN,
        help="what computes the features (default: %(default)s)",
    )
    console.add_modality_option(parser)
    parser.add_argument("-o", "--output", metavar="OUT.csv", required=True, type=Path, help="the table to write")


def features(arguments: argparse.Namespace) -> None:
    """Extract radiomics features: a row for each segment of the mask."""
    source = find_models(arguments.model)[0] if arguments.model else arguments.params or arguments.preset
    rows = feature_tables.feature_rows(
        arguments.image, arguments.mask, source, arguments.modality, console.stderr_progress(), arguments.engine
    )
    write_records(arguments.output, feature_tables.records(rows))
    for row in rows:
        for note in [f"Refused: {row.refusal}"] if row.refusal else row.flags:
            print(f"{arguments.mask}, segment {row.segment}: {note}", file=sys.stderr)
    print(f"{arguments.output}: {len(rows)} row{'s' if len(rows) > 1 else ''}.")
    if any(row.refusal for row in rows):
        raise SystemExit(console.SOME_FAILED)
