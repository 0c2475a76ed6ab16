"""What may not enter a study: unchosen columns, typed identifiers, ages over 89, and series that show a face."""

import datetime
import json
import shutil

import pydicom
import pytest

from RadiomicsHCCLib.cases.case import Case, Exam
from RadiomicsHCCLib.cases.open_case import load_case, open_case
from RadiomicsHCCLib.cases.study import Round, open_study
from RadiomicsHCCLib.cli.main import main
from RadiomicsHCCLib.criteria.answers import Cirrhosis
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.phantom.dicom import Identity
from RadiomicsHCCLib.workflows.reader_study import calls, worklists
from RadiomicsHCCLib.workflows.reader_study.clinical import load_clinical
from RadiomicsHCCLib.workflows.reader_study.column_checks import why_column_refused, with_capped_ages
from RadiomicsHCCLib.workflows.reader_study.identifiers import Identifiers
from RadiomicsHCCLib.workflows.reader_study.key import KeyEntry
from Testing.small_study import BLAND, TYPICAL, caliper, export, pseudonyms, read


def entry(number, identifier, name, born=1950, folder=""):
    person, exam = Patient(identifier, name, datetime.date(born, 3, 4)), datetime.date(2024, 6, 12)
    case = Case("", (Exam("exam1", exam, None, (), age_years=2024 - born),))
    return KeyEntry("", f"P{number:03d}", "", (person,), case, exports={f"/exports/{folder}": ""} if folder else {})


KEY = [
    entry(1, "0048211", "Müller^Zenobia", 1931),
    entry(2, "MRN-77120", "Long^Li", 1955),
    entry(3, "HCC_002", "HCC_002", 1962),
    entry(4, "", "", 1948, folder="Okonkwo liver MRI.zip"),
    entry(5, "9", "王^小明", 1970),
    entry(6, "TCGA-DD-A4NJ", "Novak^Milan", 1966),
]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode("latin-1").lower()


@pytest.mark.parametrize(
    ("case", "text", "left"),
    [
        ("P001", "mueller moved away", "[removed] moved away"),
        ("P001", "MULLER, Zenobia: no consent", "[removed]: no consent"),
        ("P001", "Mu\u0308ller's second scan", "[removed]'s second scan"),
        ("P002", "same person as zenobia", "same person as [removed]"),
        ("P002", "Long declined", "[removed] declined"),
        ("P001", "see 48211", "see [removed]"),
        ("P001", "duplicate of mrn77120", "duplicate of [removed]"),
        ("P001", "77120 again", "[removed] again"),
        ("P001", "same as hcc-002", "same as [removed]"),
        ("P004", "okonkwo withdrew", "[removed] withdrew"),
        ("P005", "患者王小明已转院", "患者[removed]已转院"),
        ("P001", "Mrs Abernethy rang, 020 555 0134", "[removed] rang, [removed]"),
        ("P001", "resected 10Mar24, died 3rd May", "resected [removed], died [removed]"),
        ("P001", "TACE on 12.06.2024 and 2024-07-01", "TACE on [removed] and [removed]"),
        ("P001", "93-year-old, too frail", "[removed]-old, too frail"),
    ],
)
def test_an_identifier_is_found_however_it_is_typed(case, text, left):
    assert Identifiers(KEY).without(text, case) == left


@pytest.mark.parametrize(
    "text",
    [
        "HCC, treated before the MRI",
        "long axis 23 mm, margin 10 mm, decreased 30%",
        "LI-RADS 5; lesion 2 may be a cyst in segments 5/6/7",
        "10/12/14 mm; grew by 3 since 2019",
        "same person as P003",
        "Liver transplant; AFP 12000, 89 years old",
        "larger than on 2016-02-03",
    ],
)
def test_a_radiologists_words_are_left_alone(text):
    assert not [each for each in KEY if Identifiers(KEY).find(text, each.pseudonym, [datetime.date(2016, 2, 3)])]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["HCC", "HCC", "HCC", "ICC", "HCC", "HCC"], None),
        (["within Milan", "beyond Milan", "within Milan", "within Milan", "", "within Milan"], None),
        (["1931", "1955", "1962", "1948", "", "1966"], "years of birth"),
        (["4031931", "4031955", "4031962", "", "", ""], "dates"),
        (["10Mar24", "", "", "", "", ""], "a date"),
        (["", "", "", "", "", "Novak"], "a name"),
        (["", "", "aunt is Zenobia", "", "", ""], "a name"),
        (["", "000 555 0134", "", "", "", ""], "an identifier"),
    ],
)
def test_a_chosen_column_is_checked_against_the_key(texts, cause):
    barred = why_column_refused("x", zip(texts, KEY, strict=True), Identifiers(KEY))
    assert barred == (cause and f"it holds {cause}")


