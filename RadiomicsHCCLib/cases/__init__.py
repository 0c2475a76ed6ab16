"""The patient record and its folder. The fields of the records here are the stored format: see docs/formats.md."""
