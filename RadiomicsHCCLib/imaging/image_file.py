"""An image that stays on disk, so that work on a lesion costs the same whatever the size of the scan."""

import math
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.checks import unreadable_voxels
from RadiomicsHCCLib.imaging.geometry import Box, Grid, box_limits, cut
from RadiomicsHCCLib.imaging.text_headers import read_text_header

_READING_WHOLE = threading.Lock()


class ImageFile(sitk.ImageFileReader):
    """The header of a checked NRRD file. `Grid.of`, `Grid.sample`, `cut` and `crop` take it as they take an image.

    `whole` gives all of the image. A compressed file, as release 0.2.0 wrote them, cannot be read in parts.
    """

    def __init__(self, path: Path, whole: Callable[[], sitk.Image]) -> None:
        super().__init__()
        self.SetImageIO("NrrdImageIO")
        self.SetFileName(str(path))
        self.ReadImageInformation()
        header = read_text_header(path)
        self._path, self._whole, self._start = path, whole, header.size_bytes
        self._kind = sitk.GetArrayFromImage(sitk.Image([1, 1], self.GetPixelID())).dtype
        self.is_plain = (
            header.fields["encoding"] == "raw"
            and header.fields.get("endian", sys.byteorder) == sys.byteorder
            and path.stat().st_size == self._start + math.prod(self.GetSize()) * self._kind.itemsize
            and not header.fields.keys() & {"datafile", "lineskip", "byteskip"}
        )
        """Whether the rest of the file is the voxels, as they lie in memory."""

    def read_box(self, box: Box) -> sitk.Image:
        """Read the voxels in a box that lies within the image."""
        if not self.is_plain:
            with _READING_WHOLE:  # Otherwise each thread would unpack a copy of its own.
                return cut(self._whole(), box)
        grid, kind = Grid.of(self), self._kind
        (first, top, _), (last, bottom, _) = box_limits(box)
        voxels, rows = np.empty(grid.part(box).shape, kind), np.empty((bottom - top, grid.size[0]), kind)
        with self._path.open("rb") as stream:
            for level in range(first, last):
                stream.seek(self._start + int(level * grid.size[1] + top) * rows[0].nbytes)
                if stream.readinto(rows.data) < rows.nbytes:
                    raise unreadable_voxels(str(self._path))
                voxels[level - first] = rows[:, box[2]]
        return grid.part(box).image(voxels)
