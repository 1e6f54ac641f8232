"""Statistics, consolidation, skills, replay and cleanup."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from sayonce.api.callers import LARGEST_ID
from sayonce.api.routes.writing import Body
from sayonce.api.scope import (
    AnyProject,
    MemoryId,
    OneProject,
    TheCaller,
    TheContext,
    TheDaemon,
    TheScope,
)
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.memory.ingest.gate import refuse_excluded
from sayonce.memory.maintenance import dream, packs, replay, retention, skills, stats
from sayonce.memory.maintenance.skill_text import Skill
from sayonce.memory.queries import gate
from sayonce.memory.queries.browse import existing
from sayonce.memory.queries.filters import build_filter
from sayonce.memory.queries.recap import recap
from sayonce.model import Filter, Json, Kind, Memory, Status
from sayonce.store import Store

router = APIRouter(tags=["learn"])
_SETTLE_SECONDS = 60


class SkillFile(Body):
    name: str = Field(description="The file's name, by which its skills are labelled.")
    text: str = Field(description="A mnemos pack, or a SKILL.md.")


@router.get("/stats")
def get_stats(
    ctx: TheContext, project: AnyProject, scope: TheScope, days: Annotated[int, Query(ge=0, le=366)] = 0
) -> Json:
    """Counts for `today`, twelve `weeks` and so many `days`; deliveries' `outcomes`; `disk` in bytes."""
    return {"project": project and project.name} | stats.stats(ctx, scope, days)


@router.get("/recap")
def get_recap(ctx: TheContext, scope: TheScope, since: str = "", until: str = "") -> Json:
    """What was `done` on each of the `days`, by project and branch, and what is `open`."""
    return recap(ctx, build_filter(scope, ctx.now(), since=since, until=until))


@router.post("/internal/dream", include_in_schema=False)
def run_dream(daemon: TheDaemon, ctx: TheContext, scope: TheScope, dry_run: bool = False) -> Json:
    """Merge, lapse, make skills, raise reviews, decay and expire."""
    daemon.settle(_SETTLE_SECONDS)  # The result must not depend on whether the model has loaded yet.
    return dream.dream(ctx, scope, dry_run=dry_run)


@router.post("/internal/cleanup", include_in_schema=False)
def cleanup(
    ctx: TheContext,
    project: AnyProject,
    scope: TheScope,
    caller: TheCaller,
    days: Annotated[int | None, Query(ge=0, le=100_000)] = None,
    threshold: float | None = None,
    confirm: bool = False,
) -> Json:
    """Without `confirm`, nothing is removed."""
    if confirm and caller.agent:
        raise NotAllowedError("Only the user can confirm a cleanup. Ask them to, in their own terminal.")
    return retention.cleanup(ctx, [project.id] if project else scope, days, threshold, confirm=confirm)


@router.get("/replay")
def get_replay(
    ctx: TheContext,
    project: AnyProject,
    caller: TheCaller,
    session: Annotated[str, Query(min_length=1, description="An id, the start of one, or `last`.")],
) -> Json:
    """A session as `markdown`, with what was `learned` or `overturned` since."""
    return replay.replay(ctx, session, project.id if project else None, gate.hidden_sessions(ctx, caller))


@router.get("/internal/skills", include_in_schema=False)
def export_skills(
    ctx: TheContext,
    project: AnyProject,
    scope: TheScope,
    id: Annotated[list[Annotated[int, Field(ge=0, le=LARGEST_ID)]] | None, Query()] = None,
    format: Literal["pack", "folders"] = "pack",
) -> Json:
    """The active skills, or those named: as a mnemos pack, or as each SKILL.md by the name of its folder."""
    where = Filter(projects=scope, kinds=(Kind.SKILL,))
    chosen = (
        [_skill(ctx.store, one) for one in id] if id else ctx.store.memories.find(where, oldest_first=True)
    )
    if not chosen:
        raise SayonceError("There is no skill to export. `sayonce skill list --all-projects` looks further.")
    if held := [memory.id for memory in chosen if memory.status is Status.QUARANTINED]:
        raise NotAllowedError(f"#{held[0]} is quarantined. Settle it with `sayonce review` first.")
    parts = [Skill.of(memory) for memory in chosen]
    if format == "folders":
        return packs.as_folders(parts)
    return packs.as_pack(parts, project.name if project else None, ctx.now())


@router.get("/internal/skills/{memory_id}", include_in_schema=False)
def show_skill(ctx: TheContext, memory_id: MemoryId) -> Json:
    """A skill, with its `version` and the memories that it was `made_from`."""
    skill = _skill(ctx.store, memory_id)
    sources = [source.to_json() for source in skills.sources_of(ctx.store, skill)]
    return skill.to_json() | {"version": skill.details.get("version", 1), "made_from": sources}


@router.post("/internal/skills", include_in_schema=False)
def import_skills(ctx: TheContext, project: OneProject, files: list[SkillFile]) -> Json:
    """If one file is bad, none goes in."""
    refuse_excluded(project)
    stored = packs.import_all(ctx, project.id, [(file.name, file.text) for file in files])
    return {"results": [one.memory.to_json() | {"outcome": one.outcome} for one in stored]}


def _skill(store: Store, memory_id: int) -> Memory:
    memory = existing(store, memory_id)
    if memory.kind is not Kind.SKILL:
        raise SayonceError(f"#{memory.id} is a {memory.kind}, not a skill. `sayonce skill list` has the ids.")
    return memory
