"""Designs and measurements in files. `formats.py` lists the formats, one module each."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
