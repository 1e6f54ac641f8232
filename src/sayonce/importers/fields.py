"""Typed access to the rows and tables that another program, or a person, wrote."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from sayonce.dates import parse_time
from sayonce.edge.surrogates import parse_json
from sayonce.errors import SayonceError
from sayonce.importers.entries import Draft, Drafts, Entry, LeftOut
from sayonce.model import Json
from sayonce.strings import one_line

_EMPTY: tuple[object, ...] = (None, "", 0, [], {}, "[]", "{}")
_MOST_UNREAD = 50  # Names in a report.


class Fields:
    """Keys match whatever their case and separators, so `session_id` also finds `SessionID`.

    Each getter takes several names, and reads the first that has a value.
    """

    def __init__(self, row: Mapping[str, Any]) -> None:
        self._row = {folded(key): value for key, value in row.items()}
        self._unread = {folded(key): key for key, value in row.items() if value not in _EMPTY}

    @property
    def unread(self) -> list[str]:
        """Return the keys that hold a value, and that nothing has asked for."""
        return list(self._unread.values())

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._row

    def get(self, *names: str) -> Any:
        for name in names:
            self._unread.pop(folded(name), None)
        for name in names:
            if (value := self._row.get(folded(name))) not in (None, ""):
                # A spreadsheet or a data frame turns the id 7 into 7.0.
                is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
                return int(value) if is_whole else value
        return None

    def text(self, *names: str) -> str:
        value = self.get(*names)
        if isinstance(value, dict | list):
            raise SayonceError(f"`{names[0]}` must be a string. Put it in quotes.")
        return "" if value is None else str(value).replace("\r\n", "\n").strip()

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise SayonceError(f"It has no `{name}`. Export it again.")
        return text

    def key(self, *names: str) -> str:
        """Return a value for joining tables, or "": a bad one must not stop the other rows."""
        value = self.get(*names)
        return str(value).strip() if isinstance(value, str | int | float) else ""

    def time(self, *names: str) -> float | None:
        text = self.text(*names)
        return round(parse_time(text), 3) if text else None

    def number(self, name: str) -> float | None:
        text = self.text(name)
        if text and not re.fullmatch(r"[+-]?\d{0,15}[.,]?\d{1,30}(?:[eE]-\d+)?", text):
            raise SayonceError(f"`{name}` must be a number. Correct or remove it.")
        return float(text.replace(",", ".")) if text else None

    def strings(self, *names: str, separator: str | None = None) -> tuple[str, ...]:
        """Return the items of a list, of a string that holds one as JSON, or of a bare string."""
        value = _decoded(self.get(*names))
        if isinstance(value, str) and separator:
            value = re.split(separator, value)
        items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
        if any(isinstance(item, dict | list) for item in items):
            raise SayonceError(f"`{names[0]}` must be a list of strings. Correct or remove it.")
        return tuple(filter(None, (str(item).strip() for item in items)))

    def mapping(self, name: str) -> Json:
        value = _decoded(self.get(name))
        return value if isinstance(value, dict) else {}


@lru_cache(maxsize=512)
def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).lower()


def _decoded(value: Any) -> Any:
    """Parse a string that holds JSON, as databases and their exports keep it."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{", '"', "null")):
        return value
    try:
        return parse_json(value)
    except (ValueError, RecursionError):
        return value


class Tables:
    """A table that is missing is empty, and so is a column: older schemas need no cases of their own."""

    def __init__(self, sizes: Mapping[str, int], rows: Callable[[str], Iterable[Json]]) -> None:
        self.sizes = sizes
        self._rows = rows
        self._read = self._wanted = 0
        self.opened: set[str] = set()
        self.unread: Counter[str] = Counter()

    def progress(self) -> float:
        return self._read / max(self._wanted, self._read, 1)

    def each(self, table: str) -> Iterator[Fields]:
        self.opened.add(table)
        return map(Fields, self._rows(table) if table in self.sizes else ())

    def drafts(self, converters: Mapping[str, Callable[[Fields], Draft | None]]) -> Drafts:
        self._wanted = sum(self.sizes.get(table, 0) for table in converters)
        for table, convert in converters.items():
            for number, row in enumerate(self.each(table), 1):
                self._read += 1
                yield Entry(f"{table}, row {number}", partial(converted, convert, row, self.unread))


def converted(convert: Callable[[Fields], Draft | None], row: Fields, unread: Counter[str]) -> Draft | None:
    """Return the row's draft, and count the fields that did not go into it."""
    if draft := convert(row):
        for name in (one_line(key, 30) for key in row.unread):
            if name in unread or len(unread) < _MOST_UNREAD:
                unread[name] += 1
    return draft


def leave_out(reason: str) -> Callable[[Fields], Draft]:
    def convert(_: Fields) -> Draft:
        raise LeftOut(reason)

    return convert


def of_document(document: Mapping[str, Any]) -> Tables:
    lists = {name: rows for name, rows in document.items() if isinstance(rows, list)}
    sizes = {name: len(rows) for name, rows in lists.items()}
    return Tables(sizes, lambda name: (row if isinstance(row, dict) else {} for row in lists[name]))
