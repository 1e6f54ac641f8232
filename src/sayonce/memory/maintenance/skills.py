"""Turn three or more related corrections or saved fixes into one skill, and keep it true to them.

A skill quotes its sources and adds nothing, since it is delivered in their place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sayonce.details import Details, filled
from sayonce.language.authorship import typed_text
from sayonce.language.compare.statement import read
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.memory.maintenance.change import DreamChange
from sayonce.memory.maintenance.skill_text import Skill
from sayonce.memory.maintenance.topics import LEAST, MOST, Bond, Topic, Topics
from sayonce.model import Filter, Kind, Memory, Origin, Status
from sayonce.store import Store
from sayonce.strings import digest, one_line

_SOURCES = (Kind.FEEDBACK, Kind.FIX)
_CONSIDERED = 400  # The latest ones that are in no skill yet.
_LONGEST_SOURCE = 1_000  # Characters. A longer text is a document, which is better delivered by itself.
_DISSOLVED = "fewer than three of its sources still stand"


def changes(ctx: LocalContext, project_id: str | None, leaving: set[int]) -> Iterator[DreamChange]:
    """Rebuild, extend and create. `leaving` holds the memories that this run takes out of force."""
    skills = ctx.store.memories.find(
        Filter(projects=(project_id,), kinds=(Kind.SKILL,), statuses=()), oldest_first=True
    )
    kept = {skill.id: _members(ctx.store, skill, leaving) for skill in skills if _is_maintained(skill)}
    kept = {skill_id: members for skill_id, members in kept.items() if len(members) >= LEAST}
    taken = {member.uid for members in kept.values() for member in members}
    # A skill that a person retired or reworded keeps its sources, or it would be made again at once.
    for skill in skills:
        if not _is_maintained(skill) and skill.details.get("retired") != _DISSOLVED:
            taken.update(skill.details.get("made_from", ()))
    found = ctx.store.memories.find(Filter(projects=(project_id,), kinds=_SOURCES), oldest_first=True)
    loose = [m for m in found if m.uid not in taken and m.id not in leaving and _may_join(m)][-_CONSIDERED:]
    topics = Topics(ctx, [*loose, *(member for members in kept.values() for member in members)])
    for skill in filter(_is_maintained, skills):
        members = kept.get(skill.id, [])
        bond, key = skill.details["topic"]
        while members and len(members) < MOST:
            joining = next((m for m in loose if topics.fits(m, Topic(Bond(bond), key), members)), None)
            if joining is None:
                break
            members.append(joining)
            loose.remove(joining)
        yield from _revision(ctx, skill, members)
    for topic, members in topics.groups(loose):
        if not any(ctx.store.tombstones.get(_uid(member.uid)) for member in members):
            details: Details = {"topic": [int(topic.bond), topic.key], "anchor": members[0].uid}
            blank = Memory(
                text="", uid=_uid(members[0].uid), title=topics.name(topic, members), details=details
            )
            draft = _built(blank, members)
            yield DreamChange(
                "skill", draft, _made_from(members), partial(_store, ctx, draft), tuple(members)
            )


def keep_true(ctx: LocalContext) -> None:
    """Rebuild each skill whose sources have changed. It cannot wait for `dream`: it would quote old words."""
    projects = (None, *(project.id for project in ctx.store.projects.all()))
    for skill in ctx.store.memories.find(Filter(projects=projects, kinds=(Kind.SKILL,))):
        if _is_maintained(skill):
            for change in _revision(ctx, skill, _members(ctx.store, skill, set())):
                change.apply(ctx)


def sources_of(store: Store, skill: Memory) -> list[Memory]:
    return list(filter(None, map(store.memories.by_uid, skill.details.get("made_from", ()))))


def _is_maintained(skill: Memory) -> bool:
    ours = skill.uid == _uid(skill.details.get("anchor")) and skill.origin in (Origin.USER, Origin.AGENT)
    return ours and skill.status is Status.ACTIVE


def _may_join(memory: Memory) -> bool:
    """Return whether it may go into a skill, which is briefed in every session.

    A teammate's would lose its author, and sync back. A captured fix is told at its error, and logs never.
    """
    fits = memory.status is Status.ACTIVE and len(memory.text) <= _LONGEST_SOURCE
    is_read = memory.instruction_file or memory.is_kept_by("claude-code")
    if not fits or memory.paths or is_read or memory.origin in (Origin.TEAM, Origin.TOOL):
        return False
    return 2 * len(typed_text(memory.text)) > len(memory.text)


def _members(store: Store, skill: Memory, leaving: set[int]) -> list[Memory]:
    """Return a skill's sources, with each replaced one exchanged for its successor."""
    members: dict[int, Memory] = {}
    for source in sources_of(store, skill):
        seen = {source.id}
        while source.status is Status.SUPERSEDED and (later := store.memories.replacing(source.uid)):
            if later[0].id in seen:
                break
            source = later[0]
            seen.add(source.id)
        if _may_join(source) and source.id not in leaving and source.project_id == skill.project_id:
            members[source.id] = source
    return list(members.values())


