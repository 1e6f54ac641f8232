"""One SQLite file, one writer at a time, and readers that never wait for it."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from sayonce.errors import DamagedError, UnavailableError

Parameters = Sequence[Any] | Mapping[str, Any]
WAL_BYTES = 16 << 20
_BUSY_SECONDS = 10
_TRUNCATE_TRIES = 30  # Enough for our own readers to finish.
_IDLE_READERS = 3
_READER_CACHE_KIB, _WRITER_CACHE_KIB = 256, 1_024
_MOST_DEFERRED = 200
_PAGES_AT_ONCE = 200
_WAL_RESET_FIXED = (3, 51, 3)  # Before it, a checkpoint that races a commit can corrupt the file.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_STORAGE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


class _RollbackError(Exception):
    pass


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))  # The WAL takes this file's mode.
        self._lock = threading.RLock()
        self.copying = threading.RLock()  # Held to make or replace backups. Take it before `write`.
        self._writing_thread: int | None = None
        self._after_commit: list[Callable[[], None]] = []
        self._deferred: list[tuple[str, Parameters]] = []
        self._readers: list[sqlite3.Connection] = []
        with self._explained():
            self._writer = self._connect()

    def prepare(self) -> None:
        """Set the file's modes. Apart from opening it, so that a newer file is refused untouched."""
        with self._explained():
            if not self.value("PRAGMA user_version"):
                self._writer.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._writer.execute("PRAGMA journal_mode = WAL")
            # A commit survives any crash of the process at once, and a power cut from the next
            # checkpoint, which the daemon makes within seconds. FULL would put an fsync in each hook.
            self._writer.execute("PRAGMA synchronous = NORMAL")
            # VACUUM copies every memory into a temporary file. SQLITE_TMPDIR is read too early for us.
            folder = str(self.path.absolute().parent).replace("'", "''")
            with suppress(sqlite3.OperationalError, UnicodeError):  # Read-only, or a name that is no UTF-8.
                self._writer.execute(f"PRAGMA temp_store_directory = '{folder}'")
            self._writer.execute(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}")
            self._writer.execute(f"PRAGMA journal_size_limit = {WAL_BYTES}")

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction. An inner one joins the outer; reads inside it see its writes."""
        if self._writing_thread == threading.get_ident():
            yield
            return
        with self._lock, self._explained():
            self._writer.execute("BEGIN IMMEDIATE")
            self._writing_thread = threading.get_ident()
            try:
                yield
                self.run_deferred()
                self._writer.execute("COMMIT")
            finally:
                self._writing_thread = None
                self._deferred.clear()
                callbacks, self._after_commit = self._after_commit, []
                if self._writer.in_transaction:
                    self._writer.execute("ROLLBACK")
            for callback in callbacks:
                callback()

    @contextmanager
    def rolled_back(self) -> Iterator[None]:
        """A transaction that never commits, to see what a change would do. Do not nest it in another."""
        with suppress(_RollbackError), self.write():
            yield
            raise _RollbackError

    def frees_within(self, seconds: float) -> bool:
        """Whether a writer would get its turn that soon."""
        if free := self._lock.acquire(timeout=seconds):
            self._lock.release()
        return free

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Run this once the current transaction has committed, and not if it fails."""
        with self.write():
            self._after_commit.append(callback)

    def run(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        with self.write():
            return self._writer.execute(sql, parameters)

    def defer(self, sql: str, parameters: Parameters) -> None:
        """Run this by the end of the transaction, in order and next to others that were deferred.

        FTS5 writes a segment whenever a statement on another table comes between two of its own.
        """
        with self.write():
            self._deferred.append((sql, parameters))
            if len(self._deferred) >= _MOST_DEFERRED:
                self.run_deferred()

    def run_deferred(self) -> None:
        with self.write():
            deferred, self._deferred = self._deferred, []
            for sql, parameters in deferred:
                self._writer.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with self.write():
            self._writer.executemany(sql, rows)

    def insert(self, table: str, row: Mapping[str, Any]) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.run(sql, list(row.values())).lastrowid or 0

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self.reader() as connection:
            return connection.execute(sql, parameters).fetchall()

    def committed_rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        """Read rows for a cache, which must not see a transaction that may yet be rolled back."""
        with self.reader(committed=True) as connection:
            return connection.execute(sql, parameters).fetchall()

    def values(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def pairs(self, sql: str, parameters: Parameters = ()) -> dict[Any, Any]:
        """The second column by the first."""
        return {row[0]: row[1] for row in self.rows(sql, parameters)}

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.values(sql, parameters)), None)

    def last_id(self, table: str) -> int:
        """The largest id that the table has ever given out."""
        return int(self.value("SELECT seq FROM sqlite_sequence WHERE name = ?", [table]) or 0)

    @contextmanager
    def reader(self, *, committed: bool = False) -> Iterator[sqlite3.Connection]:
        if not committed and self._writing_thread == threading.get_ident():
            yield self._writer
            return
        with self._explained():
            try:
                connection = self._readers.pop()
            except IndexError:
                connection = self._connect()
                # Each commit empties a reader's cache, so a large one would seldom be of use.
                connection.execute(f"PRAGMA cache_size = -{_READER_CACHE_KIB}")
            try:
                yield connection
            finally:
                if len(self._readers) < _IDLE_READERS:
                    self._readers.append(connection)
                else:
                    connection.close()

    def checkpoint(self) -> None:
        """Flush the WAL to the file, without holding up a writer where SQLite makes that safe."""
        with self._lock if sqlite3.sqlite_version_info < _WAL_RESET_FIXED else nullcontext():
            self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def release_free_pages(self, between: Callable[[], None] = lambda: None) -> None:
        """A few at a time, since moving them all would hold up every writer for seconds."""
        for _ in range(0, self.value("PRAGMA freelist_count"), _PAGES_AT_ONCE):
            with self._lock, self._explained():
                self._writer.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            self.checkpoint()
            between()
        self.truncate_log()

    def vacuum(self) -> None:
        """Write the file anew. After `truncate_log`, no byte of a deleted row is left."""
        with self._lock, self._explained():
            # secure_delete is not enough: a page that was split keeps stale copies of its cells.
            self._writer.execute("VACUUM")

    def copy_into(self, target: Path, *, by_writer: bool = False) -> None:
        """Write a compact copy. The writer can do that even after the file was deleted."""
        # Unlike a copy of pages, this fails on a damaged table, so it never replaces a good backup.
        if by_writer:
            with self._lock, self._explained():
                self._writer.execute("VACUUM INTO ?", [str(target)])
        else:
            self.rows("VACUUM INTO ?", [str(target)])

    def truncate_log(self) -> bool:
        """Flush and empty the WAL. Returns False if a reader keeps it in use; writers go on meanwhile."""
        for _ in range(_TRUNCATE_TRIES):
            with self._lock, self._explained():
                self._writer.execute("PRAGMA busy_timeout = 0")
                try:
                    if not self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return True
                finally:
                    self._writer.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
            time.sleep(0.05)
        return False

    def problems(self) -> list[str]:
        return [line for line in self.values("PRAGMA quick_check(5)") if line != "ok"]

    def close(self) -> None:
        with self._lock:
            while self._readers:
                self._readers.pop().close()
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        # With this mode, a file that was deleted is not made anew.
        connection = sqlite3.connect(
            f"{self.path.absolute().as_uri()}?mode=rw",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,  # With fewer, the jobs push out the statements of the hooks.
        )
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA checkpoint_fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGE:
                raise DamagedError(
                    f"{self.path} is damaged ({error}). Run `sayonce doctor --repair`."
                ) from error
            if code in _STORAGE:
                cure = "cannot be written ({}). Free some disk space, or check its permissions."
            elif code == sqlite3.SQLITE_BUSY:
                cure = "is held by another program ({}). Close that program."
            else:
                raise
            raise UnavailableError(f"{self.path} {cure.format(error)}") from error


def as_json(value: Any) -> str:
    """Unescaped, so that LIKE finds words of any alphabet in it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def among(column: str) -> str:
    """A condition that takes a list of any length as one parameter, through `as_json`."""
    return f"{column} IN (SELECT value FROM json_each(?))"


def containing(text: str) -> str:
    """A pattern for `LIKE ? ESCAPE '!'` that finds this text anywhere."""
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
