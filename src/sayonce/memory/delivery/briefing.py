"""What a session is told when it opens: the standing memories, then where work stopped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayonce.memory.capture.distil import fixes
from sayonce.memory.capture.distil.summaries import where_work_stopped
from sayonce.memory.context import Context
from sayonce.memory.delivery import render
from sayonce.memory.delivery.priority import Claim, by_claim, without_sources_of_skills
from sayonce.memory.delivery.recent import since_then
from sayonce.memory.ports import MemoryStore
from sayonce.memory.queries import graph, search
from sayonce.memory.queries.instructions import instructions_at
from sayonce.memory.queries.unfinished import unfinished_in
from sayonce.memory.search.instructions import Instructions, overrules
from sayonce.model import STANDING, Filter, Json, Kind, Memory, Origin, Project, ReviewKind
from sayonce.strings import one_line, tokens

_MORE = "For more: memory_search, then memory_get with the ids."
_SCAFFOLD = 35  # Tokens for the tags and the count of what was left out.
_LINE_FRAME = 3  # Tokens, at least, for a line's id and date.
_RULES = "Standing rules, in the user's words:"
_DECISIONS = "Decisions:"
_TEAM = "The team's rules and decisions:"
_PINNED = "Pinned:"
_FOREIGN = "Notes that are not the user's words:"
_NEEDED = "Commands that have failed here more than once, and how they ran:"
_TOPIC = "On this topic:"
_HEADINGS = (_RULES, _DECISIONS, _TEAM, _PINNED, _FOREIGN, _NEEDED, _TOPIC)


@dataclass(frozen=True, slots=True)
class Item:
    memory: Memory
    line: str
    why: str


@dataclass(frozen=True, slots=True)
class Briefing:
    text: str
    budget: int
    items: list[Item]
    left_out: int

    def to_json(self) -> Json:
        return {
            "text": self.text,
            "tokens": tokens(self.text),
            "budget": self.budget,
            "left_out": self.left_out,
            "results": [item.memory.to_json() | {"line": item.line, "why": item.why} for item in self.items],
        }


@dataclass(slots=True)
class _Page:
    """Takes whole items while there is room."""

    room: int
    items: list[Item] = field(default_factory=list)
    sections: dict[str, list[Item]] = field(default_factory=dict)

    def take(self, text: str) -> bool:
        if fits := (cost := tokens(text) + 1) <= self.room:
            self.room -= cost
        return fits

    def add(self, heading: str, item: Item) -> None:
        if self.take(item.line if heading in self.sections else f"{heading}\n{item.line}"):
            self.sections.setdefault(heading, []).append(item)
            self.items.append(item)


def brief(
    ctx: Context,
    project: Project,
    *,
    checkout: Path | None = None,
    session: str | None = None,
    agent: str | None = None,
    cwd: str = "",
    topic: str = "",
    matches: int = 8,
    rules_only: bool = False,
    overview: bool = False,
    with_global: bool = True,
    reserved: int = 0,
) -> Briefing:
    """Build the briefing, leaving `reserved` tokens for other text. `overview` adds the main entities.

    `checkout` is the worktree that it is for; by default, the one in which the project was last seen.
    """
    now, scope, budget = ctx.now(), ctx.projects.scope(project), ctx.config.briefing.tokens
    scope = tuple(one for one in scope if one or with_global)
    if project.excluded:
        return Briefing("", budget, [], 0)
    page = _Page(min(budget, render.MAX_BYTES // 4 - reserved) - _SCAFFOLD - tokens(_MORE + project.name))
    warning = [] if rules_only else [text for text in _warning(ctx) if page.take(text)]
    checkout = checkout or (Path(project.root) if project.root else None)
    summary = None if rules_only else unfinished_in(ctx.store, project.id, checkout, session)
    stopped = _where_work_stopped(ctx, summary, page.room // 2) if summary else []
    page.take("\n".join(stopped))
    instructions = instructions_at(ctx, project, cwd or str(checkout or ""), agent)
    untold = instructions.untold
    if topic and matches:
        for hit in search.search(ctx, topic, Filter(projects=scope), matches):
            if page.room > budget // 3 and not (hit.is_kept_by(agent) or hit.id in untold):
                page.add(_TOPIC, Item(hit, render.line(hit, now), "matches the topic"))
    pinned = [m for m in ctx.store.memories.pinned() if not m.standing and m.project_id in scope]
    shown = {item.memory.id for item in page.items}
    standing = [m for m in without_sources_of_skills(ctx.standing.of(scope)) + pinned if m.id not in shown]
    standing = [memory for memory in standing if memory.pinned or not memory.is_kept_by(agent)]
    standing = [memory for memory in standing if memory.pinned or not memory.paths]
    standing = [m for m in standing if m.id not in (instructions.muted if m.pinned else untold)]
    file_lines = [memory for memory in standing if memory.instruction_file and not memory.pinned]
    said = [memory for memory in standing if memory.pinned or not memory.instruction_file]
    claims = by_claim(said, topic or (summary.text if summary else ""), now)
    _add_standing(page, claims, _doubts(ctx.store, scope, said), instructions, now)
    _add_file_lines(page, file_lines, instructions)
    left_out = len(standing) + len(shown) - len(page.items)
    for fix in fixes.recurring(ctx.store, project.id, now):
        if fix.id not in shown and not fix.pinned:
            page.add(_NEEDED, Item(fix, render.line(fix, now), "it was needed twice"))
    lines = [*warning]
    for heading in (heading for heading in _HEADINGS if heading in page.sections):
        items = page.sections[heading]
        if heading != _TOPIC:
            items = sorted(items, key=lambda i: (i.memory.pinned, i.memory.last_said, i.memory.id))[::-1]
        lines += [heading, *(item.line for item in items)]
    for heading, items in page.sections.items():
        lines += [] if heading in _HEADINGS else [heading, *(item.line for item in items)]
    if left_out and lines:
        lines.append(
            f"{left_out} more standing {'memory is' if left_out == 1 else 'memories are'} not shown."
        )
    lines += stopped
    if summary and stopped:
        page.items.append(Item(summary, stopped[1], "the last session"))
    if overview and (names := _main_entities(ctx, scope)) and page.take(names):
        lines.append(names)
    if len(lines) > len(warning):
        lines.append(_MORE)
    return Briefing(render.block(lines, project.name), budget, page.items, left_out)


def _add_standing(
    page: _Page, claims: Sequence[Claim], doubts: Mapping[int, str], instructions: Instructions, now: float
) -> None:
    for claim in claims:
        if page.room < tokens(claim.memory.text[: render.WHOLE]) + _LINE_FRAME:  # It cannot fit.
            continue
        heading = _heading(claim.memory)
        line = render.line(claim.memory, now, labelled=heading == _PINNED)
        if not (claim.memory.pinned or claim.memory.enforced):
            line += doubts.get(claim.memory.id, "")
        if rival := instructions.conflicts.get(claim.memory.id):
            later = "; the user's word is the later" if overrules(claim.memory, rival) else ""
            line += f' {instructions.place(rival)} says otherwise ("{one_line(rival.text, 80)}"){later}.'
        page.add(heading, Item(claim.memory, line, claim.why))


def _add_file_lines(page: _Page, lines: Sequence[Memory], instructions: Instructions) -> None:
    """Add what another agent's files say: the project's before the user's own, each in its order."""
    for line in sorted(
        lines, key=lambda m: (not m.project_id, m.instruction_file, instructions.number(m), m.id)
    ):
        if page.room >= tokens(line.text):
            heading = f"Rules in {one_line(line.instruction_file, 80)}, which you have not loaded:"
            page.add(
                heading, Item(line, f"#{line.id} {render.words(line)}", f"from {instructions.place(line)}")
            )


