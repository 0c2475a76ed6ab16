import datetime
import gzip
import re
import shutil

import numpy as np
import pydicom
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from pandas import DataFrame, DateOffset, Timestamp

from RadiomicsHCCLib.cases.case import Case
from RadiomicsHCCLib.cases.open_case import load_case, open_case
from RadiomicsHCCLib.cases.study import open_study
from RadiomicsHCCLib.cli.main import main
from RadiomicsHCCLib.criteria.answers import Answer, Cirrhosis
from RadiomicsHCCLib.phantom.dicom import Identity
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCLib.workflows.reader_study import phases, worklists
from RadiomicsHCCLib.workflows.reader_study.clinical import load_clinical
from RadiomicsHCCLib.workflows.reader_study.key import KeyEntry
from RadiomicsHCCLib.workflows.reader_study.pseudonyms import choose_shift
from Testing.commands import status_in_this_process
from Testing.small_study import BLAND, TYPICAL, caliper, export, export_cohort, on_grid, read

PLANTED = "Zorblatt MRN99173055 20230831 31.08.2023"
SECRETS = re.compile(
    r"zorblatt|xanthippe|quillfeather|2023-08-31|31\.08\.2023|2024-02-29|1957-04-12|2024-06-12"
    r"|(?<!\d)(99173055|00731\d\d|(20)?230831|20240229|19570412|20240612)(?![\da-f])"  # not within a digest
)


def plant(folder):
    for path in list(folder.rglob("*.dcm")):
        dataset = pydicom.dcmread(path)
        for keyword in ("SeriesDescription", "ProtocolName", "StudyDescription", "ImageComments", "ContrastBolusAgent"):
            if keyword in dataset:
                dataset[keyword].value = f"{dataset[keyword].value[:22]} {PLANTED}"[:64]
        for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "FrameOfReferenceUID"):
            dataset[keyword].value = f"1.2.20230831.99173055.1{dataset[keyword].value[-20:]}"
        dataset.save_as(path.with_name(f"{PLANTED} {path.name}"))
        path.unlink()
    (folder / f"{PLANTED}.txt").write_text(PLANTED)


def test_no_name_identifier_or_true_date_reaches_the_study_or_the_log(tmp_path, capfd):
    exports, study, key = (tmp_path / name for name in ("exports", "study", "key"))
    table = export_cohort(exports, 3)
    person = Identity("MRN99173055", "Zorblatt^Xanthippe", datetime.date(1957, 4, 12))
    for date in ("2023-08-31", "2024-02-29"):
        export(exports / f"{PLANTED} {date}", person, date)
        plant(exports / f"{PLANTED} {date}")
    (plain := exports / f"plain {PLANTED}").mkdir()
    image = on_grid(np.random.default_rng(0).integers(0, 500, (16, 32, 32), np.int16))
    image.SetMetaData("ITK_FileNotes", PLANTED)
    sitk.WriteImage(image, plain / f"{PLANTED} portal.nii.gz")
    (exports / f"broken {PLANTED}.zip").write_bytes(b"no zip")
    (tmp_path / "more.csv").write_text(
        "id,who,operated,serial,remark,copy,stage\n"
        "MRN99173055,Xanthippe Z.,31.08.2023,20230831,see MRN99173055,MRN99173055,2\nZorblatt,,,,,,1\n"
    )

    def run(step, *arguments, status=0):
        assert status_in_this_process("study", step, study, *arguments) == status

    run("new", "--readers", "A", "B", "--aligned")
    run("import", exports, "--key", key, "--modality", "mr", status=3)
    run("phases", "--confirm-agents")
    run("join", table, "--key", key, status=2)
    run("join", table, "--key", key, "--columns", "Surname", "Diagnosis", "AFP", "Cirrhosis")
    run(
        "join", tmp_path / "more.csv", "--key", key, "--columns", "who", "operated", "serial", "remark", "copy", "stage"
    )
    opened = open_study(study)
    cases = [case for case in opened.cases if load_case(opened.case_folder(case)).exam().date]
    for case in cases:
        for reader in "AB":
            read(opened, case, reader, None, (caliper(), TYPICAL | {"is_mass": Answer.YES}), outline_mm=12)
        main(["report", str(opened.case_folder(case)), "--reader", "A"])
    run("status")
    run("compare", "--truth", "diagnosis", "--positive", "HCC")
    main(
        [
            "extract",
            str(study / "cases"),
            "--reader",
            "A",
            "--aligned",
            "--preset",
            "lifex-45",
            "--jobs",
            "1",
            "-o",
            str(study / "f.csv"),
        ]
    )

    log = "".join(capfd.readouterr())
    assert (len(opened.cases), len(cases)) == (5, 4) and "Line 3 is not joined" in log
    assert list(load_clinical(opened).columns) == ["Diagnosis", "AFP", "Cirrhosis", "stage"]
    files = {path: path.read_bytes() for path in study.rglob("*") if path.is_file()}
    assert {".html", ".csv", ".svg", ".nrrd", ".json"} <= {path.suffix for path in files}
    for path, content in {**files, study: log.encode()}.items():
        if path.suffix == ".nrrd":
            header, _, voxels = content.partition(b"\n\n")
            content = header + (gzip.decompress(voxels) if b"gzip" in header else voxels)
        text = str(path.relative_to(study)).lower() + content.decode("latin-1").lower()
        assert not SECRETS.search(text), path
    assert "Zorblatt" in (key / "key.csv").read_text() and "broken" in (key / "not-imported.csv").read_text()
    (both,) = [case for name in cases if len((case := load_case(opened.case_folder(name))).exams) == 2]
    assert (both.by_date[1].date - both.by_date[0].date).days == 182


