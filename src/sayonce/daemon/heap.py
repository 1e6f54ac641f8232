"""Keep the C library from hoarding freed memory. Only glibc does, and only it offers these calls."""

import contextlib
import ctypes
import sys

_M_ARENA_MAX = -8


def share_arenas() -> None:
    """Else each thread keeps a heap of its own. Call this before any thread starts."""
    _call("mallopt", _M_ARENA_MAX, 2)


def release() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):
            getattr(ctypes.CDLL(None), name)(*arguments)
