"""Imaging guidelines, which turn a reader's answers into explained results. "Core" is the LI-RADS v2018 Core."""
