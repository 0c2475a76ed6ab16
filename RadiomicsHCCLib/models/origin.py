"""What a feature table says of how it was made. `features` and `extract` write it; training and prediction check it."""

import json
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.features.parameter_files import interpreted
from RadiomicsHCCLib.imaging.scanner import Scanner
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.storage import from_json, to_json
from RadiomicsHCCLib.tables import YES_NO, Row, Table
from RadiomicsHCCLib.terms import Agent, Modality, OutlineMethod

SETTINGS, MODALITY, AGENT = "diagnostics_settings", "diagnostics_modality", "diagnostics_agent"
CHANNELS, SYNTHETIC, FLAGS = "diagnostics_channels", "diagnostics_synthetic", "diagnostics_flags"
OUTLINE, TREATED = "diagnostics_outline", "diagnostics_treated"
SCANNER = {
    "vendor": ("diagnostics_vendor", "Vendor"),
    "model": ("diagnostics_scanner_model", "Scanner"),
    "field_strength_t": ("diagnostics_field_strength_t", "Field strength"),
    "kernel": ("diagnostics_kernel", "Kernel"),
    "slice_thickness_mm": ("diagnostics_slice_thickness_mm", "Slice thickness"),
}
"""The column and the title of each field of a `Scanner`."""
REFUSED = "Refused: "


@dataclass(frozen=True)
class Origin:
    extraction: FeatureSettings | None = None
    modality: Modality | None = None
    agents: frozenset[Agent] = frozenset()
    channels: tuple[Channel, ...] = ()
    synthetic: bool = False


def as_text(record: object) -> str:
    return json.dumps(to_json(record), sort_keys=True)


def origin_columns(
    settings: FeatureSettings,
    modality: Modality | None,
    agent: Agent | None,
    channels: Sequence[Channel],
    synthetic: bool,
    outline: OutlineMethod | None = None,
) -> dict[str, object]:
    """Return the columns that record how a row was measured. `outline` is None if it is unknown or no lesion's."""
    return {
        MODALITY: modality,
        AGENT: agent,
        SYNTHETIC: "yes" if synthetic else "no",
        OUTLINE: outline,
        CHANNELS: as_text(tuple(channels)),
        SETTINGS: as_text(settings),
    }


def scanner_values(scanners: Sequence[Scanner]) -> dict[str, object]:
    """Return the columns that record the scanner of a row's images. Values that differ between them are listed."""
    if set(scanners) <= {Scanner()}:
        return {}
    columns: dict[str, object] = {}
    for name, (column, _) in SCANNER.items():
        values = filter(None, (getattr(scanner, name) for scanner in scanners))
        texts = dict.fromkeys(value if isinstance(value, str) else f"{value:g}" for value in values)
        columns[column] = " and ".join(texts)
    return columns


def is_synthetic(row: Row) -> bool:
    return YES_NO.get(row.text(SYNTHETIC).casefold(), False)


def is_treated(row: Row) -> bool | None:
    """Whether the row's lesion had been treated; None if the table does not say."""
    return YES_NO.get(row.text(TREATED).casefold())


def channels_of(row: Row) -> tuple[Channel, ...]:
    return _parsed(row, CHANNELS, tuple[Channel, ...], json.loads) or ()


def settings_of(row: Row) -> FeatureSettings | None:
    return _parsed(row, SETTINGS, FeatureSettings, json.loads)


def outline_of(row: Row) -> OutlineMethod | None:
    return _parsed(row, OUTLINE, OutlineMethod, str.casefold)


def measure_alike(first: FeatureSettings, second: FeatureSettings) -> bool:
    """Whether a feature has the same value under both settings. Their names and lists of features may differ."""
    first, second = (replace(interpreted(each), name="", selections=()) for each in (first, second))
    return first == second


def read_origin(table: Table) -> Origin:
    """Return how the table was measured. Refuse a table whose rows were measured in different ways."""
    return Origin(
        _the_one(table, SETTINGS, settings_of, measure_alike),
        _the_one(table, MODALITY, lambda row: _parsed(row, MODALITY, Modality, str.casefold)),
        frozenset(_parsed(row, AGENT, Agent, str.casefold) for row in table.rows if row.text(AGENT)),
        _the_one(table, CHANNELS, channels_of) or (),
        any(map(is_synthetic, table.rows)),
    )


def count_outlines(rows: Sequence[Row]) -> dict[OutlineMethod, int]:
    return dict(sorted(Counter(filter(None, map(outline_of, rows))).items()))


def _the_one(
    table: Table, column: str, value_of: Callable[[Row], Any], alike: Callable[[Any, Any], bool] = operator.eq
) -> Any:
    rows = [row for row in table.rows if row.text(column)]
    for row in rows:
        if not alike(value_of(row), value_of(rows[0])):
            raise row.error(column, f"line {rows[0].line} differs. One model needs all its rows measured in one way")
    return value_of(rows[0]) if rows else None


def _parsed(row: Row, column: str, kind: Any, parse: Callable[[str], Any]) -> Any:
    """Return the cell's value as a `kind`, or None where the cell is empty."""
    try:
        return _value(row.text(column), column, kind, parse) if row.text(column) else None
    except (ValueError, InputError) as error:
        raise row.error(column, "that is not as this release of RadiomicsHCC writes it") from error


@lru_cache(maxsize=64)  # every row repeats the settings
def _value(text: str, column: str, kind: Any, parse: Callable[[str], Any]) -> Any:
    return from_json(kind, parse(text), column)
