"""A folder of results. Written again, it keeps nothing of the earlier run, and nothing else in it is touched."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_json, replacing, write_text
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting

METRICS = "metrics.json"
_OWN_FILES = (METRICS, "model.json", "report.html", "predictions.csv", "external_predictions.csv")
_OWN_FOLDERS = {"tables": "*.csv", "figures": "*.svg", "models": "*.json", "predictions": "*.csv"}
_UNFINISHED = ".unfinished"


def require_usable(folder: Path, inputs: Iterable[object]) -> None:
    """Refuse a folder that cannot take the results. Call it before the long work, so that none of that is lost."""
    written = [folder / name for name in _OWN_FILES]
    written += [path for name, kind in _OWN_FOLDERS.items() for path in (folder / name).glob(kind)]
    refuse_overwriting([folder, *written], inputs)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the results need a folder.")
    if not (folder / _UNFINISHED).exists() and (foreign := _foreign_files(folder)):
        raise InputError(f"{foreign[0]} is not from an earlier run, and could be overwritten. Choose another folder.")
    with replacing(folder / _UNFINISHED):
        pass


def clear(folder: Path) -> None:
    for name in _earlier_files(folder):
        (folder / name).unlink(missing_ok=True)


def finish(folder: Path, record: Mapping[str, object], files: Iterable[str]) -> None:
    """Write the metrics and the list of files. They come last, so a folder that has them is whole."""
    write_text(
        folder / METRICS, json.dumps({**record, "files": [METRICS, *files]}, indent=1, ensure_ascii=False) + "\n"
    )
    (folder / _UNFINISHED).unlink(missing_ok=True)


def _foreign_files(folder: Path) -> list[Path]:
    """The files that a run could overwrite and no earlier run wrote. What users add to its subfolders is allowed."""
    earlier = _earlier_files(folder)
    named = [folder / name for name in _OWN_FILES if name not in earlier]
    alike = [] if earlier else [path for name, kind in _OWN_FOLDERS.items() for path in (folder / name).glob(kind)]
    return [*filter(Path.exists, named), *alike]


def _earlier_files(folder: Path) -> list[str]:
    with suppress(InputError, KeyError, TypeError, AttributeError):
        listed = read_json(folder / METRICS)["files"]
        return [
            name
            for name in listed
            if name in _OWN_FILES or (len(parts := Path(name).parts) == 2 and parts[0] in _OWN_FOLDERS)
        ]
    return []
