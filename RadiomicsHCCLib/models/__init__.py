"""Radiomics models: the file, its card, and its use."""
