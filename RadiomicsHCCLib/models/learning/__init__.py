"""The scikit-learn estimators that recipes are built from, and their validation.

All take a data frame whose index is each row's patient. The index travels with the rows, so every estimator that
makes folds of its own keeps a patient on one side, and cannot be told not to. Labels are 0, 1, …
"""
