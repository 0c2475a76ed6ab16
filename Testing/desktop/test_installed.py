"""The self-tests and the headless line, first with only what Slicer bundles."""

import json

import pytest

from Testing.desktop.application import until

MODULES = ("RadiomicsHCC", "RadiomicsHCCStudy", "RadiomicsHCCUltrasound")


@pytest.mark.parametrize("module", MODULES)
def test_the_self_test_passes_from_the_python_console(user, app, module):
    record = app.home / "Documents" / f"{module} self-test.txt"
    user.press("ctrl+3")
    app.send("type", f'slicer.selfTests["{module}"]()')
    app.send("key", "Return")
    until(lambda: record.exists() and ("FAILED" in (text := record.read_text()) or "test passed" in text), module)
    assert record.read_text().endswith("The self-test passed.\n"), record.read_text()
    user.press("ctrl+3")
    assert user.quit() == 0


def test_the_headless_line_gives_each_commands_output_and_status(user, app, phantom_export):
    script = user.ask('slicer.modules.radiomicshcc.path.replace("RadiomicsHCC.py", "Resources/Scripts/batch.py")')
    user.quit()
    case = app.home / "Fall für Müller"

    def run(*arguments, status=0):
        done = app.headless(script, *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    assert "install-packages" in run("--help")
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
