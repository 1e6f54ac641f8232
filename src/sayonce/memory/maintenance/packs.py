"""Skills as files: mnemos's JSON packs, and the `SKILL.md` of an Agent Skills folder."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sayonce.documents import read_yaml, split_front_matter, with_front_matter
from sayonce.errors import SayonceError
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.maintenance.skill_text import Skill
from sayonce.model import Filter, Json, Kind, Memory, Origin, Status, iso
from sayonce.rows import read_rows
from sayonce.strings import digest, one_line

VERSION = 1
_OUR_BODY = re.compile(r"(?:## Avoid[ \t]*\n(.*?))?(?:^## Do[ \t]*\n(.*))?", re.DOTALL | re.MULTILINE)
_NAME_LIMIT, _DESCRIPTION_LIMIT = 64, 1_024  # Of the Agent Skills format.


def read(text: str) -> list[Skill]:
    """A pack or a SKILL.md, told apart by content."""
    text = re.sub(r"\r\n?", "\n", text)
    if parts := split_front_matter(text):
        return [_from_markdown(*parts)]
    if not re.match(r"(?:\s|(?:#|//|```).*)*+[{\[]", text):
        raise SayonceError("it is neither a skill pack (JSON) nor a SKILL.md, which opens with `---`.")
    skills = []
    for row in read_rows(io.BufferedReader(io.BytesIO(text.encode()))):
        if isinstance(row.content, SayonceError):
            raise SayonceError(f"line {row.line}: {row.content}")
        skills += read_pack(row.content)
    if not skills:
        raise SayonceError("it holds no skill pack.")
    return skills


def read_pack(pack: Json) -> list[Skill]:
    if str(pack.get("version")) not in (str(VERSION), f"{VERSION}.0"):
        raise SayonceError(
            f"its version is {pack.get('version')!r}; only packs of version {VERSION} are read."
        )
    rows = pack.get("skills")
    if not rows or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise SayonceError("`skills` must be a list of one or more objects.")
    return [
        Skill(
            name=_text(row, "name", f"skill {number}", required=True),
            when=_text(row, "description", f"skill {number}"),
            avoid=_text(row, "pitfalls", f"skill {number}"),
            do=_text(row, "procedure", f"skill {number}", required=True),
            tags=_tags(row.get("tags")),
        )
        for number, row in enumerate(rows, 1)
    ]


def as_pack(skills: Sequence[Skill], project: str | None, now: float) -> Json:
    """mnemos refuses a key that it does not know, and a skill without a procedure."""
    rows = [
        {"name": name, "description": skill.when, "procedure": skill.do or skill.avoid}
        | ({"pitfalls": skill.avoid} if skill.avoid and skill.do else {})
        | ({"tags": list(skill.tags)} if skill.tags else {})
        for name, skill in zip(_unique([skill.name for skill in skills]), skills, strict=True)
    ]
    source = {"name": "sayonce"} | ({"project": project} if project else {})
    return {"version": VERSION, "created_at": iso(now), "source": source, "skills": rows}


def as_folders(skills: Sequence[Skill]) -> dict[str, str]:
    """The text of each SKILL.md, by the name of its folder."""
    files = {}
    for name, skill in zip(_unique([_slug(skill.name) for skill in skills]), skills, strict=True):
        front: Json = {"name": name, "description": one_line(skill.when or skill.name, _DESCRIPTION_LIMIT)}
        front["metadata"] = {"title": skill.name} | ({"tags": ", ".join(skill.tags)} if skill.tags else {})
        sections = [
            f"## {title}\n\n{part}" for title, part in (("Avoid", skill.avoid), ("Do", skill.do)) if part
        ]
        body = "\n\n".join(sections) if skill.avoid else skill.do
        files[name] = with_front_matter(front, body)
    return files


def import_all(ctx: LocalContext, project_id: str, files: list[tuple[str, str]]) -> list[ingest.Stored]:
    """Import the skills of these files, each a name and a text. If one is bad, none goes in."""
    stored = []
    with ctx.store.write():
        for name, text in files:
            try:
                stored += take_in(ctx, read(text), project_id, name)
            except SayonceError as error:
                raise SayonceError(f"{name}: {error} Nothing was imported.") from error
    return stored


def take_in(ctx: LocalContext, skills: Sequence[Skill], project_id: str | None, source: str) -> list[Stored]:
    """Store all skills or none. A changed one replaces the imported one of its name, never the user's."""
    where = Filter(projects=(project_id,), kinds=(Kind.SKILL,), statuses=())
    stored = []
    with ctx.store.write():
        for skill in skills:
            draft = Memory(
                kind=Kind.SKILL,
                origin=Origin.IMPORT,
                title=skill.name,
                text=skill.text,
                tags=skill.tags,
                author=source,
                project_id=project_id,
            )
            # As it would be stored, so that a skill with a secret in it is known the second time.
            admitted = ingest.admit(draft, ctx.config.privacy.patterns, ctx.now())
            named = [known for known in ctx.store.memories.find(where) if known.title == admitted.title]
            live = [known for known in named if known.status is not Status.SUPERSEDED]
            if same := next((known for known in live or named[:1] if known.text == admitted.text), None):
                stored.append(Stored(same, Outcome.UNCHANGED))
                continue
            version = 1 + max((known.details.get("version", 1) for known in named), default=0)
            uid = digest("pack", project_id, admitted.title, admitted.text, version)
            draft = replace(draft, uid=uid, details={"version": version})
            earlier = [known for known in live if known.origin is Origin.IMPORT]
            stored.append(ingest.remember(ctx, draft, replacing=earlier))
    return stored


def _from_markdown(header: str, body: str) -> Skill:
    front = read_yaml(header)
    if not isinstance(front, dict) or not body.strip():
        raise SayonceError("a SKILL.md needs `name` and `description` between its `---` lines, and a body.")
    extra = front["metadata"] if isinstance(front.get("metadata"), dict) else {}
    parts = _OUR_BODY.fullmatch(body.strip())
    avoid, do = map(str.strip, parts.groups("")) if parts else ("", body.strip())
    return Skill(
        name=_text(extra, "title", "its metadata") or _text(front, "name", "the header", required=True),
        when=_text(front, "description", "the header"),
        avoid=avoid,
        do=do,
        tags=_tags(extra.get("tags") or front.get("tags")),
    )


def _text(row: Json, key: str, place: str, *, required: bool = False) -> str:
    value = row.get(key) or ""
    if not isinstance(value, str):
        raise SayonceError(f"`{key}` of {place} must be text, not {type(value).__name__}.")
    if required and not value.strip():
        raise SayonceError(f"{place} has no `{key}`.")
    return value.strip()


def _tags(value: Any) -> tuple[str, ...]:
    tags = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    # Never the text of a nested list: a few YAML aliases can stand for gigabytes.
    return tuple(filter(None, (str(tag).strip() for tag in tags if isinstance(tag, str | int))))


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[: _NAME_LIMIT - 4].strip("-") or "skill"


def _unique(names: Sequence[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        choices = (f"{name}-{number}" if number > 1 else name for number in range(1, len(names) + 2))
        taken.append(next(choice for choice in choices if choice not in taken))
    return taken
