from datetime import date

import pytest

from RadiomicsHCCLib.criteria.answers import Answer
from RadiomicsHCCLib.criteria.growth import DatedSize, assess_growth, six_months_after
from RadiomicsHCCLib.criteria.size import rounded_size


def mass(day, size_mm, is_mass=Answer.YES):
    return DatedSize(date.fromisoformat(day), size_mm, is_mass=is_mass)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2023-08-31", "2024-02-29"),
        ("2024-08-31", "2025-02-28"),
        ("2024-06-30", "2024-12-30"),
        ("2024-07-01", "2025-01-01"),
    ],
)
def test_six_calendar_months(start, end):
    assert six_months_after(date.fromisoformat(start)) == date.fromisoformat(end)


def test_every_eligible_prior_is_tested():
    growth = assess_growth(mass("2024-06-01", 15), [mass("2024-04-01", 13), mass("2024-01-01", 10)])
    assert growth.threshold
    assert growth.latest.before.size_mm == 13


def test_threshold_growth_stays_and_gives_the_date_it_was_last_met():
    growth = assess_growth(mass("2026-01-01", 14, Answer.UNSURE), [mass("2024-01-01", 10), mass("2024-03-01", 15)])
    assert growth.threshold
    assert "met on 2024-03-01" in growth.reason


def test_later_and_same_day_exams_are_no_priors():
    assert not assess_growth(mass("2024-01-01", 15), [mass("2024-01-01", 10), mass("2024-03-01", 10)]).threshold


def test_growth_waits_for_the_reader_to_call_it_a_mass():
    assert assess_growth(mass("2024-03-01", 15, None), [mass("2024-01-01", 10, None)]).threshold is None


def test_growth_just_short_of_the_threshold_never_reads_as_50_percent():
    growth = assess_growth(mass("2024-03-01", 300.1), [mass("2024-01-01", 200.1)])
    assert not growth.threshold
    assert "+49.9%" in growth.reason


def test_sizes_round_half_up_in_decimal():
    assert [rounded_size(size) for size in (9.94, 9.95, 19.95, 10.25)] == [9.9, 10.0, 20.0, 10.3]
