"""The numba code of the features. Each kernel serves a region as well as a batch of windows; `lanes.py` says how."""
