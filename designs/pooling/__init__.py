"""Pooled testing: plan pools for a prevalence, and call samples from yes/no or Ct readings.

This is research software, and no diagnostic device.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
