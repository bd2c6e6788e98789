"""One module a constant."""
