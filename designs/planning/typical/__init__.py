"""Plans for typical signals: guess by a formula, search with few trials, confirm on fresh ones."""
