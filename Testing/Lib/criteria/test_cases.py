"""The 68 cases are model-labelled from the ACR Core; their `confirmed_by` column names the cross-checks."""

import csv
from pathlib import Path

import pytest

from RadiomicsHCCLib.criteria.assessment import assess, result_columns
from RadiomicsHCCLib.criteria.rows import findings_from_table
from RadiomicsHCCLib.tables import read_table

CASES = Path(__file__).with_name("lirads_cases.csv")
TABLE = read_table(CASES, ["case_id"])
ROWS = TABLE.rows
EXPECTED_COLUMNS = {
    "lirads_category": "expected_category",
    "lirads_etiology": "expected_etiology",
    "washout_counts": "expected_washout_counts",
    "threshold_growth": "expected_threshold_growth",
    "optn_class": "expected_optn_class_2018",
}


def test_every_case_is_read():
    assert len(ROWS) == len(list(csv.DictReader(CASES.read_text().splitlines()))) == 68


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.text("case_id"))
def test_case_gives_the_expected_columns(row):
    columns = result_columns(assess(findings_from_table(TABLE)[ROWS.index(row)]))
    assert {name: columns[name] for name in EXPECTED_COLUMNS} == {
        name: row.text(expected) for name, expected in EXPECTED_COLUMNS.items()
    }
    assert columns["lirads_reason"]
    assert columns["easl_reason"]
