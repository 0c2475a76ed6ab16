"""The feature families. To add one, write a file that declares a `Family`, and list it here.

Slicer's own process imports these files, so they may import numba, or `kernels`, only inside a function.
"""

from RadiomicsHCCLib.features.families import autoregressive, gradient, haar, intensity, shape, shape_2d, texture

FAMILIES = {
    family.name: family
    for family in (
        shape.SHAPE,
        shape_2d.SHAPE_2D,
        intensity.FIRST_ORDER,
        *texture.MATRIX_FAMILIES,
        intensity.HISTOGRAM,
        gradient.GRADIENT,
        autoregressive.AUTOREGRESSIVE,
        haar.HAAR,
    )
}
