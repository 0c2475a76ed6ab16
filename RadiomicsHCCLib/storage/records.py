"""Dataclasses as versioned JSON files."""

import dataclasses
import datetime
import hashlib
import json
import types
import typing
from collections.abc import Callable
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage.atomic import write_text

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]
"""Takes a record's JSON in one format version, and returns it in the next."""


class DamagedRecordError(InputError):
    """A file is there, but does not hold the record that it should."""


def write_record(path: Path, record: Any, format_version: int) -> None:
    content = {"format_version": format_version, **to_json(record)}
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_record(path: Path, kind: type[T], format_version: int, *migrations: Migration) -> T:
    """Read what `write_record` wrote. A file from an earlier release is migrated, and one from a later is refused."""
    content = read_json(path)
    found = content.pop("format_version", None) if isinstance(content, dict) else None
    if not isinstance(found, int):
        raise DamagedRecordError(f"{path} is not a RadiomicsHCC file: it has no format_version.")
    if found > format_version:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {format_version}. Update RadiomicsHCC."
        )
    try:
        for migrate in migrations[max(found - 1, 0) :]:  # The first is from format version 1, and so on.
            content = migrate(content)
        return from_json(kind, content)
    except (KeyError, TypeError, AttributeError) as error:
        raise DamagedRecordError(f"{path} is damaged: it is not laid out as format version {found} is.") from error
    except InputError as error:
        raise DamagedRecordError(f"{path} is damaged: {error}") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}.") from error
    except ValueError as error:
        raise DamagedRecordError(f"{path} is not valid JSON: {error}.") from error


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(to_json(value)).encode()).hexdigest()


def to_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {to_json(key): to_json(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(map(to_json, value))
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value) if isinstance(value, Path) else value


_field_types = cache(typing.get_type_hints)


def from_json(kind: Any, value: Any, name: str = "the file") -> Any:
    """Build a value of the annotated type `kind`. Slicer bundles no library that does this."""
    if kind is Any or (type(value) is kind and kind in (str, int, float, bool)):
        return value
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        is_absent = value is None and types.NoneType in arguments
        return None if is_absent else from_json(_member(arguments, value, name), value, name)
    if origin is dict:
        items = _expect(dict, value, name).items()
        return {from_json(arguments[0], key, name): from_json(arguments[1], item, name) for key, item in items}
    if origin is tuple and Ellipsis not in arguments:
        if len(_expect(list, value, name)) != len(arguments):
            raise InputError(f"{name} needs {len(arguments)} values.")
        return tuple(from_json(argument, item, name) for argument, item in zip(arguments, value, strict=True))
    if origin in (tuple, frozenset, list):
        return origin(from_json(arguments[0], item, name) for item in _expect(list, value, name))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _dataclass_from_json(kind, _expect(dict, value, name), name)
    if kind is float:
        return float(value) if type(value) is int else _expect(float, value, name)
    if kind in (str, int, bool):
        return _expect(kind, value, name)
    try:
        return getattr(kind, "fromisoformat", kind)(value)
    except (TypeError, ValueError) as error:
        choices = f" Choose from {', '.join(item.value for item in kind)}." if issubclass(kind, Enum) else ""
        raise InputError(f"{name} cannot be {value!r}.{choices}") from error


def _member(union: tuple[Any, ...], value: Any, name: str) -> Any:
    """Return the member of a union that `value` is. Dataclasses in a union are told apart by their `kind`."""
    if types.NoneType in union:
        return union[0]
    for member in union:
        if _expect(dict, value, name).get("kind") == member.kind:
            return member
    raise InputError(f"{name} cannot be of the kind {value.get('kind')!r:.60}.")


def _dataclass_from_json(kind: Any, value: dict[str, Any], name: str) -> Any:
    fields = _field_types(kind)
    if unknown := sorted(value.keys() - fields.keys()):
        raise InputError(f"{name} has no field {unknown[0]!r}. Its fields are {', '.join(fields)}.")
    for field in dataclasses.fields(kind):
        if field.name not in value and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{name} lacks {field.name!r}.")
    return kind(**{key: from_json(fields[key], item, key) for key, item in value.items()})


def _expect(kind: type[T], value: Any, name: str) -> T:
    if type(value) is not kind:
        raise InputError(f"{name} cannot be {value!r:.60}: a {kind.__name__} is needed.")
    return value
