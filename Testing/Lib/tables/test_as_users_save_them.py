import csv
import datetime
import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import xlwt

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Table, read_table, write_table
from RadiomicsHCCLib.tables.columns import classes, identifiers, numbers
from RadiomicsHCCLib.tables.joining import row_keys


def column(tmp_path, *cells, delimiter=";"):
    (tmp_path / "t.csv").write_text(
        "\n".join(f"{row}{delimiter}{cell}" for row, cell in enumerate(("x", *cells))), encoding="utf-8"
    )
    return numbers(read_table(tmp_path / "t.csv", ["x"]), "x").tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("1,234", "0,5", "-2,5e-3"), [1.234, 0.5, -0.0025]),
        (("1.234", "0.5", "−3"), [1.234, 0.5, -3]),
        (("1.234,5", "1 234,5", "1,234,567", "1'234.5"), [1234.5, 1234.5, 1234567, 1234.5]),
        (("Yes", "n", "1", "ABSENT"), [1, 0, 1, 0]),
        (("+", "-"), [1, 0]),
        (("70%", "2,5 %"), [70, 2.5]),
        (("2", "-", "#DIV/0!", "NA", "."), [2, np.nan, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers(tmp_path, cells, expected):
    assert column(tmp_path, *cells) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("1,234", "17"), "decimals or thousands"),
        (("1,234", "0.5"), "decimals or thousands"),
        (("1.234", "0,5"), "may mark thousands"),
        (("12%", "3"), "plain number"),
        (("-999", "3"), "a code for a missing value"),
        (("inf", "3"), "plain number"),
        (("≤ 5", "3"), "a limit"),
    ],
)
def test_an_ambiguous_number_is_refused_with_its_line(tmp_path, cells, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        column(tmp_path, *cells)


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["A5"].number_format = "0000"
    book.save(path)
    return path


ROWS = [
    ["ID"],
    [],
    ["ID", "Size", "Date", "MVI"],
    [],
    [7, 1.234, datetime.datetime(2024, 3, 1), True],
    ["012", 20.0, None, False],
]


def test_a_workbook_with_a_title_notes_and_padded_identifiers(tmp_path):
    table = read_table(workbook(tmp_path / "t.xlsx", [["Notes"]], ROWS), ["id"])
    assert [(row.line, row.cells) for row in table.rows] == [
        (5, ["0007", "1.234", "2024-03-01", "True"]),
        (6, ["012", "20", "", "False"]),
    ]


def test_workbooks_that_cannot_be_read_say_why(tmp_path):
    with pytest.raises(InputError, match="on the sheets Sheet1 and Sheet2"):
        read_table(workbook(tmp_path / "t.xlsx", ROWS, ROWS), ["id"])
    with pytest.raises(InputError, match="row 7 has a formula without a result"):
        read_table(workbook(tmp_path / "t.xlsx", [*ROWS, [3, "=B5*2"]]), ["id"])
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "t.xlsx").read_bytes()[:900])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(tmp_path / "cut.xlsx", ["id"])


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("RadiomicsHCCLib.tables.reading.LARGEST_TABLE_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(2 * 10**6))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"id\n" * 10**6))
    for name in ("t.xlsx", "t.csv.gz"):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read_table(tmp_path / name, ["id"])


def test_a_very_wide_table_names_that_differ_in_a_sign_and_guarded_text_come_back(tmp_path):
    header = ["S(1,1)Contrast", "S(1,-1)Contrast", *(f"wavelet-LLH_glrlm_Feature{number}" for number in range(6000))]
    write_table(tmp_path / "t.csv", header, [["=a", "-b", *range(6000)]])
    (row,) = read_table(tmp_path / "t.csv", header[:1]).rows
    assert (row.text(header[0]), row.text(header[1]), row.number(header[-1].upper())) == ("=a", "-b", 5999)


def test_score_gives_the_same_for_a_workbook(tmp_path, command):
    source = Path(__file__).parents[1] / "criteria" / "lirads_cases.csv"
    rows = list(csv.reader(source.read_text(encoding="utf-8").splitlines()))
    typed = [[float(cell) if cell.replace(".", "").isdecimal() else cell for cell in row] for row in rows]
    for name, path in (("a", source), ("b", workbook(tmp_path / "t.xlsx", [["Reads"], [], [], [], [], *typed]))):
        command("score", path, "-o", tmp_path / f"{name}.csv")
    first, second = (read_table(tmp_path / f"{name}.csv", ["lirads_reason"]) for name in "ab")
    assert first.texts("lirads_reason") == second.texts("lirads_reason")


def test_another_form_of_a_word_is_no_new_class():
    found = classes(["HCC", "hcc.", "\uff28\uff23\uff23", "adénome", "ade\u0301nome"])
    assert found.codes.tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("unseen", ["\u200b", "\u200e", "\u202c", "\ufeff", "\u00ad", "\0"])
def test_an_invisible_character_changes_no_label_and_no_patient(tmp_path, command, unseen):
    rows = f"id,truth,call\n1,HCC,yes\n{unseen}1,H{unseen}CC{unseen},yes\n2,ICC,no\n3,cyst,no{unseen}\n4,{unseen},no\n"
    (path := tmp_path / "t.csv").write_text(rows, encoding="utf-8")
    found = json.loads(
        command(
            "compare",
            path,
            "--truth",
            "truth",
            "--positive",
            "HCC",
            "--negative",
            "ICC,cyst",
            "--patient",
            "id",
            "--tests",
            "call",
            "--json",
        )
    )
    assert [found["tests"]["call"][count] for count in ("tp", "fn", "fp", "tn")] == [2, 0, 0, 2]
    assert identifiers(read_table(path, ["id"]), "id") == ["1", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ("Größe", "adénome", "µmol/L")),
        ("gbk", ("病理", "肝细胞癌", "胆管癌")),
        ("gbk", ("sex", "男", "女")),
        ("utf-16", ("Größe", "肝细胞癌", "≥5")),
        ("utf-8", ("x", "≥5", "−3")),
    ],
)
def test_text_in_the_encodings_that_excel_saves_among_many_numbers(tmp_path, encoding, words):
    header, *values = words
    rows = [["id", *(f"f{at}" for at in range(500)), header]]
    rows += [[str(number), *["0.123456"] * 500, values[number % 2]] for number in range(60)]
    (tmp_path / "t.csv").write_bytes("\r\n".join(map("\t".join, rows)).encode(encoding))
    assert read_table(tmp_path / "t.csv", [header]).texts(header) == values * 30


