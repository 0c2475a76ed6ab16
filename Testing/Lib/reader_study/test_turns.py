"""The commands for one case, on a case that is a study's."""

import re

import pytest

from RadiomicsHCCLib.cases.open_case import load_case, stored_reads
from RadiomicsHCCLib.terms import Phase
from Testing.small_study import TYPICAL, caliper, read

OTHER_GUIDELINES = {
    "lirads": r"easl(?!_without_cirrhosis)|klca|apasl|optn|milan|bclc",
    "easl": r"\bLR-|li-?rads|klca|apasl|optn|milan|bclc",
}


def test_only_the_protocols_readers_and_rounds_are_taken(build, command, refusal):
    study, (case,) = build(1, "--separate-rounds")
    folder = study.case_folder(case)
    for run in (
        ("read", folder, "--size", "0"),
        ("report", folder),
        ("map", folder),
        ("predict", "hcc-vs-other", folder),
    ):
        assert "A, B, C" in refusal(*run)
        assert "A, B, C" in refusal(*run, "--reader", "D", "--round", "easl")
        assert "lirads, easl" in refusal(*run, "--reader", "A")
        assert "lirads, easl" in refusal(*run, "--reader", "A", "--round", "2")
    command("read", folder, "--phase", "image1=t2")
    assert load_case(folder).image("image1").phase is Phase.T2 and not stored_reads(folder)
    command("read", folder, "--reader", "a", "--round", "EASL", "--size", "20")
    assert stored_reads(folder) == [("a", "easl")]


@pytest.mark.parametrize(("round_name", "own"), [("lirads", "LR-5"), ("easl", "easl")])
def test_a_separate_round_shows_only_its_guideline_in_every_form(build, command, tmp_path, round_name, own):
    study, (case,) = build(1, "--separate-rounds")
    read(study, case, "B", round_name, (caliper(), TYPICAL))
    turn = study.case_folder(case), "--reader", "B", "--round", round_name
    shown = {
        f"{name} {options}": command(name, *turn, *options)
        for name in ("read", "report")
        for options in ([], ["--json"])
    }
    for ending in ("txt", "html", "json", "csv"):
        command("report", *turn, "-o", path := tmp_path / f"report.{ending}")
        shown[ending] = re.sub(r"base64,[^\"]*", "", path.read_text(encoding="utf-8"))
    for form, text in shown.items():
        text = re.sub(r"\S*test_a_separate_round\S*", "", text)
        assert own.lower() in text.lower(), form
        assert not re.findall(f".{{0,40}}(?:{OTHER_GUIDELINES[round_name]}).{{0,20}}", text, re.IGNORECASE), form
