"""The panels, the scene and the worker client of the Slicer modules."""
