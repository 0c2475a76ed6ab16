"""Which cases are one person's. Taken for two patients, they could end on both sides of a split."""

from collections.abc import Iterable, Mapping


def joined(patients: Mapping[str, str], same: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return each case's patient, after merging the pairs of cases in `same`. The earlier case's name is kept."""
    result = dict(patients)
    for pair in same:
        if len(both := {result[case] for case in pair}) > 1:
            first = next(name for name in result.values() if name in both)
            result = {case: first if name in both else name for case, name in result.items()}
    return result
