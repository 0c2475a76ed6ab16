"""What a command must not read, since its cost would then grow with the image."""

import json

import pytest

from RadiomicsHCCLib.cases import open_case
from RadiomicsHCCLib.imaging.image_file import ImageFile
from Testing.commands import diameter, status_in_this_process
from Testing.small_case import BALL, make_small_case


def test_an_outline_reads_a_part_of_its_image_and_an_answer_nothing(tmp_path, monkeypatch, capsys):
    case = make_small_case(tmp_path / "case", ("2024-01-01", "2024-06-01"), ("arterial", "portal")).folder

    def sought_on_prior(*arguments):
        assert not status_in_this_process("read", case, *arguments, "--json")
        return list(json.loads(capsys.readouterr().out)["on_prior"])

    monkeypatch.setattr(open_case, "read_volume", lambda path: pytest.fail("A whole image was read."))
    assert sought_on_prior(diameter(*BALL)) == ["1"]
    assert sought_on_prior(diameter(*BALL)) == ["2"]
    assert sought_on_prior() == ["1", "2"]
    monkeypatch.setattr(ImageFile, "read_box", lambda *_: pytest.fail("Voxels were read."))
    assert sought_on_prior("--observation", 1, "--usual", "--answer", "aphe=nonrim") == []
