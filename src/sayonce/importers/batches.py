"""Store entries in short transactions, so that a crash loses one batch and no hook waits long."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from sayonce.errors import SayonceError, UnavailableError
from sayonce.importers.entries import Entry, Item, LeftOut
from sayonce.importers.report import Report
from sayonce.memory.core import Core

_BATCH_ROWS = 200
_BATCH_SECONDS = 0.25
_SECONDS_IF_AWAITED = 0.005  # Some, so that a steady stream of hooks cannot stall an import.


def load(
    core: Core, entries: Iterable[Entry[Item]], keep: Callable[[Item], None], report: Report
) -> Iterator[None]:
    """Yields after each commit."""
    unread = iter(entries)
    while waiting := deque(islice(unread, _BATCH_ROWS)):
        while waiting:
            core.pace.give_way()
            if core.pace.stopping:
                raise UnavailableError("The daemon was stopped. Run the import again: it will add the rest.")
            with core.store.write():
                start = time.monotonic()
                while waiting:
                    entry = waiting.popleft()
                    with counted(report, entry.place):
                        if (item := entry.read()) is not None:
                            keep(item)
                    if time.monotonic() - start > (
                        _SECONDS_IF_AWAITED if core.pace.is_awaited else _BATCH_SECONDS
                    ):
                        break
            yield


@contextmanager
def counted(report: Report, place: str) -> Iterator[None]:
    try:
        yield
    except LeftOut as reason:
        report.left_out[str(reason)] += 1
    except UnavailableError:
        raise
    except SayonceError as error:
        report.fail(place, error)
