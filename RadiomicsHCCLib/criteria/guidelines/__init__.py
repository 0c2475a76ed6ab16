"""The guidelines that diagnose HCC."""
