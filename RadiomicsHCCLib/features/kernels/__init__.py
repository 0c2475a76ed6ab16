"""The numba code of the features. It allocates nothing, so that it serves a sliding window as well as a region."""
