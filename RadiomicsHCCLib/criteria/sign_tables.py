"""A user's own table of signs, brought into the columns that `rows` reads.

A question without a column is not taken as answered "no": the user states its answer once, for all rows.
"""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from RadiomicsHCCLib.criteria.answers import QUESTIONS, Status
from RadiomicsHCCLib.criteria.features import Benign, Malignant, Nontargetoid, Targetoid
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Row, Table, key
from RadiomicsHCCLib.tables.columns import NO, YES, cells, spelling
from RadiomicsHCCLib.tables.names import SIZE_CM, usual_name
from RadiomicsHCCLib.tables.rows import FINDINGS, Layout

ADULT, GROWTH = "adult", "threshold_growth"
SIGNS = ("size_mm", "aphe", "washout_seen_in", "enhancing_capsule_seen_in")
USUAL_ANSWERS = {
    "age_years": ADULT,
    "status": Status.UNTREATED.value,
    "categorizable": YES,
    "tumor_in_vein": NO,
    "benign_call": "none",
    "targetoid_features": "none",
    "nontargetoid_lrm_features": "none",
    "prior_exam": "none",
}
"""The answers that `usual` gives to those of these questions that the table has no column for."""

_ANSWERS = {question.column: name for name, question in QUESTIONS.items() if question.in_tables}
_NOT_ANSWERS = ("risk", "exam", GROWTH, "prior_date", "exam_date", "prior_size_mm")
COLUMNS = tuple(dict.fromkeys((*SIGNS, *USUAL_ANSWERS, *_NOT_ANSWERS, *_ANSWERS)))
_MOST_LISTED = 20
_OTHER_NAMES = {
    "aphe": ("nonrim_aphe", "non_rim_aphe", "arterial_hyperenhancement", "arterial_phase_hyperenhancement"),
    "washout_seen_in": ("wash_out", "nonperipheral_washout", "non_peripheral_washout"),
    "enhancing_capsule_seen_in": ("enhancing_capsule",),
    GROWTH: (f"{GROWTH}_input",),
    "tumor_in_vein": ("tumour_in_vein", "tiv"),
    "is_mass": ("mass",),
    "chronic_hbv": ("hbv", "hepatitis_b"),
    "exam": ("modality",),
}
_OTHER_NAMES |= {column: (name, *_OTHER_NAMES.get(column, ())) for column, name in _ANSWERS.items() if name != column}
_ANCILLARY = ("ancillary_malignant", "ancillary_benign")
_SETS = {
    "targetoid_features": Targetoid,
    "nontargetoid_lrm_features": Nontargetoid,
    "ancillary_malignant": Malignant,
    "ancillary_benign": Benign,
}
# A feature may have a column of its own, with yes or no.
_FEATURES = {
    each.value: (name, each) for name, kind in _SETS.items() for each in kind if each is not Nontargetoid.OTHER
}
_OTHER_NAMES |= {value: (key(each.label),) for value, (_, each) in _FEATURES.items()}
# Each of these is read only where the table lacks the fuller column.
_STANDS_IN = {GROWTH: "prior_exam", "cirrhosis": "risk", "chronic_hbv": "risk"}
_STANDS_IN |= {value: name for value, (name, _) in _FEATURES.items()}
HEADERS = (*COLUMNS, SIZE_CM, *(name for names in _OTHER_NAMES.values() for name in names))


@dataclass(frozen=True)
class SignTable:
    table: Table  # the user's rows, under our names
    notices: list[str]


def sign_table(table: Table, columns: Mapping[str, str], values: Mapping[str, str], usual: bool) -> SignTable:
    """Find the column of each question.

    `columns` maps a question to the user's header (empty to read none), and `values` to its answer for all rows.
    """
    values, named = _by_our_names(values), _by_our_names(columns)
    sources = {name: header for name in (*COLUMNS, *_FEATURES) if (header := _header_of(table, name))}
    sources = {
        name: header
        for name, header in sources.items()
        if name not in named and header not in map(table.column, named.values()) and _STANDS_IN.get(name) not in sources
    }
    sources |= {name: table.require(header) for name, header in named.items() if header}
    if both := sorted(values.keys() & sources.keys()):
        raise InputError(f"{table.path} has {both[0]} in the column {sources[both[0]]}, so it cannot also be stated.")
    texts = {name: cells(table, header) for name, header in sources.items()}
    texts |= {name: [value] * len(table.rows) for name, value in values.items()}
    if "size_mm" in sources and usual_name(sources["size_mm"]) == SIZE_CM:
        texts["size_mm"] = [
            "" if (cm := row.number(sources["size_mm"])) is None else f"{10 * cm:.2f}" for row in table.rows
        ]
    unread = [name for name in map(str.strip, table.header) if name and name not in sources.values()]
    answered = _answered(texts)
    _refuse_misspelt(table, unread, [name for name in COLUMNS if name not in answered])
    # The ancillary features are optional, but those of one side alone could move a category that both would leave.
    asked = USUAL_ANSWERS | (dict.fromkeys(_ANCILLARY, "none") if answered & set(_ANCILLARY) else {})
    lacking = {name: answer for name, answer in asked.items() if name not in answered}
    stated = " ".join(f"{name}={answer}" for name, answer in lacking.items())
    _require(table, texts, "" if usual else stated)
    texts |= {name: [answer] * len(table.rows) for name, answer in lacking.items()}
    notices = []
    if lacking:
        notices.append(f"Taken for all rows: {stated}.")
    if not answered & set(_ANCILLARY):
        notices.append("The table has no ancillary features, so none was applied.")
    if unread and notices:
        more = f" and {len(unread) - _MOST_LISTED} more" if len(unread) > _MOST_LISTED else ""
        notices.append(f"Columns that were not read: {', '.join(unread[:_MOST_LISTED])}{more}.")
    return SignTable(_with_sets_filled(_rebuilt(table, texts)), notices)


