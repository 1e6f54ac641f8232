"""Give every memory on the server its vectors, in the background. Servers share the work by project."""

from __future__ import annotations

import logging
import time

import numpy as np
from pgvector import HalfVector
from psycopg.sql import quote

from sayonce.config import Config
from sayonce.embed.base import Vectors, unit
from sayonce.embed.calibrated import Calibrated
from sayonce.errors import UnavailableError
from sayonce.health import Health
from sayonce.memory.search.embedding import Embedding
from sayonce.memory.search.searchable import passages_of
from sayonce.model import Json
from sayonce.scheduling import Scheduler
from sayonce.strings import digest
from sayonce.team.database import Connection, Database, lock_schema, rows_of
from sayonce.team.store.candidates import indexed, label
from sayonce.team.store.memories import COLUMNS, memory_of
from sayonce.team.store.scoped import Scoped

_BATCH = 64
_BATCH_CHARACTERS = 100_000  # A transaction stays open while they are embedded.
_WIDEST_INDEXED = 4_000  # pgvector's limit.
_CENTRE_SAMPLE = 2_048
_CENTRE_SECONDS = 60.0
_BEHIND = """FROM sayonce.projects p
    LEFT JOIN sayonce.embedded e ON e.project_id = p.id AND e.model = %(model)s
    WHERE p.seq > coalesce(e.seq, 0)"""
logger = logging.getLogger(__name__)


class TeamEmbedding(Embedding):
    def __init__(self, database: Database, config: Config, scheduler: Scheduler, health: Health) -> None:
        super().__init__(lambda: config, scheduler, health, opens_soon=True)
        self._database = database
        self._indexed = ""
        self._centres: dict[tuple[str, ...], tuple[float, Vectors]] = {}

    def pending(self) -> int:
        """Return how many projects have memories that wait for vectors."""
        if self.model is None or self._failing:
            return 0
        return len(self._database.rows(f"SELECT p.id {_BEHIND}", {"model": label(self.model)}))

    def step(self) -> bool:
        if (model := self.model) is None or self._failing:
            return False
        with self._database.connection() as connection:
            if self._indexed != label(model):
                make_index(connection, model)
                self._indexed = label(model)
            behind = rows_of(connection, f"SELECT p.id {_BEHIND}", {"model": label(model)})
        worked = [self._advance(model, row["id"]) for row in behind]
        return any(worked)

    def centre(self, db: Scoped, model: Calibrated) -> Vectors:
        """Return the mean vector of these projects' memories, shrunk towards zero while they are few."""
        key = (label(model), *(space.id for space in db.grant.spaces))
        if (kept := self._centres.get(key)) and time.monotonic() < kept[0]:
            return kept[1]
        [row] = db.rows(
            """SELECT avg(embedding::vector) AS mean, count(*) FROM
            (SELECT embedding FROM vectors WHERE model = %(model)s LIMIT %(limit)s) sample""",
            model=label(model),
            limit=_CENTRE_SAMPLE,
        )
        count = row["count"]
        mean = row["mean"].to_numpy() if count else np.zeros(model.width)
        centre = np.asarray(mean * count / (count + 50), np.float32)
        self._centres[key] = (time.monotonic() + _CENTRE_SECONDS * count / _CENTRE_SAMPLE, centre)
        return centre

    def _advance(self, model: Calibrated, project_id: str) -> bool:
        """Embed one batch. Return False if another server is at this project, or the embedder is down."""
        place: Json = {"project": project_id, "model": label(model), "limit": _BATCH}
        own = "project_id = %(project)s AND model = %(model)s"
        with self._database.connection() as connection:
            sql = "INSERT INTO sayonce.embedded VALUES (%(project)s, %(model)s) ON CONFLICT DO NOTHING"
            rows_of(connection, sql, place)
            with connection.transaction():
                sql = f"""SELECT seq, (SELECT seq FROM sayonce.projects WHERE id = %(project)s) AS last
                    FROM sayonce.embedded WHERE {own} FOR UPDATE SKIP LOCKED"""
                if not (claimed := rows_of(connection, sql, place)):
                    return False
                rows = rows_of(
                    connection,
                    f"""SELECT {COLUMNS}, m.seq,
                    (SELECT digest FROM sayonce.vectors WHERE memory_id = m.id AND model = %(model)s LIMIT 1)
                    FROM sayonce.memories m WHERE project_id = %(project)s AND seq > %(seq)s
                    ORDER BY seq LIMIT %(limit)s""",
                    place | claimed[0],
                )
                sizes = np.cumsum([len(row["text"]) for row in rows])
                batch = rows[: sizes.searchsorted(_BATCH_CHARACTERS) + 1]
                if not self._store(connection, model, batch):
                    return False
                reached = batch[-1]["seq"] if batch else claimed[0]["last"]
                sql = f"UPDATE sayonce.embedded SET seq = %(seq)s WHERE {own}"
                rows_of(connection, sql, place | {"seq": reached})
        return True

    def _store(self, connection: Connection, model: Calibrated, rows: list[Json]) -> bool:
        texts = {row["id"]: passages_of(memory_of(row)) for row in rows}
        texts = {row["id"]: texts[row["id"]] for row in rows if row["digest"] != digest(texts[row["id"]])}
        try:
            packed = self._embedded(model, texts)
        except UnavailableError as error:
            self._fail(error)
            return False
        sql = "DELETE FROM sayonce.vectors WHERE memory_id = ANY (%(ids)s::bigint[]) AND model = %(model)s"
        rows_of(connection, sql, {"ids": list(texts), "model": label(model)})
        with connection.cursor() as cursor:
            cursor.executemany(
                """INSERT INTO sayonce.vectors SELECT id, project_id, %s, %s, %s
                FROM sayonce.memories WHERE id = %s FOR KEY SHARE""",
                [
                    (label(model), digest(texts[memory_id]), HalfVector(vector), memory_id)
                    for memory_id, data in packed
                    for vector in unit(
                        np.frombuffer(data, np.int8).reshape(-1, model.width).astype(np.float32)
                    )
                ],
            )
        return len(packed) == len(texts)


def make_index(connection: Connection, model: Calibrated) -> None:
    if model.width > _WIDEST_INDEXED:
        logger.warning("%s is too wide for HNSW, so every search compares all vectors.", label(model))
        return
    name = f"vectors_near_{digest(label(model))[:12]}"
    with connection.transaction():
        lock_schema(connection)
        # Even with IF NOT EXISTS, it would wait for the other servers' writes.
        if not rows_of(connection, "SELECT to_regclass(%(name)s) AS found", {"name": f"sayonce.{name}"})[0][
            "found"
        ]:
            connection.execute(
                f"""CREATE INDEX {name} ON sayonce.vectors USING hnsw ({indexed(model)} halfvec_ip_ops)
                WHERE model = {quote(label(model))}"""
            )
