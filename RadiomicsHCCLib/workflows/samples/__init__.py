"""The demos, on synthetic patients."""