def test_a_diagnosis_enters_though_patients_and_folders_are_called_by_it():
    called = [("HCC_12", ""), ("Cholangio_1", ""), ("Cholangio_2", ""), ("", "Hemangioma Okonkwo")]
    key = [entry(number, "", name, folder=folder) for number, (name, folder) in enumerate(called, start=1)]
    assert (
        why_column_refused(
            "dx", zip(("HCC 12 mm", "Cholangio", "Cholangio", "Hemangioma"), key, strict=True), Identifiers(key)
        )
        is None
    )
    assert Identifiers(key).without("as cholangio 2 and Okonkwo", "P001") == "as [removed] and [removed]"


@pytest.mark.parametrize(
    ("column", "texts", "kept"),
    [
        ("PatientAge", ["093Y", "89", "104.5", ">95", "", "058Y"], ["90", "89", "90", "90", "", "058Y"]),
        ("ikä", ["93", "69", "62", "76", "54", "58"], ["90", "69", "62", "76", "54", "58"]),
        ("weight", ["93", "101", "62", "88", "70", "95"], ["93", "101", "62", "88", "70", "95"]),
    ],
)
def test_a_column_of_ages_is_known_by_its_name_or_by_the_images(column, texts, kept):
    assert [text for text, _ in with_capped_ages(column, list(zip(texts, KEY, strict=True)))] == kept


def test_only_chosen_columns_enter_and_the_preview_quotes_no_cell(build, join, tmp_path, capfd):
    study, _ = build(2)
    table = "id,dx,Fallnummer,remark\n73100,ICC,61234,daughter Testname\n73101,HCC,61965,\n"
    join(table, "--columns", "DX")
    assert "lacks the column grade" in join(table, "--columns", "grade", status=2)
    assert list(load_clinical(study).columns)[3:] == ["dx"] and "testname" not in everything_in(study.folder)
    before = load_clinical(study)
    assert main(["study", "join", str(study.folder), str(tmp_path / "more.csv"), "--key", str(tmp_path / "key")]) == 2
    assert capfd.readouterr().out.splitlines() == [
        "dx: 2 value(s), 2 different",
        "Fallnummer: 2 number(s), 2 different",
        "remark: 1 value(s), 1 different",
    ]
    assert load_clinical(study) == before


def test_a_word_that_is_neither_yes_nor_no_leaves_only_its_own_patient_unanswered(build, join):
    study, cases = build(3)
    join("id,HBV,hcv,cirrhosis\n73100,positive,-,present\n73101,unknown,+,unknown\n73102,Negative,pending,absent\n")
    told = []
    for case in cases:
        folder, notes = worklists.begin(worklists.worklist(study, "A"), case)
        answers = open_case(folder, "A").annotations.patient["exam1"]
        told.append(
            (answers.cirrhosis, bool(answers.chronic_hbv), bool(answers.chronic_hcv), "".join(notes).partition(": ")[2])
        )
    assert told == [
        (Cirrhosis.YES, True, False, ""),
        (None, False, True, "Cirrhosis, HBV."),
        (Cirrhosis.NO, False, False, "hcv."),
    ]


def test_an_unknown_hepatitis_b_does_not_take_li_rads_away(build, join, command):
    study, (case,) = build(1)
    join("id,hbv,cirrhosis\n73100,unknown,no\n")
    folder, notes = worklists.begin(worklists.worklist(study, "A"), case)
    assert "hepatitis B decides" in notes[-1]
    signs = "--size", "24", "--usual", "--answer", "aphe=nonrim", "washout=portal", "capsule=none"
    assert "Still to answer: cirrhosis" in command("read", folder, "--reader", "A", *signs)
    assert "LR-5" in command("read", folder, "--reader", "A", "--patient", "cirrhosis=no", "chronic_hbv=yes")


def test_a_typed_identifier_is_refused_and_not_repeated(build, refusal):
    study, (case,) = build(1)
    turn = "read", study.case_folder(case), "--reader", "A", "--size", "20", "--answer"
    for run in (
        ("study", "exclude", study.folder, case, "quillfeather moved"),
        ("study", "exclude", study.folder, case, "see 73100", "--lesion", "1"),
        (*turn, "comment=as Quillfeather said"),
        (*turn, "pathology=HCC, specimen 0073100"),
    ):
        assert "was not saved" in (said := refusal(*run)) and "uillfeather" not in said and "73100" not in said
    assert "dates are shifted" in refusal("read", study.case_folder(case), "--date", "2024-06-12")
    assert "quillfeather" not in everything_in(study.folder) and str(study.folder.parent / "key") not in everything_in(
        study.folder
    )


