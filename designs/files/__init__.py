"""Designs and measurements in files. `formats/` holds the formats, and `tables/` reads cells."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
