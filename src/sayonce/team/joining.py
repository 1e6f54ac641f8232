"""Find the server's project for a machine's, among those that its token may reach."""

from sayonce.errors import NotAllowedError
from sayonce.strings import digest, one_line
from sayonce.sync.wire import Join, Joined
from sayonce.team.access import PERSONAL, Grant, Space
from sayonce.team.database import Connection, Database, lock_schema, rows_of

_SHARED = "SELECT id, name, owner, parent_id, remotes, roots FROM sayonce.projects WHERE owner IS NULL"


def join(database: Database, grant: Grant, asked: Join) -> Joined:
    if asked.personal:
        grant.require_writing()
    with database.connection() as connection, connection.transaction(force_rollback=asked.dry_run):
        lock_schema(connection)  # Two who are both the first must end up in one project.
        reach = {space.id for space in grant.shared}
        everyone = [Space(**row) for row in rows_of(connection, f"{_SHARED} ORDER BY name")]
        reached = [space for space in everyone if grant.all_projects or space.id in reach]
        space = _match(reached, asked, limited=not grant.all_projects) or _new(
            connection, grant, asked, reached
        )
        if not grant.read_only:
            rows_of(
                connection,
                """UPDATE sayonce.projects SET remotes = %(remotes)s, roots = %(roots)s WHERE id = %(id)s""",
                {
                    "id": space.id,
                    "remotes": space.remotes or asked.remotes,
                    "roots": space.roots or asked.roots,
                },
            )
        spaces = {"shared": space.id}
        if asked.personal:
            spaces["summaries"] = _personal(connection, grant.member, space)
            spaces["global"] = _personal(connection, grant.member, None)
    return Joined(member=grant.member, read_only=grant.read_only, project=space.name, spaces=spaces)


def _match(spaces: list[Space], asked: Join, *, limited: bool) -> Space | None:
    """Return the space of this repository. Forks stay apart, unless the token is for that very project."""
    by_remote = [space for space in spaces if set(space.remotes) & set(asked.remotes)]
    by_root = [
        space
        for space in spaces
        if set(space.roots) & set(asked.roots) and (limited or not (space.remotes and asked.remotes))
    ]
    unclaimed = [space for space in spaces if not (space.remotes or space.roots)]
    by_name = [space for space in unclaimed if space.name == asked.name or (limited and len(spaces) == 1)]
    return next(iter(by_remote or by_root or by_name), None)


def _new(connection: Connection, grant: Grant, asked: Join, reached: list[Space]) -> Space:
    if grant.read_only or not grant.all_projects:
        names = ", ".join(space.name for space in reached[:20]) or "no project yet"
        raise NotAllowedError(
            f"This token reaches {names}, and {asked.name} is another repository. "
            "Run this in a clone of that one, or ask for a token for this one."
        )
    short = one_line(asked.name, 120).lstrip(PERSONAL) or "project"
    taken = {space.name for space in reached}
    longer = [*asked.remotes[:1], f"{short}-{digest(asked.roots, len(taken))[:8]}"]
    name = next(name for name in (short, *longer) if name not in taken and not name.startswith(PERSONAL))
    sql = "INSERT INTO sayonce.projects (name) VALUES (%(name)s) RETURNING id"
    [row] = rows_of(connection, sql, {"name": name})
    return Space(id=row["id"], name=name, owner=None, parent_id=None, remotes=(), roots=())


def _personal(connection: Connection, member: str, parent: Space | None) -> str:
    [row] = rows_of(
        connection,
        """INSERT INTO sayonce.projects (name, owner, parent_id) VALUES (%(name)s, %(owner)s, %(parent)s)
        ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id""",
        {
            "name": PERSONAL + member + (f"/{parent.name}" if parent else ""),
            "owner": member,
            "parent": parent and parent.id,
        },
    )
    return str(row["id"])