def test_what_was_typed_without_the_key_is_withheld_until_the_key_takes_it_out(build, tmp_path, command, monkeypatch):
    study, cases = build(5)
    monkeypatch.setenv("RADIOMICS_HCC_CACHE", str(tmp_path / "another machine"))
    noted = {"comment": "Quillfeather has a cyst"}
    for case, first, second in zip(cases, (TYPICAL | noted, BLAND), (BLAND | noted, BLAND), strict=False):
        for reader, answers in (("A", first), ("B", second)):
            read(study, case, reader, None, (caliper(), answers))
    worklists.begin(worklists.worklist(study, "C"), cases[0])
    command(
        "read",
        study.case_folder(cases[0]),
        "--reader",
        "C",
        "--observation",
        "1",
        "--answer",
        "aphe=nonrim",
        "washout=portal",
    )
    worklists.finish(study, cases[0], "C", Round.BOTH)
    for case, reason in zip(cases[2:], ("Quillfeather moved", "emigrated", "motion artefacts"), strict=True):
        command("study", "exclude", study.folder, case, reason)
    compare = "study", "compare", study.folder, "--truth", "diagnosis", "--positive", "HCC", "--json"
    report = "report", study.case_folder(cases[0]), "--reader", "A"
    assert json.loads(command(*compare))["excluded"] == {"[withheld until checked]": 2, "motion artefacts": 1}
    assert "Quillfeather" not in command(*report) + command(*report, "--json")

    said = command("study", "check", study.folder, "--key", tmp_path / "key")
    assert f"{cases[2]}'s exclusion" in said and f"{cases[0]}'s read by a" in said
    assert "quillfeather" not in everything_in(study.folder) + said.lower()
    assert "Quillfeather has a cyst" in (tmp_path / "key" / "removed.json").read_text(encoding="utf-8")
    assert all(calls.is_finished(study, cases[0], reader, Round.BOTH) for reader in "ABC")
    worklists.finish(study, cases[0], "C", Round.BOTH)
    monkeypatch.setenv("RADIOMICS_HCC_CACHE", str(tmp_path / "a third machine"))
    assert json.loads(command(*compare))["excluded"] == {"[removed] moved": 1, "emigrated": 1, "motion artefacts": 1}
    assert "[removed] has a cyst" in command(*report)


def test_an_age_over_89_is_90_wherever_it_comes_from(tmp_path, command, join):
    export(tmp_path / "exports" / "a", Identity("ID-1", birth_date=datetime.date(1927, 1, 5)))
    study, folder = tmp_path / "study", tmp_path / "study" / "cases" / "P001"
    command("study", "new", study, "--readers", "A")
    command("study", "import", study, tmp_path / "exports", "--key", tmp_path / "key")
    join("id,Age (years)\nID-1,97\n")
    command("read", folder, "--reader", "A", "--patient", "age_years=97")

    def ages():
        typed = open_case(folder, "A").annotations.patient["exam1"].age_years
        return load_case(folder).exam().age_years, load_clinical(open_study(study)).values("P001")["Age (years)"], typed

    assert ages() == (90, "90", 90)
    for path in (folder / "case.json", folder / "reads" / "a" / "1" / "read.json", study / "clinical.json"):
        exact = path.read_text(encoding="utf-8").replace('"age_years": 90', '"age_years": 97').replace('"90"', '"97"')
        path.write_text(exact, encoding="utf-8")
    assert ages() == (97, "97", 97)
    command("study", "check", study, "--key", tmp_path / "key")
    assert ages() == (90, "90", 90)


@pytest.mark.parametrize(
    "tags", [{"BurnedInAnnotation": "YES"}, {"RecognizableVisualFeatures": "YES"}, {"BodyPartExamined": "HEAD"}]
)
def test_a_series_that_may_show_a_name_or_a_face_is_held_back(tmp_path, command, tags):
    exports = tmp_path / "exports"
    export(exports / "a" / "liver", Identity("ID-1"), "2024-01-10")
    export(exports / "a" / "later", Identity("ID-1"), "2024-06-12")
    for path in (exports / "a" / "later").rglob("*.dcm"):
        dataset = pydicom.dcmread(path)
        dataset.update(tags)
        dataset.save_as(path)
    shutil.copytree(exports / "a" / "later", exports / "only that")
    command("study", "new", tmp_path / "study", "--readers", "A")
    for _ in range(2):
        said = command("study", "import", tmp_path / "study", exports, "--key", tmp_path / "key")
        assert "8 series were held back" in said
        assert (tmp_path / "key" / "not-imported.csv").read_text(encoding="utf-8").count("Held back") == 8
    study = open_study(tmp_path / "study")
    assert pseudonyms(study, tmp_path / "key") == ["P001"] and len(load_case(study.case_folder("P001")).exams) == 1
    assert len(list(study.folder.rglob("*.nrrd"))) == 4


def test_an_identified_patient_cannot_be_imported_anywhere_into_a_study(build, tmp_path, refusal):
    study, _ = build(1)
    for target in (study.folder, study.folder / "cases", study.folder / "more" / "a"):
        assert "pseudonym" in refusal("import", tmp_path / "exports" / "Quillfeather 0", "--case", target)
    assert "quillfeather" not in everything_in(study.folder)
