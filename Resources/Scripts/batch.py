"""Any `radiomics-hcc` command under Slicer: Slicer --no-main-window --python-script batch.py -- COMMAND …"""

import sys
import traceback
from pathlib import Path

import slicer

# Slicer never ends by itself, so an error that got out of here would hang the batch.
status = 1
try:
    root = Path(sys.argv[0]).resolve().parents[2]
    sys.path[:0] = [str(root / "RadiomicsHCC"), str(root)]  # the first is for a checkout
    from RadiomicsHCCWidgets import workerProcess

    status = workerProcess.runCommand(sys.argv[1:])
except BaseException:
    traceback.print_exc()
finally:
    slicer.util.exit(status)
