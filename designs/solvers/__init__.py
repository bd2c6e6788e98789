"""The estimators. They ask a design only for `correlate` and `columns`."""
