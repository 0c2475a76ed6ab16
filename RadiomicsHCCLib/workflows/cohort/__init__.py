"""`extract`: the features of a whole cohort, as one table."""
