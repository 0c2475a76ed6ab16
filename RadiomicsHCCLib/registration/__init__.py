"""Aligning two scans of one patient, judging the result, and carrying points and outlines across."""
