"""Connections to PostgreSQL, and the schema. Any number of processes may start against it at once."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import psycopg
from pgvector.psycopg import register_vector
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from sayonce.errors import SayonceError, UnavailableError
from sayonce.model import Json
from sayonce.strings import one_line

_SCHEMA_LOCK = 0x7361796F6E6365
_CONNECTIONS = 10
_CONNECT_SECONDS, _QUEUE_SECONDS = 1.5, 10.0
_PGVECTOR = (0, 8)  # The first whose index scan goes on until enough rows have passed a filter.
# No statement is prepared: each is planned for its own project, which may be tiny or huge.
_OPTIONS: dict[str, Any] = {"autocommit": True, "prepare_threshold": None, "connect_timeout": 10}
# Set for each transaction, since a pooler may give each another session. pgvector may be in any schema.
_SETTINGS = """
    SELECT set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
        set_config('random_page_cost', '1.1', true),
        set_config('idle_in_transaction_session_timeout', '120s', true),
        set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '100', true),
        set_config('search_path', extnamespace::regnamespace::text, true)
    FROM pg_extension WHERE extname = 'vector'
"""
logger = logging.getLogger(__name__)


class Connection(psycopg.Connection[Json]):
    """A connection whose transactions have our settings."""

    @property
    def is_idle(self) -> bool:
        return self.info.transaction_status is TransactionStatus.IDLE

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[psycopg.Transaction]:
        is_outermost = self.is_idle
        with super().transaction(savepoint_name, force_rollback) as transaction:
            if is_outermost:
                self.execute(_SETTINGS)
            yield transaction


class Database:
    def __init__(self, url: str) -> None:
        _prepare(url)
        # Writers queue for a project's lock, and must leave connections for those who only read.
        self.writers = threading.Semaphore(_CONNECTIONS // 2)
        # Requests queue here, so that the pool's own wait is only for a database that does not answer.
        self._free = threading.Semaphore(_CONNECTIONS)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            connection_class=Connection,
            kwargs=_OPTIONS | {"row_factory": dict_row},
            configure=_configure,
            min_size=1,
            max_size=_CONNECTIONS,
            timeout=_CONNECT_SECONDS,
            reconnect_timeout=2,  # Then the next request tries anew, in place of an ever longer wait.
            open=True,
        )

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with self._slot(), explained():
            connection = self._pool.getconn()
            try:
                self._pool.check_connection(connection)
            except psycopg.OperationalError:  # After a restart of the database, the others are dead too.
                self._pool.putconn(connection)
                self._pool.check()
                connection = self._pool.getconn()
            try:
                yield connection
            finally:
                self._pool.putconn(connection)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if not self._free.acquire(timeout=_QUEUE_SECONDS):
            raise UnavailableError("The team's server is too busy. Try again in a moment.")
        try:
            yield
        finally:
            self._free.release()

    def rows(self, sql: str, parameters: Json | None = None) -> list[Json]:
        with self.connection() as connection:
            return rows_of(connection, sql, parameters)

    def close(self) -> None:
        self._pool.close()


def rows_of(connection: Connection, sql: str, parameters: Json | None = None) -> list[Json]:
    with explained():
        if connection.is_idle:
            with connection.pipeline():  # One transaction, in one round trip.
                connection.execute(_SETTINGS)
                cursor = connection.execute(sql, parameters)
        else:
            cursor = connection.execute(sql, parameters)
        return [] if cursor.rownumber is None else cursor.fetchall()


@contextmanager
def explained() -> Iterator[None]:
    """PostgreSQL's own messages may name hosts and rows, so a client is not shown them."""
    try:
        yield
    except (psycopg.DataError, errors.ProgramLimitExceeded, UnicodeEncodeError) as error:
        raise SayonceError(
            "The database cannot take a value of this request: it is too large, or is not valid text."
        ) from error
    except (psycopg.OperationalError, errors.ReadOnlySqlTransaction) as error:
        logger.warning("The database does not answer: %s", one_line(str(error), 200))
        raise UnavailableError("The team's database does not answer. Try again in a moment.") from error


def lock_schema(connection: psycopg.Connection[Any]) -> None:
    """Lock the schema until the transaction ends."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])


def _configure(connection: Connection) -> None:
    with connection.transaction():
        register_vector(connection)


def _prepare(url: str) -> None:
    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message would repeat a password.
        raise SayonceError("--database takes a URL such as postgresql://user@host/name.") from None
    try:
        with psycopg.connect(url, **_OPTIONS) as connection, connection.transaction():
            lock_schema(connection)
            _require_pgvector(connection)
            connection.execute(_SETTINGS)
            _migrate(connection)
    except psycopg.Error as error:
        raise UnavailableError(
            f"The database cannot be used: {one_line(str(error), 300)} "
            "Check --database, that PostgreSQL is running, and that this user owns the database or schema."
        ) from error


def _require_pgvector(connection: psycopg.Connection[Any]) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise SayonceError(
            f"The database lacks pgvector ({error.diag.message_primary}). Install it, "
            "and as a superuser run `CREATE EXTENSION vector` in this database."
        ) from error
    [(version,)] = connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    if tuple(map(int, version.split(".")[:2])) < _PGVECTOR:
        raise SayonceError(
            f"pgvector is {version}. Install 0.8 or newer; then `ALTER EXTENSION vector UPDATE`."
        )


def _migrate(connection: psycopg.Connection[Any]) -> None:
    # IF NOT EXISTS would need the right to create a schema even where it is there.
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'sayonce'").rowcount:
        connection.execute("CREATE SCHEMA sayonce")
    connection.execute("CREATE TABLE IF NOT EXISTS sayonce.migrations (name text PRIMARY KEY)")
    applied = {name for (name,) in connection.execute("SELECT name FROM sayonce.migrations")}
    scripts = {script.name: script for script in (files(__package__) / "migrations").iterdir()}
    if applied - scripts.keys():
        raise SayonceError("A newer sayonce has migrated this database. Run `sayonce upgrade` here too.")
    for name in sorted(scripts.keys() - applied):
        connection.execute(scripts[name].read_bytes())
        connection.execute("INSERT INTO sayonce.migrations VALUES (%s)", [name])
