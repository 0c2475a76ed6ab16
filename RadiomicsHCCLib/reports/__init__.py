"""The report of one exam: as text, as one HTML page, and as records; and the pictures that go with it."""
