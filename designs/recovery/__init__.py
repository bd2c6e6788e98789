"""Decode real measurements: choose the columns, refit them, and say how far to trust them."""

from designs.recovery.decoder import Recovery, recover

__all__ = ["Recovery", "recover"]
