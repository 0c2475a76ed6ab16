import sys

from RadiomicsHCCLib.cli.main import main

sys.exit(main())
