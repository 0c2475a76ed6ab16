"""The self-tests, which come first and so have only what Slicer bundles."""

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
