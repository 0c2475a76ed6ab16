"""`feature-map`."""

import argparse
import sys
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.features import PRESETS
from RadiomicsHCCLib.workflows.files.feature_maps import write_feature_maps


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "feature-map", feature_map)
    parser.add_argument("image", metavar="IMAGE", type=Path)
    parser.add_argument("mask", metavar="MASK", type=Path)
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--params", metavar="FILE", type=Path, help="a PyRadiomics parameter file")
    how.add_argument("--preset", choices=list(PRESETS))
    parser.add_argument("--features", metavar="NAME", nargs="+", help="only these, as wavelet-LLH_glcm_Contrast")
    parser.add_argument(
        "--radius", metavar="N", type=int, help="a window is 2N+1 voxels wide (default: the file's kernelRadius)"
    )
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path)
    console.add_modality_option(parser)
    console.add_jobs_option(parser)


def feature_map(arguments: argparse.Namespace) -> None:
    """Write a map of each feature, over windows clipped to the mask."""
    result = write_feature_maps(
        *(arguments.image, arguments.mask, arguments.params or arguments.preset, arguments.radius, arguments.output),
        *(arguments.features, arguments.modality, arguments.jobs, console.stderr_progress()),
    )
    for note in result.notes:
        print(note, file=sys.stderr)
    print(f"{arguments.output}: {len(result.files)} maps of {result.windows:,} windows.")