@given(
    st.dates(datetime.date(2005, 1, 1), datetime.date(2030, 1, 1)),
    st.lists(st.integers(179, 186), min_size=1, max_size=3),
)
def test_a_shift_never_moves_two_exams_across_six_months(first, gaps):
    dates = [first + datetime.timedelta(int(days)) for days in np.cumsum([0, *gaps])]
    shift = datetime.timedelta(choose_shift(dates))

    def within(days):
        return [Timestamp(b) <= Timestamp(a) + DateOffset(months=6) for a in days for b in days]

    assert shift.days < -365 and within([each + shift for each in dates]) == within(dates)


def test_importing_again_adds_only_what_is_new_and_keeps_the_review(build, tmp_path, command):
    study, (first, second) = build(2)
    phases.change(study, first, editing.assign_phase, "image1", Phase.T2)
    read(study, second, "A", None, (caliper(), BLAND))
    before = (study.case_folder(second) / "case.json").read_bytes()
    for index in range(3):
        export(tmp_path / "later" / str(index), Identity(f"00731{index:02d}", "Quillfeather^Synthetic"), "2024-01-10")
    for exports, status in (("exports", 0), ("later", 3)):
        command("study", "import", study.folder, tmp_path / exports, "--key", tmp_path / "key", status=status)
    case = load_case(study.case_folder(first))
    assert len(study.cases) == 3 and (case.by_date[1].date - case.by_date[0].date).days == 154
    assert case.image("image1").phase is Phase.T2 and case.exam().agent
    assert all((study.case_folder(first) / image.file).exists() for exam in case.exams for image in exam.images)
    assert (study.case_folder(second) / "case.json").read_bytes() == before
    assert "begun to read" in (tmp_path / "key" / "not-imported.csv").read_text()


def test_the_key_stays_outside_and_images_enter_no_other_way(build, tmp_path, refusal):
    study, (case,) = build(1)
    exports = tmp_path / "exports"
    assert "kept apart" in refusal("study", "import", study.folder, exports, "--key", study.folder / "key")
    assert "not the key" in refusal("study", "import", study.folder, exports, "--key", tmp_path / "other")
    assert "pseudonym" in refusal("import", exports / "Quillfeather 0", "--case", study.case_folder(case))
    assert "not empty" in refusal("study", "new", exports, "--readers", "A")
    inside = shutil.copy(tmp_path / "pathology.csv", study.folder)
    assert "Move it out" in refusal("study", "join", study.folder, inside, "--key", tmp_path / "key")