def test_an_xls_workbook_gives_the_cells_of_the_xlsx_and_text_under_that_name_is_text(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Reads")
    formats = {(4, 0): "0000", (4, 2): "D-MMM-YY"}
    for line, row in enumerate(ROWS):
        for at, value in enumerate(row):
            sheet.write(line, at, value, xlwt.easyxf(num_format_str=formats.get((line, at), "General")))
    book.save(tmp_path / "t.xls")
    assert [(row.line, row.cells) for row in read_table(tmp_path / "t.xls", ["id"]).rows] == [
        (5, ["0007", "1.234", "2024-03-01", "True"]),
        (6, ["012", "20", "", "False"]),
    ]
    (tmp_path / "cut.xls").write_bytes((tmp_path / "t.xls").read_bytes()[:900])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(tmp_path / "cut.xls", ["id"])
    (tmp_path / "text.xls").write_text("id\tsize\n7\t12\n")
    assert read_table(tmp_path / "text.xls", ["id"]).texts("size") == ["12"]


def test_our_csv_tells_excel_that_it_is_utf_8(tmp_path):
    write_table(tmp_path / "t.csv", ["ID"], [["Größe"]])
    assert (tmp_path / "t.csv").read_bytes() == b"\xef\xbb\xbfID\r\nGr\xc3\xb6\xc3\x9fe\r\n"
    assert read_table(tmp_path / "t.csv", ["ID"]).texts("ID") == ["Größe"]


def table_of(name, *texts):
    return Table.of(*({name: text} for text in texts))


@pytest.mark.parametrize("header", ["age", "PatientAge", "Age (years)", "Age at diagnosis", "年龄"])
def test_an_age_under_its_usual_names_and_as_dicom_writes_it(header):
    assert numbers(table_of(header, "062Y", "018M", "70 years", "55"), "age_years").tolist() == [62, 1.5, 70, 55]


def test_a_name_that_means_another_unit_or_thing_is_not_taken_for_the_usual_one():
    table = Table.of(dict.fromkeys(("Age (months)", "stage", "Tumour size (cm)", "size", "Gender"), "1"))
    assert [table.column(name) for name in ("age", "size_mm", "size_cm", "sex")] == [
        None,
        None,
        "Tumour size (cm)",
        "Gender",
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("6/20/24", "3/4/24"), ["2024-06-20", "2024-03-04"]),
        (("20.06.24", "03.04.24"), ["2024-06-20", "2024-04-03"]),
        (("3/4/24", "6/20/2024"), ["2024-03-04", "2024-06-20"]),
        (("20-Jun-24", "1-Feb-58"), ["2024-06-20", "1958-02-01"]),
        (("3/4/24", "5/6/24"), "day or month"),
        (("24/06/20", "24/03/04"), "year may come first"),
    ],
)
def test_a_year_of_two_digits_is_read_where_the_table_shows_the_order(texts, expected):
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table_of("date", *texts).dates("date")
    else:
        assert [str(date) for date in table_of("date", *texts).dates("date").values()] == expected


