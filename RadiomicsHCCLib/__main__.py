import sys

from RadiomicsHCCLib.cli.main import run

sys.exit(run())
