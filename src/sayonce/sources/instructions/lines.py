"""Make the store say what the instruction files say. Each rule in them is a memory, called a line here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sayonce.agents import AGENTS
from sayonce.details import Details, filled
from sayonce.edge.trim import TEXT_LIMIT, clean
from sayonce.language.compare import Relation
from sayonce.language.instructions import rules_in
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import transitions
from sayonce.memory.queries.instructions import related_lines, relation_of
from sayonce.memory.search.instructions import PAIRS, VIEWS, Pairs, View
from sayonce.model import Filter, Kind, Memory, Origin, Project, Status
from sayonce.sources.instructions.files import File
from sayonce.strings import digest

GONE = "its file no longer has it"
_MOST_LINES = 2_000  # Of one checkout.
_MOST_COMPARED = 500  # Of the rules that were said.
_PROJECT_PART = 8  # Of a uid. The rest stays the same when projects are merged.

Pause = Callable[[], object]


def drafts_of(ctx: LocalContext, files: Iterable[File], project_id: str | None) -> list[Memory]:
    drafts: list[Memory] = []
    patterns, now = ctx.config.privacy.patterns, ctx.now()
    for file in files:
        for rule in rules_in(file.text) if file.paths is not None else ():
            if len(drafts) < _MOST_LINES and (text := clean(rule.text, TEXT_LIMIT, patterns).strip()):
                drafts.append(
                    Memory(
                        uid=digest(project_id)[:_PROJECT_PART]
                        + digest(file.name, file.paths, text)[_PROJECT_PART:],
                        text=text,
                        kind=Kind.RULE,
                        origin=Origin.IMPORT,
                        project_id=project_id,
                        time=min(file.time, now),
                        details=filled(Details(file=file.name, line=rule.line, paths=file.paths or [])),
                    )
                )
    return drafts


def store_view(
    ctx: LocalContext, key: str, project_id: str | None, files: Sequence[File], pause: Pause
) -> None:
    """Store the lines of one checkout. No agent is told one before the view, written last, lists it."""
    drafts = {draft.uid[_PROJECT_PART:]: draft for draft in drafts_of(ctx, files, project_id)[::-1]}
    uids = {line.uid[_PROJECT_PART:]: line.uid for line in _lines(ctx, project_id, ())}
    lines = {}
    for words, draft in reversed(drafts.items()):
        pause()
        if stored := _store(ctx, replace(draft, uid=uids.get(words, draft.uid))):
            lines[str(stored.id)] = draft.details["line"]
    loaded = {
        name: {file.name: file.loaded_by[name] for file in files if name in file.loaded_by} for name in AGENTS
    }
    with ctx.store.write():
        before = _in_some_view(ctx)
        if lines:
            ctx.store.state.set(VIEWS + key, View(project=project_id, lines=lines, loaded=loaded))
        else:
            ctx.store.state.delete(VIEWS + key)
        for line in ctx.store.memories.get_many(sorted(before - _in_some_view(ctx))):
            if line.enforced:  # Or whoever can edit the file could lift the refusal.
                transitions.flag(ctx, line, GONE)


def retire_unlisted(ctx: LocalContext, project_id: str | None, pause: Pause) -> None:
    """Retire the lines that no checkout has any more, unless the user enforces them."""
    listed = _in_some_view(ctx)
    for line in _lines(ctx, project_id, (Status.ACTIVE, Status.QUARANTINED)):
        if line.id not in listed and not line.enforced:
            pause()
            with ctx.store.write():
                if (current := ctx.store.memories.get(line.id)) == line and line.id not in _in_some_view(ctx):
                    transitions.retire(ctx, current, GONE)


def store_pairs(ctx: LocalContext, project: Project, pause: Pause) -> None:
    """Note which of the project's rules and lines repeat or contradict a line."""
    standing = ctx.standing.of(ctx.projects.scope(project))
    lines = [memory for memory in standing if memory.instruction_file]
    said = [m for m in standing if not m.instruction_file and m.kind is not Kind.SKILL][:_MOST_COMPARED]
    pairs = Pairs(
        basis=digest(*(memory.id for memory in (*said, *lines))) if lines else "", repeats=[], conflicts=[]
    )
    if pairs["basis"] == ctx.store.state.get(PAIRS + project.id, {"basis": ""})["basis"]:
        return
    several = len({line.instruction_file for line in lines}) > 1
    for rule, line, relation in related_lines([*said, *lines] if several else said, lines, pause):
        if rule.instruction_file != line.instruction_file:
            pairs["repeats" if relation is Relation.REPEAT else "conflicts"].append((rule.id, line.id))
        if rule.origin is Origin.USER and relation is Relation.REPEAT is relation_of(line, rule):
            pairs["repeats"].insert(0, (line.id, rule.id))
    ctx.store.state.set(PAIRS + project.id, pairs)


def _store(ctx: LocalContext, draft: Memory) -> Memory | None:
    with ctx.store.write():
        line = ctx.store.memories.by_uid(draft.uid)
        if line is None:
            stored = ingest.remember(ctx, draft, compare=False)
            return None if stored.outcome is ingest.Outcome.FORGOTTEN else stored.memory
        # One that the user retired while its file had it stays muted.
        if line.status is Status.SUPERSEDED and GONE in (line.details.get("retired"), line.stale):
            line = transitions.rescan(ctx, transitions.activate(ctx, line))
        if line.stale == GONE:
            line = transitions.unflag(ctx, line, "it is back in its file")
        if line.details["line"] != draft.details["line"]:
            line = transitions.rewrite(
                ctx, replace(line, details=line.details | {"line": draft.details["line"]})
            )
        return line


def _lines(ctx: LocalContext, project_id: str | None, statuses: tuple[Status, ...]) -> list[Memory]:
    where = Filter(projects=(project_id,), kinds=(Kind.RULE,), statuses=statuses, in_instruction_file=True)
    return ctx.store.memories.find(where)


def _in_some_view(ctx: LocalContext) -> set[int]:
    return {int(key) for view in ctx.store.state.under(VIEWS).values() for key in view["lines"]}
