"""Use each module and the batch script from an unpacked archive. A test runs this with other packages blocked."""

import runpy
import sys
from pathlib import Path

import slicer

from Testing.host.user import User

modules, folder = map(Path, sys.argv[1:])
user = User(folder / "cases", modules / "RadiomicsHCCStudy.py")
user.answerDialog(folder / "study")
user.click("newStudyButton")
for button, choice in (("keyButton", "key"), ("importButton", "exports"), ("joinButton", "pathology.csv")):
    user.answerDialog(folder / choice)
    user.click(button)
for tab in ("Phases", "Reads", "Train", "Compare"):
    user.tab(tab)
user.switchTo(modules / "RadiomicsHCC.py")
user.open(folder / "study")
user.choose("whoCombo", "reader A")
user.click("startButton", "newButton")
user.drawCaliper("portal", (20, 32, 24), (44, 32, 24))
user.tab("Score")
user.click("agent_extracellular", "usualButton", "aphe_nonrim", "washout_portal", "capsule_absent")
print(user.reads("headlineLabel"))
user.switchTo(modules / "RadiomicsHCCUltrasound.py")
user.click("sampleButton")
print(user.reads("scanLabel"))
user.leave()
print("library:", sys.modules["RadiomicsHCCLib"].__file__, flush=True)

slicer.util.exit = lambda status: print("status", status, flush=True)
for command in (
    ["study", "status", folder / "study"],
    ["report", folder],
    ["report", folder / "study/cases/P001", "--reader", "reader A"],
):
    sys.argv = [str(each) for each in (modules / "Resources/Scripts/batch.py", *command)]
    runpy.run_path(sys.argv[0])
