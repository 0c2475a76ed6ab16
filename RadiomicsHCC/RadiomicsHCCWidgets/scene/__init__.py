"""The bridge to Slicer's MRML scene and views."""
