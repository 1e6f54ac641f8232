"""A peer's data as named tables, whether it comes from its database or from its export."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from sayonce.importers.entries import Draft, Drafts, Entry, LeftOut
from sayonce.importers.fields import Fields
from sayonce.model import Json


class Tables:
    """A table that is missing is empty, and so is a column: older schemas need no cases of their own."""

    def __init__(self, sizes: Mapping[str, int], rows: Callable[[str], Iterable[Json]]) -> None:
        self.sizes = sizes
        self._rows = rows
        self._read = self._wanted = 0

    @property
    def progress(self) -> float:
        return self._read / max(self._wanted, self._read, 1)

    def each(self, table: str) -> Iterator[Fields]:
        return map(Fields, self._rows(table) if table in self.sizes else ())

    def drafts(self, converters: Mapping[str, Callable[[Fields], Draft | None]]) -> Drafts:
        self._wanted = sum(self.sizes.get(table, 0) for table in converters)
        for table, convert in converters.items():
            for number, row in enumerate(self.each(table), 1):
                self._read += 1
                yield Entry(f"{table}, row {number}", partial(convert, row))


def leave_out(reason: str) -> Callable[[Fields], Draft]:
    def convert(_: Fields) -> Draft:
        raise LeftOut(reason)

    return convert


def of_document(document: Mapping[str, Any]) -> Tables:
    lists = {name: rows for name, rows in document.items() if isinstance(rows, list)}
    sizes = {name: len(rows) for name, rows in lists.items()}
    return Tables(sizes, lambda name: (row if isinstance(row, dict) else {} for row in lists[name]))
