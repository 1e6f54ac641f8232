"""The tools, but for `memory_why`. A model reads their docstrings in every session, so each word costs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator

from sayonce.api.mcp.request import MAX_RESULTS, ToolRequest
from sayonce.errors import SayonceError
from sayonce.memory.capture.quotes import save_for_agent
from sayonce.memory.delivery import brief, render
from sayonce.memory.editing import revise
from sayonce.memory.editing.save import as_correction
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.queries import browse, graph, search
from sayonce.memory.queries.filters import build_filter, choice
from sayonce.model import Filter, Kind, Memory, Status

Tool = Callable[..., list[str]]
# Models copy an id as they saw it, with its "#".
Id = Annotated[int, BeforeValidator(lambda given: given.lstrip("#") if isinstance(given, str) else given)]
INSTRUCTIONS = (
    "sayonce remembers earlier sessions, the user's rules and decisions, and commits. It captures "
    "them by itself. Search it before you ask the user to repeat something or redo an investigation: "
    "memory_search, then memory_get with the few ids that matter. When the user corrects you or states a "
    "lasting rule, call memory_save with their exact words as quote."
)
_NOTHING = "Nothing matches. Try other words, or fewer filters."


def memory_search(
    request: ToolRequest,
    query: str,
    limit: int = 10,
    kind: str = "",
    file: str = "",
    since: str = "",
    as_of: str = "",
) -> list[str]:
    """Search earlier work, rules, decisions, fixes and commits, in plain words. Gives one line a hit; fetch
    the ones that matter with memory_get. kind: comma-separated from rule, feedback, decision, fix,
    observation, commit, prompt, session_summary, note. since and as_of are dates.
    """
    where = build_filter(request.scope, request.ctx.now(), kinds=[kind], file=file, since=since, as_of=as_of)
    return request.index(browse.search_for_agent(request.ctx, query, where, bounded(limit))) or [_NOTHING]


def memory_timeline(
    request: ToolRequest, id: Id | None = None, query: str = "", before: int = 5, after: int = 5
) -> list[str]:
    """What happened before and after a memory, given by id or as the best match of a query."""
    where = Filter(projects=request.scope)
    anchor = browse.anchor(request.ctx, where, id, query)
    if anchor is None or anchor.status is Status.QUARANTINED:
        return [_NOTHING]
    return request.index(
        browse.timeline(request.ctx.store, anchor, bounded(before, 0), bounded(after, 0), where), anchor
    )


def memory_get(request: ToolRequest, ids: list[Id], raw: bool = False) -> list[str]:
    """The full text, sources and history of memories. raw adds the captured tool output."""
    wanted = list(dict.fromkeys(ids))[:MAX_RESULTS]
    found = request.ctx.store.memories.get_many(wanted)
    missing = [f"#{one}" for one in wanted if one not in {memory.id for memory in found}]
    if not found:
        raise SayonceError(
            f"There is no memory {', '.join(missing) or 'named'}. memory_search gives the ids."
        )
    return request.full_texts(found, raw=raw) + ([f"Not found: {', '.join(missing)}."] if missing else [])


def memory_save(
    request: ToolRequest,
    content: str,
    title: str = "",
    memory_type: str = "note",
    tags: str | list[str] = "",
    replaces: Id | None = None,
    tried: str = "",
    wrong_because: str = "",
    quote: str = "",
) -> list[str]:
    """Save what the code cannot tell a later session: a reason, a dead end, a decision. When the user
    states something lasting, give their exact words as quote: it then stands as their rule, and otherwise
    as your note. memory_type: note, decision, rule, feedback or security. For a
    correction, give tried and wrong_because, and the fix as content. replaces: the id of a memory that this
    outdates.
    """
    draft = Memory(text=content, title=title, tags=tuple(tags.split(",") if isinstance(tags, str) else tags))
    draft, kind = as_correction(draft, choice(Kind, memory_type or "note"), tried, wrong_because)
    olds = [] if replaces is None else [replaces]
    note = replace(draft, kind=kind)
    stored, refusal = save_for_agent(request.ctx, request.caller, request.one_project(), note, olds, quote)
    if refusal:
        return [_outcome_line(stored, "Saved as"), f"It is your note, not the user's rule: {refusal}."]
    if quote.strip():
        return [
            _outcome_line(stored, "Saved as the user's rule"),
            render.flat(stored.memory.text, render.WHOLE),
        ]
    return [_outcome_line(stored, "Saved as")]


def memory_revise(
    request: ToolRequest,
    id: Id,
    action: Literal["confirm", "reword", "reject", "retire", "keep"],
    text: str = "",
    reason: str = "",
) -> list[str]:
    """Rule on a memory or settle its review. confirm: it should last. reword: give better text. reject: it
    never held. retire: it no longer holds. keep: leave as is. A change to the user's own memory waits for
    their approval.
    """
    stored = revise.revise(request.ctx, request.caller, id, revise.Ruling(action), text, reason)
    return [_outcome_line(stored, "Done:")]


def memory_recent(request: ToolRequest, limit: int = 10) -> list[str]:
    """The latest memories."""
    latest = request.ctx.store.memories.find(Filter(projects=request.scope), bounded(limit))
    return request.index(latest) or ["There is no memory yet."]


def memory_similar(request: ToolRequest, query: str, limit: int = 5) -> list[str]:
    """Memories close in meaning to a text."""
    return request.index(
        search.similar(request.ctx, query, Filter(projects=request.scope), bounded(limit))
    ) or [_NOTHING]


def memory_context(request: ToolRequest, topic: str = "") -> list[str]:
    """The project's briefing: standing rules, decisions and where work stopped. Call it first if no
    <sayonce> block opened this session.
    """
    project, agent = request.one_project(), request.caller.agent
    text = brief(
        request.ctx, project, checkout=request.checkout, agent=agent, topic=topic, overview=True
    ).text
    return text.splitlines()[1:-1] or ["There is nothing to tell yet."]


def memory_graph(request: ToolRequest, entity: str = "", list_all: bool = False) -> list[str]:
    """What is known about a technology, module or file, and what it relates to. list_all names the main
    ones.
    """
    where = Filter(projects=request.scope)
    if entity and not list_all:
        return [graph.describe(graph.neighbourhood(request.ctx, entity, where))]
    rows = graph.entities(request.ctx, where, 40)
    return [f"{row['name']} ({row['type']}, {row['mentions']})" for row in rows] or [
        "There is no entity yet."
    ]


def memory_status(request: ToolRequest) -> list[str]:
    """Counts of memories, open reviews, and any trouble."""
    return browse.status_lines(request.ctx, request.project, request.scope)


def bounded(number: int, least: int = 1) -> int:
    """Return a count that an agent gave, within what a tool returns."""
    return max(least, min(number, MAX_RESULTS))


def _outcome_line(stored: Stored, done: str) -> str:
    memory = stored.memory
    if stored.outcome is Outcome.PROPOSED:
        return f"Proposed (#{memory.id}). It changes the user's own memory, so it waits for their review."
    if stored.outcome is Outcome.FORGOTTEN:
        return "Not saved: the user had this forgotten."
    if stored.outcome in (Outcome.UNCHANGED, Outcome.REPEATED):
        return f"Already known as #{memory.id}."
    if memory.status is Status.QUARANTINED:
        return f"#{memory.id} is quarantined until the user reviews it: {memory.details.get('suspicion')}."
    if memory.status is Status.CANDIDATE:
        return f"#{memory.id} waits for the user's review."
    if memory.status is Status.SUPERSEDED:
        return f"{done} #{memory.id} no longer applies."
    replaced = "".join(f", in place of #{old.id}" for old in stored.replaced)
    return f"{done} #{memory.id} ({memory.kind}, {memory.status}){replaced}."


WRITING: tuple[Tool, ...] = (memory_save, memory_revise)
TOOLS: tuple[Tool, ...] = (
    memory_search,
    memory_timeline,
    memory_get,
    memory_save,
    memory_revise,
    memory_recent,
    memory_similar,
    memory_context,
    memory_graph,
    memory_status,
)
