"""Keep the daemon's memory small. Only glibc hoards what was freed, and only it offers these C calls."""

import contextlib
import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def configure() -> None:
    """Call this before any thread starts."""
    _call("mallopt", _M_ARENA_MAX, 2)  # Else each thread keeps a heap of its own.
    # Else both rise with the largest block ever freed, and the model's scratch leaves holes in the heap.
    _call("mallopt", _M_MMAP_THRESHOLD, 1 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 4 << 20)


def end_loading() -> None:
    """Start the collector again after imports. They stay, so it need never walk them while a hook waits."""
    gc.freeze()
    gc.enable()


def release() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, OSError):
            getattr(ctypes.CDLL(None), name)(*arguments)
