"""Tokens, and the projects that each may reach. Only a token's hash is stored."""

from __future__ import annotations

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sayonce.errors import NotAllowedError, NotFoundError, SayonceError
from sayonce.model import Json, iso
from sayonce.team.database import Database, rows_of

PERSONAL = "~"  # Starts the name of a personal space, and no other.
OPERATOR = "(the operator)"  # No token can have this name.
_NAME = re.compile(r"\w(?:[\w .@'+-]{0,38}[\w.])?")
_GRANT = """
    SELECT t.name AS member, t.read_only, t.project_ids IS NULL AS all_projects,
        p.id, p.name, p.owner, p.parent_id, p.remotes, p.roots
    FROM sayonce.tokens t LEFT JOIN sayonce.projects p
        ON coalesce(p.owner, t.name) = t.name AND (
            t.project_ids IS NULL OR coalesce(p.parent_id, p.id) = ANY (t.project_ids)
            OR p.owner IS NOT NULL AND p.parent_id IS NULL)
    WHERE t.hash = %(hash)s ORDER BY p.name"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Space:
    """A project on the server. With an `owner`, it holds what only that person may see."""

    id: str
    name: str
    owner: str | None
    parent_id: str | None
    remotes: Sequence[str]
    roots: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    """All that one request may reach."""

    member: str
    read_only: bool
    all_projects: bool
    spaces: tuple[Space, ...]

    @property
    def shared(self) -> list[Space]:
        return [space for space in self.spaces if space.owner is None]

    def require_writing(self) -> None:
        if self.read_only:
            raise NotAllowedError(
                "This token may only read, so nothing was changed. Ask for one that writes."
            )


def token_hash(token: str) -> bytes:
    """Return its SHA-256. A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).digest()


def grant_for(database: Database, token: str) -> Grant | None:
    if not (rows := database.rows(_GRANT, {"hash": token_hash(token)})):
        return None
    spaces = (Space(**{name: row[name] for name in Space.__slots__}) for row in rows if row["id"])
    terms = {name: rows[0][name] for name in ("member", "read_only", "all_projects")}
    return Grant(**terms, spaces=tuple(spaces))


def issue(database: Database, name: str, projects: Sequence[str] | None, *, read_only: bool) -> str:
    """Issue a token for these projects, which are made if they are new; None stands for all."""
    if not _NAME.fullmatch(name):
        raise SayonceError("A name has up to 40 letters, digits, spaces and signs among . @ ' + - _")
    for project in projects or ():
        if not (project.strip() and project.isprintable()) or project.startswith(PERSONAL):
            raise SayonceError(f"{project!r} cannot be a project's name. Give the name of its folder.")
    token = f"sayonce_team_{secrets.token_urlsafe(32)}"
    given = {"hash": token_hash(token), "name": name, "names": projects and list(projects), "only": read_only}
    with database.connection() as connection, connection.transaction():
        rows_of(
            connection,
            "INSERT INTO sayonce.projects (name) SELECT unnest(%(names)s::text[]) ON CONFLICT DO NOTHING",
            given,
        )
        rows_of(
            connection,
            """INSERT INTO sayonce.tokens VALUES (%(hash)s, %(name)s, CASE WHEN %(names)s::text[] IS NOT NULL
            THEN ARRAY(SELECT id FROM sayonce.projects WHERE name = ANY (%(names)s)) END, %(only)s)""",
            given,
        )
    return token


def revoke(database: Database, name: str) -> int:
    """Revoke every token of that name, and return how many there were."""
    if gone := database.rows("DELETE FROM sayonce.tokens WHERE name = %(name)s RETURNING 1", {"name": name}):
        return len(gone)
    raise NotFoundError(f"No token is named {name!r}. `sayonce team tokens` lists them.")


def listing(database: Database) -> list[Json]:
    rows = database.rows(
        """SELECT name, read_only, created_at, CASE WHEN project_ids IS NOT NULL THEN
            ARRAY(SELECT name FROM sayonce.projects WHERE id = ANY (project_ids) ORDER BY name)
        END AS projects FROM sayonce.tokens ORDER BY name, created_at"""
    )
    return [row | {"created_at": iso(row["created_at"].timestamp())} for row in rows]
