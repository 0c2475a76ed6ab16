import zipfile

import pytest

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows import packages
from RadiomicsHCCLib.workflows.packages import Need


def wheel(folder, name, requires=()):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n" + "".join(
        f"Requires-Dist: {each}\n" for each in requires
    )
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{name}-1.dist-info/METADATA", metadata)
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")


@pytest.fixture
def need(tmp_path, monkeypatch):
    """A need for a made-up package, with pip kept to a folder of wheels."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    for name in ("distribution", "requirement"):
        monkeypatch.setattr(Need.REPORT, name, "made_up_tool")
    return Need.REPORT


def test_only_what_this_python_lacks_goes_into_the_private_folder(need, tmp_path):
    wheel(tmp_path, "made_up_tool", ["numpy", "made_up_part"])
    wheel(tmp_path, "made_up_part")
    private = tmp_path / "private"
    assert packages.missing([need], private) == [need]
    packages.install([need], private)
    assert packages.missing([need], private) == []
    assert sorted(path.name for path in private.rglob("*.py")) == ["made_up_part.py", "made_up_tool.py"]
    assert packages.missing([need], tmp_path / "elsewhere") == [need]


def test_a_failed_install_says_why_and_leaves_nothing(need, tmp_path):
    wheel(tmp_path, "made_up_tool", ["numpy<1"])
    with pytest.raises(InputError, match="could not be installed"):
        packages.install([need], tmp_path / "private")
    assert not list((tmp_path / "private").iterdir())
