"""The area and volume of a region's marching-cubes mesh, from how often each pattern of eight voxels occurs."""

import itertools
from functools import cache

import numpy as np

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGE_MIDPOINTS = np.array([(a + b) / 2 for a, b in itertools.combinations(_CORNERS, 2) if np.abs(a - b).sum() == 1])
# The triangles of patterns 1 to 127, as a hexadecimal digit for each edge that they touch. Bit k of a pattern is
# corner k. A patch that is not flat can be cut in several ways, which moves the area and the volume;
# these are the cuts whose area and volume equal those that PyRadiomics reports for each single cube.
_TRIANGLES = (
    "021 340 421341 165 650260 340165 426465345 573 573021 574054 157217274 673163 267273023 674164014 674264 892 "
    "891081 340892 489349391 892165 508896586 340892165 965895485345 573892 573891081 574054892 915574954894 "
    "673163892 673963893083 674164014892 674964894 4a8 4a8021 a803a0 821a813a1 4a8165 4a8650260 a803a0165 "
    "265825a853a5 4a8573 4a8573021 805a857a5 215825a857a5 4a8673163 4a8267273023 a80016a067a6 a827a2726 a924a2 "
    "a91a104a0 3a9920390 a913a1 a924a2165 a96650a604a0 3a9920390165 3a9965395 a924a2573 a91a104a0573 a92205a257a5 "
    "a91a157a5 a924a2673163 730670960a904a0 920a907a0016706 a967a6 69b 610b609b0290 34069b 29b42b34bb613b1 9b5195 "
    "b509b0290 40141949b4b5345 4299b5495345 b739b3693563 b739b3293023561 5690599b7974094 9b7297274561 b739b3193 "
    "b739b3293023 19bb741b4014 9b7297274 b628b2 08bb610b1 34838b3b6362320 48bb614b1341 8b5285125 8b5085 8b5485345120 "
    "8b5485345 b738b3283623563 08bb730b3561 b748b4562052 b748b4561 28bb732b3123 08bb730b3 b748b4120 b748b4 "
    "ab64a6698468 610b60ab04a0298 ab63a6698680360 b61ab13a1298 4ab4b5451419498 b50ab04a0298 ab53a5980190 ab53a5298 "
    "7ab843983693563 7ab043298561 7ab805985695 7ab298561 7ab843983193 7ab043298 7ab980190 7ab298 ab64a6462 "
    "610b60ab04a0 620b60ab03a0 b61ab13a1 ab5512a524a2 b50ab04a0 ab53a5120 ab53a5 7ab624643563 7ab043561 7ab562052 "
    "7ab561 7ab243123 7ab043 7ab120 7ab "
)


@cache
def _triangles() -> tuple[np.ndarray, np.ndarray]:
    """The pattern and the three vertices of every triangle. A pattern's negative has the same ones, turned over."""
    patterns, edges = [], []
    for pattern, digits in enumerate(_TRIANGLES.split(), start=1):
        for triangle in np.reshape([int(digit, 16) for digit in digits], (-1, 3)):
            patterns += [pattern, 255 - pattern]
            edges += [triangle, triangle[::-1]]
    return np.array(patterns), _EDGE_MIDPOINTS[np.array(edges)]


def area_and_volume(inside: np.ndarray, spacing_mm: np.ndarray) -> tuple[float, float]:
    patterns: np.ndarray = np.pad(inside, 1).astype(np.uint8)
    patterns = patterns[:, :, :-1] | patterns[:, :, 1:] << 1
    patterns = patterns[:, :-1] | patterns[:, 1:] << 2
    patterns = patterns[:-1] | patterns[1:] << 4
    cubes = np.nonzero((patterns != 0) & (patterns != 255))
    found = patterns[cubes]
    of_triangle, unit_vertices = _triangles()
    counts = np.bincount(found, minlength=256)[of_triangle]
    position_sums = np.column_stack([np.bincount(found, at, minlength=256) for at in cubes])[of_triangle]
    a, b, c = np.moveaxis(unit_vertices * spacing_mm, 1, 0)
    normals = np.cross(b - a, c - a)
    # Each triangle spans a signed tetrahedron with the origin, which is linear in the position of its cube.
    volume = np.sum((counts[:, None] * a + position_sums * spacing_mm) * normals) / 6
    return float(np.sum(counts * np.linalg.norm(normals, axis=1)) / 2), float(volume)
