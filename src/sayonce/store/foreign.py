"""Read another program's SQLite file, which may be in use, and change nothing in it or beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sayonce.errors import SayonceError
from sayonce.model import Json

SQLITE_MAGIC = b"SQLite format 3\0"
_WAL_MODE = 2  # In byte 18 of the header.
_PAGE = 500


@dataclass(frozen=True, slots=True)
class ForeignDatabase:
    sizes: dict[str, int]  # The rows of each table.
    rows: Callable[[str], Iterator[Json]]
    columns: Callable[[str], set[str]]


@contextmanager
def opened(path: Path, header: bytes) -> Iterator[ForeignDatabase]:
    with ExitStack() as stack:
        try:
            readable = path.resolve()
            if header[18:19] == bytes([_WAL_MODE]) and not Path(f"{readable}-shm").exists():
                # Its program is not running, and even a read-only connection would leave files there.
                readable = _copy(readable, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            connection = sqlite3.connect(f"{readable.as_uri()}?mode=ro", uri=True, check_same_thread=False)
            stack.enter_context(closing(connection))
            connection.text_factory = partial(bytes.decode, errors="replace")
            plain = "type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%' AND name NOT GLOB '*[^a-z_]*'"
            names = connection.execute(f"SELECT name FROM sqlite_master WHERE {plain}").fetchall()
            sizes = {
                name: connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in names
            }
        except (sqlite3.Error, OSError) as error:
            raise _unreadable(path, error) from error

        def columns(table: str) -> set[str]:
            return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])}

        def rows(table: str) -> Iterator[Json]:
            try:
                yield from _rows(connection, table)
            except sqlite3.Error as error:
                raise _unreadable(path, error) from error

        yield ForeignDatabase(sizes, rows, columns)


def _copy(path: Path, folder: Path) -> Path:
    for suffix in ("", "-wal"):
        if Path(f"{path}{suffix}").exists():
            shutil.copyfile(f"{path}{suffix}", folder / f"peer.db{suffix}")
    return folder / "peer.db"


def _rows(connection: sqlite3.Connection, table: str) -> Iterator[Json]:
    """A page at a time, so that a peer that is still running is not locked out of its own file."""
    if connection.execute(
        "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%WITHOUT ROWID%'", [table]
    ).fetchone():
        yield from _named(connection.execute(f'SELECT * FROM "{table}"'))
        return
    sql = f'SELECT *, rowid AS _page FROM "{table}" WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}'
    after = float("-inf")
    while page := _named(connection.execute(sql, [after])):
        yield from page
        after = page[-1]["_page"]


def _named(cursor: sqlite3.Cursor) -> list[Json]:
    names = [column[0] for column in cursor.description]
    return [
        {
            name: value.decode(errors="replace") if isinstance(value, bytes) else value
            for name, value in zip(names, row, strict=True)
            if name != "embedding"
        }
        for row in cursor
    ]


def _unreadable(path: Path, error: Exception) -> SayonceError:
    return SayonceError(f"{path} cannot be read as a database ({error}). Try a backup of it, or an export.")
