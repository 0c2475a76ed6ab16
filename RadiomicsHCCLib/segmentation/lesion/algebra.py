"""Matrix work in pieces small enough that OpenBLAS keeps it on one thread.

An outline takes hundreds of small products. On a busy computer, waiting for a second thread at each costs more than
ten times the arithmetic, and Slicer bundles nothing with which to limit the threads.
"""

import math

import numpy as np


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    rows = math.gcd(len(left), 5)
    return (np.ascontiguousarray(left).reshape(-1, rows, left.shape[1]) @ right).reshape(len(left), -1)


def inverse(symmetric: np.ndarray) -> np.ndarray:
    """Invert a positive definite matrix by its four blocks."""
    half = len(symmetric) // 2
    first, coupling = np.linalg.inv(symmetric[:half, :half]), symmetric[:half, half:]
    solved = first @ coupling
    second = np.linalg.inv(symmetric[half:, half:] - coupling.T @ solved)
    corner = -solved @ second
    return np.block([[first - corner @ solved.T, corner], [corner.T, second]])
