"""The formulas. The compiled ones allocate nothing, so that they serve a sliding window as well as a region."""
