"""The report of an exam, which draws on the case, its heat map and its study."""
