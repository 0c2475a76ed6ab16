"""Open, measure, outline, score and report, and print the report. A test runs this with other packages blocked."""

import importlib
import sys
from pathlib import Path

from RadiomicsHCCLib.phantom.patient import make_patient
from Testing.host.user import User

export, folder = map(Path, sys.argv[1:])
user = User(folder / "cases")
user.open(export)
user.click("newButton")
user.drawCaliper("portal", *make_patient().current.lesions[0].caliper)
user.click("acceptButton")
for tab in ("Compare", "Model", "Score"):
    user.tab(tab)
user.click("cirrhosis_yes", "usualButton", "aphe_nonrim", "washout_portal", "capsule_absent")
user.tab("Report")
print(user.reads("reportText"))
user.leave()
try:
    importlib.import_module("jinja2")
except ImportError:
    print("jinja2 is blocked")
