"""What the viewer and the widget show first: whether anything changed, a few counts, and the rules."""

import os
from dataclasses import replace
from datetime import date, datetime, time

from sayonce.edge import launchers
from sayonce.memory.context import LocalContext
from sayonce.memory.queries import browse
from sayonce.memory.queries.instructions import each_rule_once
from sayonce.model import STANDING, Filter, Json, Memory, Project, ReviewKind


def change_token(ctx: LocalContext) -> Json:
    """Return a `stamp` that differs after each new event and each change of a memory."""
    store = ctx.store
    return {
        "stamp": f"{store.memories.last_change()}.{store.events.last_id()}",
        "paused": store.projects.paused_since(None) is not None,
        "troubles": [*ctx.problems(), *filter(None, [launcher_problem(ctx)])],
    }


def launcher_problem(ctx: LocalContext) -> str:
    """Return why no agent can reach us, with the cure. Empty if the programs that they run are in place."""
    for path in (launchers.path_of(str(ctx.home), name) for name in (launchers.HOOK, launchers.BRIDGE)):
        if not os.path.exists(path):
            return f"Agents cannot reach sayonce: {path} is missing. Run `sayonce doctor --repair`."
    return ""


def capture_problem(ctx: LocalContext, project: Project | None) -> str:
    """Return why nothing is captured in this project, with the cure. Empty if all is."""
    if project and ctx.projects.is_excluded(project.id):
        cure = f"`sayonce projects exclude --undo {project.name}` changes that."
        return f"{project.name} is excluded: nothing is captured there, and agents are told nothing. {cure}"
    if ctx.store.projects.paused_since(None) is not None:
        return "Capture is paused. Nothing that happens now is recorded."
    return ""


def counts(ctx: LocalContext, where: Filter) -> Json:
    """Count memories, rules and reviews. A rule counts once, however many instruction files repeat it."""
    once = each_rule_once(ctx, where)

    def tally(among: Filter) -> Json:
        kinds = ctx.store.memories.counts_by_kind(among)
        return {"memories": sum(kinds.values()), "standing": sum(kinds.get(kind, 0) for kind in STANDING)}

    midnight = datetime.combine(date.fromtimestamp(ctx.now()), time.min).timestamp()
    today = tally(replace(once, since=midnight))
    asked = [question.kind for question in browse.questions(ctx.store, where)]
    return tally(once) | {
        "today": today,
        "reviews": len(asked),
        "candidates": asked.count(ReviewKind.CANDIDATE),
    }


def rules(
    ctx: LocalContext, where: Filter, limit: int, words: str = "", *, unconfirmed: bool = False
) -> list[Json]:
    """The pinned, then the latest; each with how often it was `delivered`, and the `cues` that call it up.

    Only those that hold each of the `words`, or a part of one: a list to act on takes no near matches.
    """
    memories, wanted = ctx.store.memories, words.casefold().split()
    pinned = {memory.id for memory in memories.pinned()}
    among = where if wanted else each_rule_once(ctx, where)  # A search finds a line by its own id or words.
    ids = memories.ids(replace(among, kinds=where.kinds or STANDING))
    ids.sort(key=lambda one: one not in pinned)

    def is_wanted(memory: Memory) -> bool:
        text = f"#{memory.id} {memory.full_text} {' '.join(memory.paths)}".casefold()
        return all(word in text for word in wanted) and (memory.unconfirmed or not unconfirmed)

    chosen = filter(is_wanted, memories.get_many(ids if wanted or unconfirmed else ids[:limit]))
    return [
        memory.to_json() | {"delivered": browse.times_delivered(ctx, memory), **browse.checks_json(memory)}
        for memory in list(chosen)[:limit]
    ]