def _doubts(store: MemoryStore, scope: tuple[str | None, ...], standing: Sequence[Memory]) -> dict[int, str]:
    """Return, by id, a warning for each memory that the user may since have contradicted."""
    said = {memory.id for memory in standing if memory.origin is Origin.USER and not memory.scripted}
    doubts = {}
    for review in store.reviews.open(Filter(projects=scope, kinds=STANDING)) if standing else ():
        if review.disagree and review.other_id and review.memory_id in said:
            doubts[review.other_id] = f" Where #{review.memory_id} disagrees, that is the later word."
        elif review.kind is ReviewKind.PROPOSAL and review.other_id is None:
            doubts[review.memory_id] = " It may be outdated; the user has yet to say."
    return doubts


def _heading(memory: Memory) -> str:
    if not memory.standing:
        return _PINNED
    if memory.origin is Origin.TEAM and memory.details.get("said_by", Origin.USER) == Origin.USER:
        return _TEAM
    if memory.origin is not Origin.USER:
        return _FOREIGN
    if memory.kind is Kind.DECISION or memory.details.get("accepted"):
        return _DECISIONS
    return _RULES


def _warning(ctx: Context) -> list[str]:
    problems = ctx.problems()
    return (
        [f"Tell the user that sayonce is not fully working: {one_line(problems[0], 300)}"] if problems else []
    )


def _where_work_stopped(ctx: Context, summary: Memory, room: int) -> list[str]:
    branch = str(summary.details.get("branch") or "")
    place = [summary.agent or "", render.ago(summary.time, ctx.now()), branch and f"branch {branch}"]
    lines = [f"Where work stopped ({one_line(', '.join(filter(None, place)), 100)}):"]
    for line in (*where_work_stopped(summary), *since_then(ctx.store, summary)):
        if tokens("\n".join([*lines, line])) < room:
            lines.append(line if len(lines) > 1 else f"#{summary.id} {line}")
    return lines if len(lines) > 1 else []


def _main_entities(ctx: Context, scope: tuple[str | None, ...]) -> str:
    names = [one_line(str(entity["name"]), 40) for entity in graph.entities(ctx, Filter(projects=scope), 10)]
    return f"Most mentioned: {', '.join(names)}." if names else ""
