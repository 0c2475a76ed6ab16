"""Any `radiomics-hcc` command under Slicer: Slicer --no-main-window --python-script batch.py -- COMMAND

Slicer reads this file in the locale's encoding, so it holds only ASCII.
"""

import os
import sys
import traceback
from pathlib import Path

import slicer

# Slicer never ends by itself, so an error that got out of here would hang the batch.
status = 1
try:
    root = Path(sys.argv[0]).resolve().parents[2]
    sys.path[:0] = [str(root / "RadiomicsHCC"), str(root)]  # the first is for a checkout
    from RadiomicsHCCWidgets.shared import workerProcess

    arguments = sys.argv[1:]
    if sys.platform == "linux":  # where Qt has taken --title, and its value, for its own
        typed = [os.fsdecode(each) for each in Path("/proc/self/cmdline").read_bytes().split(b"\0")[:-1]]
        arguments = typed[typed.index("--") + 1 :] if "--" in typed else arguments
    status = workerProcess.runCommand(arguments)
except BaseException:
    traceback.print_exc()
finally:
    slicer.util.exit(status)
