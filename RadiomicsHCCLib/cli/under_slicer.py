"""The command line as Slicer's batch script starts it. The first argument is the folder of the private packages."""

import sys
from pathlib import Path

from RadiomicsHCCLib.cli.private_packages import put_first
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows import packages

INSTALL = "install-packages"
_BAD_INPUT = 2


def main(private: Path, arguments: list[str]) -> int:
    put_first(packages.installed_folders(private))
    lacking = packages.missing(packages.Need, private)
    try:
        if arguments == [INSTALL]:
            for need in lacking:
                print(need.explanation, file=sys.stderr, flush=True)
                packages.install([need], private)
                put_first([str(private / need.distribution)])  # so that the next one shares what it brought
            print(f"Everything is installed, in {private} or in Slicer.")
            return 0
        from RadiomicsHCCLib.cli.main import main as run_command

        return run_command(arguments)
    except InputError as error:
        print(f"radiomics-hcc: {error}", file=sys.stderr)
    except ModuleNotFoundError as error:
        print(f"radiomics-hcc: this needs {error.name}. Run this script once with {INSTALL}.", file=sys.stderr)
    return _BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
