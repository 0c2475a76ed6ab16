"""The patient record and its folder. The records' fields are the stored format: see docs/researcher/formats.md."""
