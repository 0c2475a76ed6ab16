"""`rf`, and the options about RF that `extract` shares."""

import argparse
import sys
from dataclasses import fields, replace
from pathlib import Path

from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.cli.assignments import split
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition
from RadiomicsHCCLib.ultrasound.parameter_maps import Length, MapSettings
from RadiomicsHCCLib.ultrasound.readers import RfSource, arrays
from RadiomicsHCCLib.workflows.cohort.rf_list import parse_points
from RadiomicsHCCLib.workflows.ultrasound import scans
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob

_SIZES = {
    "gate": "the window's length along a line",
    "width": "the window's width across the lines",
    "separation": "the distance between the centres of the two gates",
}


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "rf", rf)
    parser.add_argument("file", metavar="FILE", type=Path, help="MetaImage, NRRD, .mat, NumPy, Clarius or Ultrasonix")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--mask", type=Path, help="a mask of the regions to measure, on the RF grid")
    where.add_argument("--points", metavar="X1,Y1,…", help="the region, as four or more points in mm on the picture")
    parser.add_argument("--picture", metavar="FILE", nargs=2, type=Path, help="the scanner's picture, and its mask")
    parser.add_argument("--model", help="also apply this model to the region")
    parser.add_argument("--value", metavar="NAME=VALUE", nargs="+", default=(), help="the model's clinical inputs")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path, help="the output folder")
    add_rf_options(parser)


def add_rf_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how raw (RF) ultrasound was acquired, if the file does not say").add_argument
    add("--sampling-mhz", type=float, help="the sampling rate")
    add("--line-spacing-mm", type=float, help="the distance between scan lines, at the probe's face")
    add("--probe-radius-mm", type=float, help="the probe's radius, or 0 if it is linear; needed for a B-mode picture")
    add("--centre-mhz", type=float, help="the centre frequency, which sets the wavelength (default: measured)")
    add("--first-depth-mm", type=float, help="the depth of the first sample")
    add("--sound-m-s", type=float, help="the speed of sound (default: 1540)")
    add("--gain", metavar="MM,DB,…", help="the time-gain curve to undo, as pairs of depth and gain")
    add("--frame", type=int, help="use only this frame, counted from 1 (default: all)")
    add("--variable", help="the name of the RF array in a .mat or .npz file")
    add("--axes", default=arrays.USUAL_AXES, help="the order of that array's axes (default: %(default)s)")
    add = parser.add_argument_group("RF maps; give a size as 4mm, or in wavelengths as 10wl").add_argument
    for name, default in vars(MapSettings()).items():
        add(f"--{name}", metavar="SIZE", default=f"{default.value:g}wl", help=f"{_SIZES[name]} (default: %(default)s)")
    add("--reference", metavar="FILE", type=Path, help="a uniform phantom's RF, scanned with the same settings")
    add("--reference-attenuation", metavar="DB_CM_MHZ", type=float, help="that phantom's attenuation coefficient")


def stated_job(arguments: argparse.Namespace, path: Path) -> RfJob:
    values = {each.name: getattr(arguments, each.name) for each in fields(Acquisition) if each.name != "gain"}
    stated = Acquisition(**values, gain=parse_points(arguments.gain) if arguments.gain else None)
    return RfJob(
        RfSource(path, stated, arguments.frame, arguments.variable, arguments.axes),
        MapSettings(*(Length.parse(getattr(arguments, each.name)) for each in fields(MapSettings))),
        reference=arguments.reference,
        reference_attenuation=arguments.reference_attenuation,
    )


def rf(arguments: argparse.Namespace) -> None:
    """Make B-mode, attenuation, spectral and Nakagami maps from raw (RF) ultrasound, and a region's features."""
    points = parse_points(arguments.points) if arguments.points else ()
    picture = arguments.picture and tuple(arguments.picture)
    job = replace(stated_job(arguments, arguments.file), mask=arguments.mask, points=points, picture=picture)
    if (arguments.model or arguments.picture) and not (job.mask or points):
        raise InputError("--model and --picture need a region: give --mask or --points.")
    result = arguments.model and scans.run_model(
        job, find_models(arguments.model)[0], dict(map(split, arguments.value))
    )
    for note in scans.write_results(job, arguments.output, console.stderr_progress()):
        print(note, file=sys.stderr)
    print(*([f"{result.headline}.", *result.details()] if result else []), arguments.output, sep="\n")
