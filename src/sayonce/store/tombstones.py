"""Digests of what was forgotten."""

from dataclasses import asdict

from sayonce.model import Tombstone
from sayonce.store.database import Database


class Tombstones:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, tombstone: Tombstone) -> None:
        sql = "INSERT OR IGNORE INTO tombstones VALUES (:uid, :project_id, :text_digest, :ref_digest, :time)"
        self._db.run(sql, asdict(tombstone))

    def get(self, uid: str) -> Tombstone | None:
        return next(iter(self.matching(uid, None, None)), None)

    def matching(self, uid: str, text_digest: str | None, ref_digest: str | None) -> list[Tombstone]:
        sql = "SELECT * FROM tombstones WHERE uid = ? OR text_digest = ? OR ref_digest = ?"
        return [Tombstone(**dict(row)) for row in self._db.rows(sql, [uid, text_digest, ref_digest])]

    def after(self, time: float) -> list[Tombstone]:
        return [
            Tombstone(**dict(row))
            for row in self._db.rows("SELECT * FROM tombstones WHERE time >= ?", [time])
        ]
