"""The line that docs/reader/installing.md gives."""

import json

import pytest


def test_the_headless_line_gives_each_commands_output_and_status(user, app, phantom_export):
    script = user.ask('slicer.modules.radiomicshcc.path.replace("RadiomicsHCC.py", "Resources/Scripts/batch.py")')
    user.quit()
    case = app.home / "Fall für Müller"

    def run(*arguments, status=0):
        done = app.headless(script, *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    run("install-packages")
    assert "invalid choice" in run("reprot", status=2)
    assert "Fall für Müller is not a case" in run("report", case, status=2)
    run("import", phantom_export, "--case", case)
    run(
        *("read", case, "--diameter=-102,51,22.5,-74.5,46,22.5", "--usual", "--agent", "extracellular"),
        *("--patient", "cirrhosis=yes", "--answer", "aphe=nonrim", "washout=portal", "capsule=none"),
    )
    assert "LR-5 (definitely HCC)" in run("report", case)
    run("report", case, "-o", "report.json")
    assert json.loads((app.home / "report.json").read_bytes())["observations"][0]["size_mm"] == pytest.approx(
        27.95, abs=0.1
    )
