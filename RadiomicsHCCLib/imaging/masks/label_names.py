"""The names of labels, which TotalSegmentator and others put in an extension of the NIfTI header."""

import gzip
import html
import re
from pathlib import Path

import SimpleITK as sitk

_LABEL = re.compile(r'<Label\s[^>]*?Key="(\d+)"[^>]*>(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))</Label>')
_LONGEST_HEADER_BYTES = 2**22


def label_names(path: Path, image: sitk.Image) -> dict[int, str]:
    """The names in a NIfTI file's label table, by label, if it has one. `image` was read from `path`."""
    if ".nii" not in path.name.lower() or not image.HasMetaDataKey("vox_offset"):
        return {}
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        header = stream.read(min(int(float(image.GetMetaData("vox_offset"))), _LONGEST_HEADER_BYTES))
    found = _LABEL.findall(header.decode("latin-1"))
    return {
        int(key): (decoded(literal.encode("latin-1")) or html.unescape(decoded(escaped.encode("latin-1")))).strip()
        for key, literal, escaped in found
    }


def decoded(name: bytes) -> str:
    """A segment's name as text. Slicer wrote Latin-1 until 2020, and UTF-8 since."""
    import chardet  # Few masks need it, and every command loads this file.

    return name.decode(chardet.detect(name, include_encodings=("utf-8", "cp1252"))["encoding"] or "utf-8", "replace")
