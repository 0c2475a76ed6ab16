"""Atomic writes, and dataclasses as versioned JSON files."""

from RadiomicsHCCLib.storage.atomic import move, replacing, write_text
from RadiomicsHCCLib.storage.records import (
    DamagedRecordError,
    digest,
    from_json,
    read_json,
    read_record,
    to_json,
    write_record,
)

__all__ = [
    "DamagedRecordError",
    "digest",
    "from_json",
    "move",
    "read_json",
    "read_record",
    "replacing",
    "to_json",
    "write_record",
    "write_text",
]
