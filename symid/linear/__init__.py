"""Linear models with non-Gaussian errors: cumulants, identified weights, and learned graphs.

Each name is imported on first use, so that discovery loads no sympy and formulas no polars.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
