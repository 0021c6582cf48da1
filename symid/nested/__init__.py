"""Nested Markov models: what a graph implies, whether data agree, and which graph fits best.

The stub beside this file lists the public names. Each is imported on first use, so that structure
and constraints load no NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