@pytest.mark.parametrize(
    ("texts", "codes"),
    [
        (["LR-5", "LR5", "lr 5", "5", "LI-RADS 5", "LR–5", "LR-4", "M", "LR-M"], [1, 1, 1, 1, 1, 1, 0, 2, 2]),
        (["M", "male", "F", "Female"], [1, 1, 0, 0]),
        (["Y", "present", "absent", "0"], [1, 1, 0, 0]),
    ],
)
def test_other_spellings_of_a_category_a_sex_or_a_sign_are_one_class(texts, codes):
    assert classes(texts).codes.tolist() == codes


@pytest.mark.parametrize(
    ("above", "below", "ids"),
    [
        (",mm,(ng/mL)", "Total,52.5,#DIV/0!\nMean,26.25,", ["a", "b"]),
        ("m,,", "SD,1,2", ["m", "a", "b", "SD"]),
        (",cm,", "", ["", "a", "b"]),
    ],
)
def test_a_row_of_units_or_totals_is_no_patient(tmp_path, above, below, ids):
    (tmp_path / "t.csv").write_text(
        f"id,size_mm,afp\n{above}\na,\uff14\uff10\uff0e\uff15,3\nb,12 mm,4\n{below}", encoding="utf-8"
    )
    table = read_table(tmp_path / "t.csv", ["id"])
    assert table.texts("id") == ids
    assert numbers(table.where([each in ("a", "b") for each in ids]), "size_mm").tolist() == [40.5, 12]


@pytest.mark.parametrize("shown", ["0480100", "480,100", "480.100", "480 100"])
def test_an_identifier_joins_however_a_spreadsheet_shows_the_number(shown):
    assert row_keys(Table.of({"id": shown}, {"id": "48.1"}), ["id"], "") == [("480100",), ("48.1",)]


def test_a_glossary_sheet_is_not_taken_for_the_table(tmp_path):
    glossary = [["Column", "Meaning"], *([name, "What it holds"] for name in ROWS[2])]
    assert read_table(workbook(tmp_path / "t.xlsx", glossary, ROWS), ["id"]).texts("size") == ["1.234", "20"]
