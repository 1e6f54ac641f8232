"""SQL that cannot see past a token's projects.

The real tables lie in the schema `sayonce`. Every statement is given views of them under their bare names,
holding only this request's projects, so a query that forgets a condition still finds nothing else.
Only the target of a write names a real table, and its rows are chosen through those views.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from psycopg.sql import quote

from sayonce.model import Json
from sayonce.team.access import Grant
from sayonce.team.database import Connection, Database, rows_of

_TABLES = re.compile(r"\b(?:projects|memories|tombstones|words|vectors|mentions|edges)\b")


class Scoped:
    """The database as one request sees it. Use it on one thread at a time."""

    def __init__(self, database: Database, grant: Grant) -> None:
        self.grant = grant
        self._database = database
        self._ids = ", ".join(quote(space.id) for space in grant.spaces) or "NULL"
        self._held: Connection | None = None
        self._writing = False
        self._after_commit: list[Callable[[], None]] = []

    def rows(self, sql: str, **parameters: Any) -> list[Json]:
        views = ", ".join(
            f"{table} AS NOT MATERIALIZED (SELECT * FROM sayonce.{table} "
            f"WHERE {'id' if table == 'projects' else 'project_id'} IN ({self._ids}))"
            for table in dict.fromkeys(["projects", *_TABLES.findall(sql)])
        )
        with self.holding() as connection:
            return rows_of(connection, f"WITH {views} {sql}", parameters)

    def values(self, sql: str, **parameters: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(sql, **parameters)]

    def change(self, sql: str, **parameters: Any) -> list[Json]:
        with self.write():
            return self.rows(sql, **parameters)

    @contextmanager
    def holding(self) -> Iterator[Connection]:
        """Keep one connection for several statements."""
        if self._held:
            yield self._held
            return
        with self._database.connection() as self._held:
            try:
                yield self._held
            finally:
                self._held = None

    @contextmanager
    def write(self) -> Iterator[None]:
        """Open a transaction that locks its projects, as ingest expects. An inner one joins the outer."""
        if self._writing:
            yield
            return
        self.grant.require_writing()
        with self._database.writers, self.holding() as connection, connection.transaction():
            own = "SELECT FROM sayonce.projects WHERE id IN (SELECT id FROM projects)"
            self.rows(f"{own} ORDER BY id FOR NO KEY UPDATE")
            self._writing = True
            try:
                yield
            finally:
                self._writing = False
                callbacks, self._after_commit = self._after_commit, []
        for callback in callbacks:
            callback()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Open a savepoint, so that a failure undoes only this part of the transaction."""
        with self.holding() as connection, connection.transaction():
            yield

    def after_commit(self, callback: Callable[[], None]) -> None:
        if callback not in self._after_commit:
            self._after_commit.append(callback)