def _revision(ctx: LocalContext, skill: Memory, members: list[Memory]) -> Iterator[DreamChange]:
    if len(members) < LEAST:
        yield DreamChange("dissolved", skill, _DISSOLVED, partial(ingest.retire, ctx, skill, _DISSOLVED))
        return
    draft = _built(skill, members)
    if draft.details["quoted"] != skill.details.get("quoted"):
        detail = f"version {draft.details['version']}, {_made_from(members)}"
        yield DreamChange("revised", skill, detail, partial(_store, ctx, draft), tuple(members))


def _store(ctx: LocalContext, draft: Memory) -> None:
    known = ctx.store.memories.by_uid(draft.uid)
    if known and known.status is Status.SUPERSEDED:  # It was dissolved, and has three sources again.
        transitions.activate(ctx, known)
        draft = replace(draft, details=draft.details | {"version": known.details.get("version", 0) + 1})
    ingest.refresh(ctx, draft)


def _built(skill: Memory, members: Sequence[Memory]) -> Memory:
    members = sorted(members, key=lambda member: (member.time, member.uid))
    name = skill.title
    files = [file for file, _ in Counter(f for member in members for f in member.files).most_common(5)]
    occasion = f"work that involves {name}"
    places = ", ".join(file for file in files if file != name)
    lines = [line for member in members for line in _lines(member)]
    text = Skill(
        name=name,
        when=f"{occasion} ({places})" if places else occasion,
        avoid="\n".join(dict.fromkeys(f"- {words}" for avoid, words in lines if avoid)),
        do="\n".join(dict.fromkeys(f"- {words}" for avoid, words in lines if not avoid)),
    ).text
    made_from = [member.uid for member in members]
    return Memory(
        uid=skill.uid,
        kind=Kind.SKILL,
        # It has the user's authority only if every word in it is the user's.
        origin=Origin.USER if all(member.origin is Origin.USER for member in members) else Origin.AGENT,
        title=name,
        text=text,
        tags=tuple(dict.fromkeys(tag for member in members for tag in member.tags)),
        files=tuple(files),
        project=members[0].project,
        project_id=members[0].project_id,
        time=members[-1].time,
        details=filled(
            Details(
                topic=skill.details["topic"],
                anchor=skill.details["anchor"],
                imported=any(member.origin is Origin.IMPORT for member in members),
                made_from=made_from,
                quoted=digest(text, *made_from),
                version=skill.details.get("version", 0) + 1,
            )
        ),
    )


def _lines(source: Memory) -> Iterator[tuple[bool, str]]:
    """Yield a source's lines, each with whether it belongs under Avoid."""
    words = " ".join(source.text.split())
    claims = read(source.text).claims
    forbids = source.kind is not Kind.FIX and bool(claims) and all(claim.negated for claim in claims)
    yield forbids, words
    tried = str(source.details.get("tried") or "")
    if tried and tried not in source.text and not forbids:
        because = str(source.details.get("wrong_because") or "")
        reason = f": {one_line(because, 200)}" if because and because not in source.text else ""
        yield True, one_line(tried, 120) + reason


def _made_from(members: Sequence[Memory]) -> str:
    return "from " + ", ".join(f"#{member.id}" for member in members)


def _uid(anchor: object) -> str:
    return digest("skill", anchor)
