"""`segment`, `region` and `register`, which work on image files."""

import argparse
import sys
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration.result import QUALITY_FILE
from RadiomicsHCCLib.workflows.files import image_files, liver_regions
from RadiomicsHCCLib.workflows.files.liver_regions import LiverRegion

_IMAGE_HELP = "an image file, or a DICOM folder or zip with one volume"


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "segment", segment)
    parser.add_argument("image", metavar="IMAGE", type=Path, help=_IMAGE_HELP)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--diameter", metavar="X1,Y1,Z1,X2,Y2,Z2", type=console.line, help="a caliper across a lesion")
    what.add_argument("--liver", action="store_true", help="outline the liver")
    parser.add_argument("-o", "--output", metavar="MASK", required=True, type=Path)
    console.add_modality_option(parser)
    parser.add_argument("--yes", action="store_true", help="consent to fetching the liver network's weights")
    parser.add_argument("--weights-package", metavar="WHEEL", type=Path, help="take the weights from this file instead")
    parser.add_argument(
        "--totalsegmentator", metavar="RESULT", type=Path, help="take the liver from this result instead"
    )
    console.add_json_option(parser)

    parser = console.add_command(commands, "region", region)
    parser.add_argument("region", type=LiverRegion, choices=list(LiverRegion))
    parser.add_argument("image", metavar="IMAGE", type=Path, help=_IMAGE_HELP)
    lesions = parser.add_mutually_exclusive_group(required=True)
    lesions.add_argument("--lesion", metavar="MASK", type=Path, help="all of this liver's lesions")
    lesions.add_argument("--no-lesions", action="store_true", help="say that there is none for the region to avoid")
    parser.add_argument("--liver", metavar="MASK", type=Path)
    parser.add_argument("--width", metavar="MM", type=float, default=5.0, help="of the rim (default: %(default)s)")
    parser.add_argument("--count", type=int, default=1, help="of controls for each lesion (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="for placing controls (default: %(default)s)")
    parser.add_argument("-o", "--output", metavar="MASK", required=True, type=Path)

    parser = console.add_command(commands, "register", register)
    parser.add_argument("fixed", metavar="FIXED", type=Path, help=_IMAGE_HELP)
    parser.add_argument("moving", metavar="MOVING", type=Path)
    parser.add_argument("--mask", metavar="LIVER", type=Path, help="the liver on the fixed image")
    parser.add_argument(
        "--carry", metavar="MASK", type=Path, help="outlines on the fixed image to carry to the moving one"
    )
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path)
    console.add_json_option(parser)


def segment(arguments: argparse.Namespace) -> None:
    """Outline a lesion from one caliper line, or the liver."""
    if arguments.liver:
        source = liver_regions.LiverSource(
            arguments.totalsegmentator, arguments.weights_package, lambda text: _consent(text, arguments)
        )
        measures = liver_regions.segment_liver(
            arguments.image, arguments.output, arguments.modality, source, console.stderr_progress()
        )
    else:
        start, end = arguments.diameter
        measures = image_files.segment_lesion(arguments.image, start, end, arguments.output)
    if arguments.json:
        console.print_json({"mask": arguments.output.resolve(), **measures})
    else:
        size = f"{measures['size_mm']:.1f} mm, " if "size_mm" in measures else ""
        print(f"{arguments.output}: {size}{measures['volume_ml']:g} mL. Check the outline before you use it.")


def _consent(question: str, arguments: argparse.Namespace) -> bool:
    if arguments.yes or not sys.stdin.isatty():
        return arguments.yes
    print(question, "Go on? [y/N]", end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def region(arguments: argparse.Namespace) -> None:
    """Derive one of the published studies' regions from a lesion or liver outline."""
    options = liver_regions.RegionOptions(arguments.width, arguments.count, arguments.seed)
    volumes = liver_regions.write_region(
        arguments.region, arguments.image, arguments.lesion, arguments.liver, options, arguments.output
    )
    for name, volume_ml in volumes:
        print(f"{arguments.output}: {name}, {volume_ml:g} mL")


def register(arguments: argparse.Namespace) -> None:
    """Register MOVING to FIXED: rigid, then B-spline. Writes transform.h5, quality.json and resampled.nrrd."""
    quality = image_files.register_files(
        arguments.fixed, arguments.moving, arguments.output, arguments.mask, arguments.carry, console.stderr_progress()
    )
    if arguments.json:
        console.print_json(quality)
    if not quality.ok:
        raise InputError(
            f"The registration of {arguments.moving} to {arguments.fixed} failed; do not use it. "
            f"{' '.join(quality.problems)} See {arguments.output / QUALITY_FILE}."
        )
    if not arguments.json:
        print(f"{arguments.output}: the registration holds (similarity {quality.similarity:.2f}).")
