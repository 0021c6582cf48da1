"""From a query and data to numbers with intervals; and data with a known truth to try them on."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
