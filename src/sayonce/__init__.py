"""A local memory for coding agents. The public API is `__all__`; everything else is internal.

Names load on first use, because every hook imports this package while an agent waits.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sayonce.client import Client
    from sayonce.errors import SayonceError
    from sayonce.model import Memory

__all__ = ["Client", "Memory", "SayonceError"]
_MODULES = {"Client": "client", "Memory": "model", "SayonceError": "errors"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'sayonce' has no attribute {name!r}")
    import importlib

    return getattr(importlib.import_module(f"sayonce.{_MODULES[name]}"), name)