def _by_our_names(given: Mapping[str, str]) -> dict[str, str]:
    ours = {other: name for name, others in _OTHER_NAMES.items() for other in others}
    ours |= {name: name for name in (*COLUMNS, *_FEATURES)}
    if unknown := [name for name in given if usual_name(name) not in ours]:
        raise InputError(f"There is no question '{unknown[0]}'. The questions are {', '.join(COLUMNS)}.")
    return {ours[usual_name(name)]: text for name, text in given.items()}


def _header_of(table: Table, name: str) -> str | None:
    names = (name, SIZE_CM) if name == "size_mm" else (name, *_OTHER_NAMES.get(name, ()))
    if name == GROWTH and table.column("lirads_reason"):  # in a table that was scored before, it is a result
        names = names[1:]
    return next(filter(None, map(table.column, names)), None)


def _answered(texts: Mapping[str, list[str]]) -> set[str]:
    """Return the questions that these columns answer. A column for one LR-M feature leaves the others open."""
    answered = {*texts, *(_STANDS_IN[name] for name in texts if name in _STANDS_IN)}
    answered -= {"targetoid_features", "nontargetoid_lrm_features"} - texts.keys()
    return answered | {name for name, whole in _STANDS_IN.items() if whole in texts}


def _refuse_misspelt(table: Table, unread: list[str], absent: list[str]) -> None:
    for header in unread:
        if key(header) not in HEADERS and (close := difflib.get_close_matches(key(header), absent, 1, 0.88)):
            raise InputError(
                f'{table.path} has no column {close[0]}. If {header} is that, give --column "{close[0]}={header}"; '
                "if not, rename it."
            )


def _require(table: Table, texts: Mapping[str, list[str]], unstated: str) -> None:
    """Refuse a table that lacks what scoring needs, with one message that lists all of it."""
    parts = []
    if signs := [name for name in SIGNS if name not in texts]:
        plural = "s" if len(signs) > 1 else ""
        parts.append(f"It lacks the column{plural} {', '.join(signs)}; name yours: --column {signs[0]}=HEADER.")
    if "risk" not in texts and "cirrhosis" not in texts:
        parts.append("It does not say who is at risk; add a column risk or cirrhosis, or give --value risk=cirrhosis.")
    elif "risk" not in texts and "chronic_hbv" not in texts and False in map(_finding, texts["cirrhosis"]):
        parts.append("Without cirrhosis, hepatitis B decides; add a column hbv, or give --value hbv=no.")
    if unstated:
        parts.append(
            f"It leaves questions open; answer them for all rows with --value. --usual stands for: {unstated}."
        )
    if parts:
        raise InputError(" ".join((f"{table.path} cannot be scored yet.", *parts)))


def _finding(text: str) -> bool | None:
    return FINDINGS.get(spelling(text))


def _rebuilt(table: Table, texts: Mapping[str, list[str]]) -> Table:
    rows = [list(each) for each in zip(*texts.values(), strict=True)]
    layout = Layout(table.path, list(texts), rows)
    layout.decimal_marks = table.layout.decimal_marks
    return Table(layout, list(texts), [Row(layout, row.line, each) for row, each in zip(table.rows, rows, strict=True)])


def _with_sets_filled(table: Table) -> Table:
    """Add each feature that has a column of its own to its set."""
    texts = {name: table.texts(name) for name in table.header}
    for name in _SETS:
        texts[name] = [";".join(_members(row, name)) for row in table.rows]
    return _rebuilt(table, texts)


def _members(row: Row, name: str) -> Iterator[str]:
    if (listed := row.text(name)) and _finding(listed) is not False and key(listed) != "none":
        yield listed
    for value, (of_set, _) in _FEATURES.items():
        if of_set == name and row.text(value):
            if _finding(row.text(value)) is None:
                raise row.error(value, "yes or no is needed")
            if _finding(row.text(value)):
                yield value
