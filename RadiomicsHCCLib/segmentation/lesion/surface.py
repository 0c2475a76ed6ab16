"""A closed surface as a radius in every direction, and its inference from uncertain evidence along rays.

The log of the radius is a sum of spherical harmonics with a Gaussian prior, so it is smooth where the image says
nothing and lobulated where the image insists. Radii are in units of half the caliper.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage, special

from RadiomicsHCCLib.segmentation.lesion.algebra import inverse, product

_RAY_COUNT = 400
RADII = np.arange(0.02, 2.1, 0.03)
"""Where each ray is sampled."""

_MAX_DEGREE = 9
_TYPICAL_RADIUS = 0.84
"""A lesion's mean radius is less than half its longest diameter."""
_SPREAD = (0.10, 0.09, 0.12)
"""The prior standard deviation of the log radius that is due to size, to being off centre, and to elongation."""
_LOBULATION = 0.055
"""The same for degree 3. Each higher degree, a finer lobulation, has less."""
_SWEEPS = 10
_DAMPING = 0.4


def _spiral(count: int) -> np.ndarray:
    """Unit vectors that cover the sphere evenly."""
    z = 1 - (2 * np.arange(count) + 1) / count
    around = np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(around), np.sqrt(1 - z * z) * np.sin(around), z])


DIRECTIONS = _spiral(_RAY_COUNT)


@dataclass(frozen=True)
class Surface:
    weights: np.ndarray
    """Of the scaled harmonics."""
    belief: np.ndarray
    """For each ray, the probability that the surface crosses it at each of `RADII`."""

    def radius(self, offsets: np.ndarray) -> np.ndarray:
        """The radius in the direction of each offset from the centre; x, y and z are along the first axis."""
        table = _TYPICAL_RADIUS * np.exp(_table_basis() @ self.weights)
        x, y, z = offsets
        row = np.arctan2(np.hypot(x, y), z) / math.pi * (table.shape[0] - 1)
        column = (np.arctan2(y, x) / (2 * math.pi) + 0.5) * (table.shape[1] - 1)
        return ndimage.map_coordinates(table, [row, column], order=1, mode="nearest")


def fit_surface(evidence: np.ndarray, anchors: np.ndarray, anchor_error: float) -> Surface:
    """The posterior mean surface, by expectation propagation.

    `evidence` is a log likelihood for each ray and radius, and `anchors` are points that the surface passes near.
    Each ray weighs its whole profile against what all the others expect of it, so that one strong edge in the wrong
    place, such as a vessel's, does not capture the surface as it would a snake.
    """
    basis, log_radii = _ray_basis(), np.log(RADII / _TYPICAL_RADIUS)
    reach = np.linalg.norm(anchors, axis=1)
    anchored = _basis(anchors / reach[:, None]) / anchor_error
    prior_precision = np.eye(basis.shape[1]) + anchored.T @ anchored
    prior_pull = anchored.T @ np.log(reach / _TYPICAL_RADIUS) / anchor_error
    precision, pull = np.zeros((2, _RAY_COUNT))
    for _ in range(_SWEEPS):
        covariance = inverse(prior_precision + product(basis.T * precision, basis))
        weights = covariance @ (prior_pull + basis.T @ pull)
        variance = np.sum(product(basis, covariance) * basis, axis=1)
        others_precision = 1 / variance - precision
        others_mean = (basis @ weights / variance - pull) / others_precision
        # The floor keeps the expectation wider than the step between samples.
        others_precision = 1 / (1 / others_precision + 0.03**2)
        expected = -0.5 * others_precision[:, None] * (log_radii - others_mean[:, None]) ** 2 - log_radii
        belief = special.softmax(evidence + expected, axis=1)
        mean = belief @ log_radii
        gained = np.maximum(1 / (belief @ log_radii**2 - mean**2 + 1e-4) - others_precision, 0)
        precision += _DAMPING * (gained - precision)
        pull += _DAMPING * (mean * (gained + others_precision) - others_mean * others_precision - pull)
    return Surface(weights, belief)


def _basis(directions: np.ndarray) -> np.ndarray:
    """Real spherical harmonics along a new last axis, scaled so that their weights have a standard normal prior."""
    around, height = np.arctan2(directions[..., 1], directions[..., 0]), np.clip(directions[..., 2], -1, 1)
    columns = []
    for degree in range(_MAX_DEGREE + 1):
        spread = _SPREAD[degree] if degree < len(_SPREAD) else _LOBULATION * (3 / degree) ** 1.2
        columns.append(spread * special.lpmv(0, degree, height))
        for order in range(1, degree + 1):
            scale = spread * math.sqrt(2 * math.factorial(degree - order) / math.factorial(degree + order))
            legendre = scale * special.lpmv(order, degree, height)
            columns += [legendre * np.cos(order * around), legendre * np.sin(order * around)]
    return np.stack(columns, axis=-1)


@cache
def _ray_basis() -> np.ndarray:
    return _basis(DIRECTIONS)


@cache
def _table_basis() -> np.ndarray:
    """The basis on a grid of latitude and longitude, from which the radius in any direction is interpolated."""
    down, around = np.meshgrid(np.linspace(0, math.pi, 49), np.linspace(-math.pi, math.pi, 97), indexing="ij")
    return _basis(np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], axis=-1))
