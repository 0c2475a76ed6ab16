"""The command `feature-map`, which writes an image of each feature."""

import argparse
import sys
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.features import PRESETS
from RadiomicsHCCLib.workflows.files.feature_maps import write_feature_maps


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "feature-map", feature_map)
    parser.add_argument("image", metavar="IMAGE", type=Path, help="an image file, or DICOM with one volume")
    parser.add_argument("mask", metavar="MASK", type=Path, help="a mask file with the one region to map")
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--params", metavar="FILE", type=Path, help="a PyRadiomics parameter file")
    how.add_argument("--preset", choices=list(PRESETS), help="a published study's settings")
    parser.add_argument("--features", metavar="NAME", nargs="+", help="map only these, such as original_glcm_Contrast")
    parser.add_argument(
        "--radius", metavar="N", type=int, help="use windows 2N+1 voxels wide (default: kernelRadius of --params)"
    )
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path, help="the folder for the maps")
    console.add_modality_option(parser)
    console.add_jobs_option(parser)


def feature_map(arguments: argparse.Namespace) -> None:
    """Write an image of each feature, computed in a window that slides through the mask."""
    result = write_feature_maps(
        *(arguments.image, arguments.mask, arguments.params or arguments.preset, arguments.radius, arguments.output),
        *(arguments.features, arguments.modality, arguments.jobs, console.stderr_progress()),
    )
    for note in result.notes:
        print(note, file=sys.stderr)
    print(f"{arguments.output}: {len(result.files)} maps of {result.windows:,} windows.")
