"""Which values of a column count as positive and which as negative. Any other value counts as neither."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables.columns import Classes, classes, spelling
from RadiomicsHCCLib.tables.rows import FINDINGS

REST, OTHER = "rest", "other"
_MOST_LISTED = 12
_NO_RESULT = re.compile(
    r".*\b(pending|await(ed|ing)|unknown|unk|missing|tbd|indeterminate|inconclusive|equivocal|uncertain|unclear|unsure"
    r"|lost|(not|non|un)[ _-]?(done|known|stated|available|applicable|assessed|evaluable|diagnostic|biopsied|tested)"
    r"|no[ _](biopsy|pathology|histology|surgery|result|data|follow[ _-]?up))\b.*|n\.?d|未知|不详|待定|未做"
)


@dataclass(frozen=True)
class Dichotomy:
    column: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    takes_rest: bool = False  # the user said that every other value is negative

    @property
    def names(self) -> tuple[str, str]:
        """The name of the negative class, and that of the positive one."""
        is_open = self.takes_rest and len(self.negative) > 1 and self.positive != (OTHER,)
        return OTHER if is_open else " or ".join(self.negative), " or ".join(self.positive)

    def named_side(self, text: str) -> bool | None:
        """True for a positive value and False for a negative one, under any spelling."""
        values = (*self.positive, *self.negative)
        index = Classes(values, np.arange(len(values))).index(text)
        return None if index is None else index < len(self.positive)

    def codes(self, texts: Sequence[str]) -> np.ndarray:
        """1 for a positive value, 0 for a negative one, and -1 for one that is neither or is missing."""
        unnamed = 0 if self.takes_rest else -1
        codes = {text: unnamed if (side := self.named_side(text)) is None else side for text in set(texts) - {""}}
        return np.array([codes.get(text, -1) for text in texts], int)

    def counts(self, texts: Sequence[str]) -> dict[str, dict[str, int]]:
        """How often each value occurs, under `positive`, `negative` and `left_out`."""
        found = classes(texts)
        first = [texts[int(np.argmax(found.codes == code))] for code in range(len(found.names))]
        values = list(zip(found.names, found.counts, self.codes(first), strict=True))
        return {
            side: {name: count for name, count, its in values if its == code}
            for side, code in (("positive", 1), ("negative", 0), ("left_out", -1))
        }


def is_the_opposite(others: Sequence[str]) -> bool:
    """Whether the values that are not positive can be taken as negative: there is one, and it is a real result."""
    return len(others) < 2 and not any(_NO_RESULT.fullmatch(spelling(each)) for each in others)


def counts_sentence(column: str, counts: dict[str, dict[str, int]]) -> str:
    """Write the counts as "pathology: positive is HCC (12); negative is ICC (8); left out is pending (2)."."""
    parts = (f"{side.replace('_', ' ')} is {with_counts(values.items())}" for side, values in counts.items() if values)
    return f"{column}: {'; '.join(parts)}."


def with_counts(values: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} ({count})" for name, count in values)


def listed_values(found: Classes) -> str:
    shown = with_counts(list(zip(found.names, found.counts, strict=True))[:_MOST_LISTED])
    return f"{shown}, …" if len(found.names) > _MOST_LISTED else shown


def split_values(text: str, found: Classes) -> list[str]:
    """Split "A,B" into its values. A value that has a comma of its own stands alone, or in double quotes."""
    if found.index(text) is not None:
        return [text]
    return [each.strip() for each in next(csv.reader(text.splitlines() or [""], skipinitialspace=True)) if each.strip()]


def join_values(values: Iterable[str]) -> str:
    """Join values into the text that `split_values` takes apart."""
    return ",".join('"' + each.replace('"', '""') + '"' if set(each) & set(',"') else each for each in values)


def dichotomy(
    column: str,
    found: Classes,
    positive: str | None,
    negative: str | None,
    source: object,
    elsewhere: Sequence[str] = (),
) -> Dichotomy | None:
    """Settle the two sides from what the user named. None if the column has several classes and none is named.

    `positive` and `negative` are values with commas between them, and `negative` may be "rest". They must be among
    the `found` classes, or the texts `elsewhere`, such as those of excluded rows. `source` begins each message.
    """
    if len(found.names) < 2:
        raise InputError(f"{source}: {column} needs two classes or more, and has {listed_values(found) or 'none'}.")
    has = f"{source}: {column} has the classes {listed_values(found)}."
    if positive is None:
        findings = {FINDINGS.get(spelling(name)): name for name in found.names}
        if len(found.names) == 2 and findings.keys() == {True, False} and negative in (None, REST):
            return Dichotomy(column, (findings[True],), (findings[False],))
        # Beside a yes and a no, "unknown" is no third class to be learnt.
        is_yes_no = {True, False} <= {FINDINGS.get(spelling(name)) for name in found.names if not name[0].isdecimal()}
        if len(found.names) == 2 or is_yes_no or negative not in (None, REST):
            also = ", and which are negative, with --negative" if len(found.names) > 2 else ""
            raise InputError(f"{has} Say which is meant, with --positive{also}.")
        return None
    known = (found, classes(elsewhere))
    positives = _named(positive, known, column, source)
    others = tuple(name for name in found.names if name not in positives)
    takes_rest = negative is not None and spelling(negative) == REST and found.index(negative) is None
    if negative is None and not is_the_opposite(others):
        raise InputError(
            f"{has} Say which of them are negative, with --negative A,B; any other is left out. "
            f"If all but {' and '.join(positives)} are, give --negative {REST}."
        )
    negatives = others if negative is None or takes_rest else _named(negative, known, column, source)
    if both := [name for name in negatives if name in positives]:
        raise InputError(f"{source}: {column} '{both[0]}' is named as both positive and negative.")
    for side, names in (("positive", positives), ("negative", negatives)):
        if not set(names) & set(found.names):
            raise InputError(f"{has} None of them is {side}.")
    return Dichotomy(column, positives, negatives, takes_rest)


def _named(text: str, known: Sequence[Classes], column: str, source: object) -> tuple[str, ...]:
    """Return the named values in the table's spelling and order, so that the order of typing changes nothing."""
    names = set()
    for value in split_values(text, known[0]):
        spelt = [found.names[index] for found in known if (index := found.index(value)) is not None]
        if not spelt:
            raise InputError(f"{source}: no row's {column} is '{value}'. Its classes are {listed_values(known[0])}.")
        names.add(spelt[0])
    return tuple(name for name in dict.fromkeys(name for found in known for name in found.names) if name in names)
