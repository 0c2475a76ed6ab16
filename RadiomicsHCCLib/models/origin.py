"""What a feature table says of how it was made. `features` and `extract` write it; training and prediction check it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.storage import from_json, to_json
from RadiomicsHCCLib.tables import YES_NO, Row, Table
from RadiomicsHCCLib.terms import Agent, Modality

SETTINGS, MODALITY, AGENT = "diagnostics_settings", "diagnostics_modality", "diagnostics_agent"
CHANNELS, SYNTHETIC, FLAGS = "diagnostics_channels", "diagnostics_synthetic", "diagnostics_flags"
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
) -> dict[str, object]:
    return {
        MODALITY: modality,
        AGENT: agent,
        SYNTHETIC: "yes" if synthetic else "no",
        CHANNELS: as_text(tuple(channels)),
        SETTINGS: as_text(settings),
    }


def is_synthetic(row: Row) -> bool:
    return YES_NO.get(row.text(SYNTHETIC).casefold(), False)


def channels_of(row: Row) -> tuple[Channel, ...]:
    return _parsed(row, CHANNELS, tuple[Channel, ...], json.loads) if row.text(CHANNELS) else ()


def read_origin(table: Table) -> Origin:
    """Rows that were measured in different ways cannot train one model."""
    return Origin(
        _the_one(table, SETTINGS, FeatureSettings, json.loads),
        _the_one(table, MODALITY, Modality, str.casefold),
        frozenset(_parsed(row, AGENT, Agent, str.casefold) for row in table.rows if row.text(AGENT)),
        _the_one(table, CHANNELS, tuple[Channel, ...], json.loads) or (),
        any(map(is_synthetic, table.rows)),
    )


def _the_one(table: Table, column: str, kind: Any, parse: Any) -> Any:
    rows = list({row.text(column).casefold(): row for row in table.rows if row.text(column)}.values())
    if len(rows) > 1:
        raise rows[1].error(column, f"line {rows[0].line} differs. One model needs all its rows measured in one way")
    return _parsed(rows[0], column, kind, parse) if rows else None


def _parsed(row: Row, column: str, kind: Any, parse: Any) -> Any:
    try:
        return from_json(kind, parse(row.text(column)), column)
    except (ValueError, InputError) as error:
        raise row.error(column, "that is not as RadiomicsHCC wrote it") from error
