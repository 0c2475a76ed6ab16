"""The panels of the HCC Study module."""
