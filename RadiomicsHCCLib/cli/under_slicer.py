"""The command line as Slicer's batch script starts it."""

import sys

from RadiomicsHCCLib.worker.private_packages import put_first

if __name__ == "__main__":
    put_first()
    from RadiomicsHCCLib.cli.main import BAD_INPUT, run  # it loads numpy, which must be the private one

    try:
        sys.exit(run())
    except ModuleNotFoundError as error:
        print(f"radiomics-hcc: this needs {error.name}. Run this script once with install-packages.", file=sys.stderr)
        sys.exit(BAD_INPUT)
