"""The estimators. They read a design only through `scan` and `columns`."""
