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


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "rf", rf)
    parser.add_argument("file", metavar="FILE", type=Path, help="MetaImage, NRRD, .mat, NumPy, Clarius or Ultrasonix")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--mask", type=Path, help="regions on the RF grid")
    where.add_argument("--points", metavar="X1,Y1,…", help="four points or an outline, in mm in the picture")
    parser.add_argument("--picture", metavar="FILE", nargs=2, type=Path, help="the scanner's own picture, and its mask")
    parser.add_argument("--model", help="also apply this model to the region")
    parser.add_argument("--value", metavar="NAME=VALUE", nargs="+", default=(), help="the model's clinical inputs")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, type=Path)
    add_rf_options(parser)


def add_rf_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("RF, where the file does not say").add_argument
    add("--sampling-mhz", type=float)
    add("--line-spacing-mm", type=float, help="at the probe's face")
    add("--probe-radius-mm", type=float, help="0 for a linear probe; needed for the picture")
    add("--centre-mhz", type=float, help="sets the wavelength (default: measured)")
    add("--first-depth-mm", type=float, help="of the first sample")
    add("--sound-m-s", type=float, help="default: 1540")
    add("--gain", metavar="MM,DB,…", help="the time-gain curve to undo")
    add("--frame", type=int, help="from 1 (default: all)")
    add("--variable", help="which array of a .mat or .npz file")
    add("--axes", default=arrays.USUAL_AXES, help="that array's (default: %(default)s)")
    add = parser.add_argument_group("RF maps; sizes are as 4mm, or in wavelengths as 10wl").add_argument
    for name, default in vars(MapSettings()).items():
        add(f"--{name}", metavar="SIZE", default=f"{default.value:g}wl", help="default: %(default)s")
    add("--reference", metavar="FILE", type=Path, help="a uniform phantom's RF, scanned with the same settings")
    add("--reference-attenuation", metavar="DB_CM_MHZ", type=float)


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
    """Make B-mode and maps of DEA, SDSD, OND and attenuation from raw ultrasound; with a region, its features too."""
    points = parse_points(arguments.points) if arguments.points else ()
    job = replace(
        stated_job(arguments, arguments.file),
        mask=arguments.mask,
        points=points,
        picture=arguments.picture and tuple(arguments.picture),
    )
    if (arguments.model or arguments.picture) and not (job.mask or points):
        raise InputError("--model and --picture need a region: give --mask or --points.")
    result = arguments.model and scans.run_model(
        job, find_models(arguments.model)[0], dict(map(split, arguments.value))
    )
    for note in scans.write_results(job, arguments.output, console.stderr_progress()):
        print(note, file=sys.stderr)
    print(*([f"{result.headline}.", *result.details()] if result else []), arguments.output, sep="\n")
