"""The logic of RadiomicsHCC. It imports neither Slicer nor Qt."""

__version__ = "0.3.0"
