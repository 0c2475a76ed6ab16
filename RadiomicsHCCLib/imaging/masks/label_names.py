"""The names of labels, which TotalSegmentator and others put in an extension of the NIfTI header."""

import gzip
import html
import re
from pathlib import Path

import SimpleITK as sitk

_LABEL = re.compile(r'<Label\s[^>]*?Key="(\d+)"[^>]*>(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))</Label>')
_LONGEST_HEADER_BYTES = 2**22


def label_names(path: Path, image: sitk.Image) -> dict[int, str]:
    """`image` was read from `path`. Empty unless the file has a label table."""
    if ".nii" not in path.name.lower() or not image.HasMetaDataKey("vox_offset"):
        return {}
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        header = stream.read(min(int(float(image.GetMetaData("vox_offset"))), _LONGEST_HEADER_BYTES))
    found = _LABEL.findall(header.decode(errors="replace"))
    return {int(key): (literal or html.unescape(escaped)).strip() for key, literal, escaped in found}
