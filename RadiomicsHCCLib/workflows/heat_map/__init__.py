"""The whole-liver heat map that Sun et al. 2022 propose: making one, and training and validating its model."""
