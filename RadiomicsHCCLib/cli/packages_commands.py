"""`download-packages` and `install-packages`: what the extension needs beyond Slicer's own packages."""

import argparse
import os
import sys
from pathlib import Path

from RadiomicsHCCLib.cli.console import Commands, add_command, stderr_progress
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.worker.packages import Need, installing, wheels
from RadiomicsHCCLib.worker.private_packages import PRIVATE_FOLDER


def add_commands(commands: Commands) -> None:
    add = add_command(commands, "download-packages", _download).add_argument
    add("folder", type=Path, metavar="FOLDER", help="the folder to fill")
    add("--system", choices=wheels.SYSTEMS, default=wheels.this_system().name, help="Slicer's (default: %(default)s)")
    add = add_command(commands, "install-packages", _install).add_argument
    add("--from", dest="source", type=Path, metavar="FOLDER", help="a folder that download-packages filled")


def _download(arguments: argparse.Namespace) -> None:
    """Fill a folder from which a Slicer without internet installs all that the extension needs."""
    wheels.prepare_folder(arguments.folder, wheels.SYSTEMS[arguments.system], stderr_progress())
    print(f"{arguments.folder} has the packages for Slicer on {arguments.system}.")


def _install(arguments: argparse.Namespace) -> None:
    """Under Slicer's batch script: install all that the extension needs, into its private folder."""
    if PRIVATE_FOLDER not in os.environ:
        raise InputError("install-packages is for Slicer's batch script. Here, pip has installed the packages already.")
    private = Path(os.environ[PRIVATE_FOLDER])
    if lacking := installing.missing(Need, private):
        print(installing.explanation(lacking), file=sys.stderr, flush=True)
        installing.install(lacking, private, arguments.source, stderr_progress())
    print(f"Everything is installed, in {private}.")
