"""The text headers of NRRD and MetaImage files, for what ITK's readers do not tell about them."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path

_NRRD_SUFFIXES, _METAIMAGE_SUFFIXES = (".nrrd", ".nhdr"), (".mha", ".mhd")
_NRRD_FIELD, _METAIMAGE_FIELD = re.compile(r"(.*?):\s(.*)"), re.compile(r"(.*?)[=:](.*)")
_NUMBERED = re.compile(r"(.*?)%\d*[di](.*?)(?:\s+-?\d+)*")
_LONGEST_LINE_BYTES = 2**20


@dataclass(frozen=True)
class TextHeader:
    fields: dict[str, str]  # NRRD's keys are in lower case and without spaces, since it allows several spellings
    data_file: str  # as written; empty if the voxels follow the header
    size_bytes: int


def read_text_header(path: Path) -> TextHeader:
    """Read the header of a NRRD or MetaImage file, which is told by its suffix."""
    is_nrrd = path.suffix.lower() in _NRRD_SUFFIXES
    pattern, data_key = (_NRRD_FIELD, "datafile") if is_nrrd else (_METAIMAGE_FIELD, "ElementDataFile")
    fields = {}
    with path.open("rb") as stream:
        while line := stream.readline(_LONGEST_LINE_BYTES):
            if found := pattern.match(line.decode(errors="surrogateescape")):
                fields[found[1].lower().replace(" ", "") if is_nrrd else found[1].strip()] = found[2].strip()
            # A NRRD header ends at an empty line or a list of files, and a MetaImage header at its data file.
            if (not line.strip() or fields.get(data_key, "").startswith("LIST")) if is_nrrd else data_key in fields:
                break
        data_file = fields.get(data_key, "")
        return TextHeader(fields, "" if data_file.upper() == "LOCAL" and not is_nrrd else data_file, stream.tell())


def data_files(path: Path) -> list[Path]:
    """The other files in which a header keeps its voxels, if any. Of numbered files, all that fit the pattern."""
    if path.suffix.lower() not in _NRRD_SUFFIXES + _METAIMAGE_SUFFIXES:
        return []
    header = read_text_header(path)
    names = [header.data_file]
    if header.data_file.startswith("LIST"):
        names = [
            line.strip().decode(errors="surrogateescape")
            for line in path.read_bytes()[header.size_bytes :].splitlines()
        ]
    elif numbered := _NUMBERED.fullmatch(header.data_file):
        before, after = (glob.escape(numbered[at]) for at in (1, 2))
        names += sorted(glob.glob(f"{before}*{after}", root_dir=path.parent))  # noqa: PTH207 - it may be absolute
    return [path.parent / name for name in names if name]
