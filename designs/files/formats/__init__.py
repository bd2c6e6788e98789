"""One module a format, and `registry.py`, which lists them."""
