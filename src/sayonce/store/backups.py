"""Copies of the database, for the one fault that the WAL cannot undo: a damaged file."""

import contextlib
import os
import sqlite3
from pathlib import Path

from sayonce.edge import paths
from sayonce.errors import DamagedError
from sayonce.store.database import Database

KEPT = 2


def folder_of(database: Path) -> Path:
    return database.with_name(paths.BACKUPS)


def newest_first(database: Path) -> list[Path]:
    return sorted(folder_of(database).glob("*.db"), key=lambda path: path.stat().st_mtime, reverse=True)


def refuse_if_emptied(database: Path) -> None:
    """SQLite takes an emptied file for a new one, whose backups would soon displace the real ones."""
    if database.exists() and not database.stat().st_size and newest_first(database):
        raise DamagedError(f"{database} is empty, but has a backup. Run `sayonce doctor --repair`.")


def make(db: Database, name: str) -> Path:
    with db.copying:
        return _make(db, name)


def _make(db: Database, name: str) -> Path:
    target = Path(paths.private_folder(str(folder_of(db.path))), f"{name}.db")
    partial = target.with_name("partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        # Unlike a copy of pages, this fails on a damaged table, so it never replaces a good backup.
        db.rows("VACUUM INTO ?", [str(partial)])
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    for old in newest_first(db.path)[KEPT:]:
        old.unlink()
    return target


def renew(db: Database, name: str) -> None:
    """Replace the backups, if there are any, by one of the database as it is now."""
    with db.copying:
        if old := newest_first(db.path):
            for path in set(old) - {make(db, name)}:
                path.unlink(missing_ok=True)


def is_sound(backup: Path) -> bool:
    try:
        with contextlib.closing(sqlite3.connect(backup)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False


def remove_all(database: Path) -> None:
    for path in folder_of(database).glob("*"):
        path.unlink()
