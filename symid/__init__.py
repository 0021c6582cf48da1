"""From a causal graph and a query to the shortest identifying formula, and on to numbers.

The stub beside this file lists the public names. Each is imported on first use, so that the
command line starts quickly.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
