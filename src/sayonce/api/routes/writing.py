"""Save, revise and forget memories."""

import json
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator

from sayonce.api.callers import LARGEST_ID
from sayonce.api.scope import AnyProject, MemoryId, SharedContext, Teams, TheCaller, TheContext
from sayonce.edge.surrogates import parse_json
from sayonce.errors import SayonceError, UnavailableError
from sayonce.memory.delivery import steps
from sayonce.memory.editing import forget, remask, revise, undo
from sayonce.memory.editing.save import save
from sayonce.memory.editing.undo import undoable
from sayonce.memory.ingest import Stored
from sayonce.memory.queries.filters import choice
from sayonce.memory.queries.gate import hidden_from
from sayonce.model import Json, Kind, Memory

router = APIRouter(tags=["write"])
Ids = Annotated[list[Annotated[int, Field(ge=0, le=LARGEST_ID)]], Field(max_length=1_000)]
Shown = Annotated[list[str] | None, Field(description="The keys of the only reviews that this answers.")]
_NAMES = {
    "confirm": "confirmation",
    "keep": "ruling",
    "reword": "edit",
    "reject": "rejection",
    "retire": "retirement",
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt key would otherwise be a silent loss.

    @model_validator(mode="before")
    @classmethod
    def _without_surrogates(cls, given: object) -> object:
        return parse_json(json.dumps(given, default=str))


class Draft(Body):
    text: str
    title: str = ""
    kind: str | None = None
    tags: list[str] = []
    files: list[str] = []
    paths: Annotated[list[Annotated[str, Field(max_length=300)]], Field(max_length=50)] = []
    replaces: Ids = []
    everywhere: bool = Field(False, description="Make it global, and take in the project's own copy.")
    private: bool = False


class Revision(Body):
    action: revise.Ruling
    text: str = ""
    reason: str = ""
    reviews: Shown = None
    edited_from: str | None = Field(None, description="The text that a rewording started from.")


class Rulings(Body):
    ids: Ids
    action: revise.Ruling
    reason: str = ""
    reviews: Shown = None


class Marks(Body):
    pinned: bool | None = None
    enforced: bool | None = None
    make_global: bool = False


class Chosen(Body):
    ids: Ids


class ManyMarks(Marks, Chosen):
    make_local: bool = Field(False, description="Keep them to the project of this request.")


class Undoing(Body):
    entry: str | None = Field(None, max_length=64, description="An answer's `undo`. By default, the latest.")


class Forgetting(Chosen):
    plan: str | None = None


def outcome(stored: Stored) -> Json:
    return stored.memory.to_json() | {
        "outcome": stored.outcome,
        "replaced": [old.id for old in stored.replaced],
    }


@router.post("/memories")
def save_memory(
    ctx: SharedContext, caller: TheCaller, project: AnyProject, teams: Teams, draft: Draft
) -> Json:
    """Store a memory; with no project, a global one. The user's is shared with a team unless `private`."""
    memory = Memory(
        text=draft.text,
        title=draft.title,
        tags=tuple(draft.tags),
        files=tuple(draft.files),
        details={"paths": draft.paths} if draft.paths else {},
    )
    kind = choice(Kind, draft.kind) if draft.kind else None
    with ctx.scheduler.foreground(), undoable(ctx, caller, "save") as receipt:
        stored = save(
            ctx,
            caller,
            project,
            memory,
            kind,
            draft.replaces,
            everywhere=draft.everywhere,
            teams=teams,
            private=draft.private,
        )
    return outcome(stored) | receipt


@router.post("/memories/{memory_id}/revise")
def revise_memory(ctx: SharedContext, caller: TheCaller, memory_id: MemoryId, revision: Revision) -> Json:
    """Confirm, keep, reword, reject or retire a memory, which settles its reviews."""
    with undoable(ctx, caller, _NAMES[revision.action]) as receipt:
        stored = revise.revise(
            ctx,
            caller,
            memory_id,
            revision.action,
            revision.text,
            revision.reason,
            shown=revision.reviews,
            edited_from=revision.edited_from,
        )
    return outcome(stored) | receipt


@router.post("/reviews")
def revise_memories(ctx: TheContext, caller: TheCaller, rulings: Rulings) -> Json:
    """Confirm, keep, reject or retire several memories: all of them, or none."""
    with undoable(ctx, caller, _NAMES[rulings.action]) as receipt:
        results = revise.revise_all(ctx, caller, rulings.ids, rulings.action, rulings.reason, rulings.reviews)
    return {"results": list(map(outcome, results))} | receipt


@router.patch("/memories/{memory_id}")
def mark_memory(ctx: TheContext, caller: TheCaller, memory_id: MemoryId, marks: Marks) -> Json:
    """Pin it, enforce it, or make it hold in every project."""
    with undoable(ctx, caller, _name_of(marks)):
        memory = revise.mark(ctx, caller, memory_id, **marks.model_dump())
    return _marked(ctx, memory, marks)


@router.patch("/memories")
def mark_memories(ctx: TheContext, caller: TheCaller, project: AnyProject, marks: ManyMarks) -> Json:
    """Mark or move several memories. One that is `refused` does not stop the others."""
    only_in = project if marks.make_local else None
    if marks.make_local and (project is None or project.excluded):
        raise SayonceError("Name the project to keep it to, which must not be excluded.")
    given, results, refused = marks.model_dump(exclude={"ids", "make_local"}), [], []
    with undoable(ctx, caller, _name_of(marks)) as receipt, ctx.store.write():
        for memory_id in dict.fromkeys(marks.ids):
            try:
                results.append(revise.mark(ctx, caller, memory_id, **given, only_in=only_in))
            except UnavailableError:
                raise
            except SayonceError as refusal:
                refused.append(str(refusal))
    return {
        "results": [_marked(ctx, memory, marks) for memory in results],
        "refused": list(dict.fromkeys(refused)),
    } | receipt


def _marked(ctx: TheContext, memory: Memory, marks: Marks) -> Json:
    return memory.to_json() | ({"trial": steps.trial(ctx, memory)} if marks.enforced else {})


def _name_of(marks: Marks) -> str:
    if marks.enforced is not None:
        return "enforcement" if marks.enforced else "end of enforcement"
    return "move" if marks.pinned is None else "pin" if marks.pinned else "unpin"


@router.post("/undo")
def undo_change(ctx: TheContext, caller: TheCaller, undoing: Undoing) -> Json:
    """Take back one save, ruling or mark of the user's. What has changed since is `kept`."""
    return undo.undo(ctx, caller, undoing.entry).to_json()


@router.get("/pattern-matches")
def count_pattern_matches(ctx: TheContext) -> Json:
    """Count the stored memories and events that `privacy.patterns` match."""
    return remask.count(ctx)


@router.post("/pattern-matches/mask")
def mask_pattern_matches(ctx: TheContext, caller: TheCaller) -> Json:
    """Mask what `privacy.patterns` match in all that is stored. This cannot be undone."""
    return remask.mask(ctx, caller)


@router.post("/forget/plan")
def plan_forgetting(ctx: TheContext, caller: TheCaller, chosen: Chosen) -> Json:
    """List what forgetting these would destroy (`results`), blank and leave. Changes nothing."""
    return forget.preview(ctx, caller, chosen.ids).to_json(hidden_from(ctx, caller))


@router.post("/forget")
def forget_memories(ctx: TheContext, caller: TheCaller, chosen: Forgetting) -> Json:
    """Destroy these memories, and blank their copies. Given a preview's `plan`, only if it still holds."""
    plan = forget.forget(ctx, caller, chosen.ids, chosen.plan)
    return {"forgotten": list(plan.destroyed), "remaining": list(plan.remaining)}