def test_a_table_joins_whatever_its_zeros_and_commas_and_every_other_row_is_listed(build, join):
    study, cases = build(3)
    assert load_clinical(study).values(cases[1]) == {"Diagnosis": "CCA", "AFP": "2.5", "Cirrhosis": "yes"}
    rows = ["0073100;1,250;+", "73101;<0,5;-", "999;3,5;+", ";4;+", "73102;5;+", "73102;6;-"]
    table = "\n".join(["Laboratory", "", "Fall;afp;HBV", *rows]).replace("0073100", "73100")
    said = join(table, "--id", "fall", "--columns", "afp", "hbv")
    assert [line[:6] for line in said.splitlines() if "not joined" in line] == [f"Line {n}" for n in (6, 7, 8, 9)]
    assert f"No row for: {cases[2]}" in said and "study_lesion" in said
    clinical = load_clinical(study)
    assert [(clinical.values(each)["AFP"], clinical.values(each)["HBV"]) for each in cases] == [
        ("1.25", "yes"),
        ("<0.5", "no"),
        ("3.5", ""),
    ]


def test_a_measurement_that_happens_to_look_like_a_date_or_an_identifier_is_kept(build, join):
    study, cases = build(3)
    rows = ["73100,1.2201305123,170000000,20210304,45367", "73101,0.5,2000,20200101,45001", "73102,0.75,35,,"]
    said = join("\n".join(["id,ratio,hbv_dna,resected,biopsied", *rows]))
    values = load_clinical(study).values(cases[0])
    assert (values["ratio"], values["hbv_dna"]) == ("1.2201305123", "170000000") and len(values) == 5
    assert "resected stays out" in said and "biopsied stays out" in said


def test_names_numbers_and_dates_that_the_headers_do_not_know_stay_out(build, join):
    study, _ = build(13)
    columns = {
        "id": [73100 + index for index in range(13)],
        "患者": [f"{family}合成" for family in "赵钱孙李周吴郑王冯陈褚卫蒋"],
        "住院号": [482113 + 977 * index for index in range(13)],
        "手术": ["2023年8月31日"] * 13,
        "operated": ["31Aug2023"] * 13,
        "platelets": [150000 + 1000 * index for index in range(13)],
        "dna": [f">{2000 + index}" for index in range(13)],
    }
    join(DataFrame(columns).to_csv(index=False))
    assert list(load_clinical(study).columns) == ["Diagnosis", "AFP", "Cirrhosis", "platelets", "dna"]


def test_an_identifier_spelt_in_two_ways_is_listed_without_being_shown(build, join):
    build(2)
    said = join("id,stage\n0073100,1\n73100,2\n73101,3\n")
    assert said.count("not joined") == 2 and "7310" not in said


def test_a_reader_is_told_of_cirrhosis_from_lesions_rows_but_not_from_a_code(build, join):
    study, cases = build(2)

    def told(reader, table):
        join(table, "--columns", "cirrhosis")
        folder, _ = worklists.begin(worklists.worklist(study, reader), cases[0])
        return open_case(folder, reader).annotations.patient["exam1"].cirrhosis

    assert told("A", "id,study_lesion,cirrhosis\n73100,1,no\n73100,2,no\n") is Cirrhosis.NO
    assert told("B", "id,cirrhosis\n73100,1\n73101,2\n") is None


def test_a_key_from_windows_knows_its_exports_names():
    entry = KeyEntry("", "P001", "", (), Case(""), exports={r"D:\exports\4711.ZIP": "", "/exports/4712": ""})
    assert entry.identifiers == {"4711", "4712"}
