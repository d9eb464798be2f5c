"""Train and run the Hierarchical Recurrent Attention Network, fast, on CPUs."""

import lazy_loader

__version__ = "0.2.0"

# Each name of __init__.pyi is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
