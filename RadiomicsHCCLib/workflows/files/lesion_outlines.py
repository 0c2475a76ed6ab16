"""A lesion's outline from the part of its image that can matter, so that the rest is never read."""

import math
from collections.abc import Sequence

import numpy as np

from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, box_limits, cut
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.segmentation.lesion import lesion_patch
from RadiomicsHCCLib.terms import Point

_REACH = 1.5  # in lengths of the caliper from its middle, which is beyond all that `lesion_patch` looks at


def outline_nearby(
    image: AnyImage, start: Point, end: Point, edge_points: Sequence[Point] = (), name: str = "the image"
) -> Patch:
    """Return the outline of `lesion_patch` on the whole image's grid. `name` names the image in errors."""
    for point in (start, end, *edge_points):
        require_inside(image, point, name)
    grid = Grid.of(image)
    reach_mm = _REACH * math.dist(start, end) + 3 * max(grid.spacing)
    box = grid.box_around(np.array([np.add(start, end) / 2, *edge_points]), reach_mm)
    patch = lesion_patch(cut(image, box), start, end, edge_points)
    return Patch.trimmed(grid, box_limits(box)[0] + patch.start, patch.voxels)
