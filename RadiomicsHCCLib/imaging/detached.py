"""The files in which a NRRD or MetaImage header keeps its voxels. They may have any name, and lie anywhere."""

import glob
import re
from pathlib import Path

_NRRD = re.compile(rb"data ?file:\s+(.*)", re.IGNORECASE)
_META = re.compile(rb"\s*ElementDataFile\s*[=:]\s*(.*)")
_FIELDS = {".nhdr": _NRRD, ".nrrd": _NRRD, ".mhd": _META, ".mha": _META}
_NUMBERED = re.compile(r"(.*?)%\d*[di](.*?)(?:\s+-?\d+)*")
_LONGEST_LINE_BYTES = 2**16


def data_files(path: Path) -> list[Path]:
    """Empty for any other file. Of numbered files, all that fit the pattern."""
    names = _stated(path) if path.suffix.lower() in _FIELDS else []
    if len(names) == 1 and (numbered := _NUMBERED.fullmatch(names[0])):
        before, after = (glob.escape(numbered[at]) for at in (1, 2))
        names += sorted(glob.glob(f"{before}*{after}", root_dir=path.parent))  # noqa: PTH207 - it may be absolute
    return [path.parent / name for name in names]


def _stated(path: Path) -> list[str]:
    field = _FIELDS[path.suffix.lower()]
    with path.open("rb") as stream:
        while line := stream.readline(_LONGEST_LINE_BYTES):
            if field is _NRRD and not line.strip(b"\r\n"):
                break  # the header's end
            if found := field.match(line):
                name = found[1].strip()
                if field is _META and name.upper() == b"LOCAL":
                    break
                names = stream.read().splitlines() if name.startswith(b"LIST") else [name]
                return [each.strip().decode(errors="surrogateescape") for each in names if each.strip()]
    return []
