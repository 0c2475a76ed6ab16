"""Synthetic patients and lesions whose truth is known."""
