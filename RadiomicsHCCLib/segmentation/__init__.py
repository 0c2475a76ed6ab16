"""Outlines, and the sizes measured on them."""
