"""The notices that a hook shows to the user. The agent does not see them."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from sayonce.errors import UnavailableError
from sayonce.language.compare import Relation
from sayonce.language.injection import escape_tags
from sayonce.language.triggers import checks_of
from sayonce.memory.context import LocalContext
from sayonce.memory.delivery import render
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.queries.instructions import lines_saying, related_lines
from sayonce.memory.search.instructions import Instructions
from sayonce.model import DAY, STANDING, Filter, Memory, Origin, Project, Status
from sayonce.store import Store, team_notices
from sayonce.strings import one_line

_QUOTED = 3
_SAID_TO_PROMOTE = 3  # Times.
_ANNOUNCED = "announced:"  # By memory id.
_NOTICES_KEPT = 40  # At one a day, this reaches back further than a candidate waits.


def at_start(ctx: LocalContext, project: Project) -> str:
    if problems := ctx.problems():
        return f"sayonce: {one_line(problems[0], 300)}"
    if (since := ctx.store.projects.paused_since(None)) is not None:  # A forgotten pause loses weeks.
        return f"sayonce: capture is paused (since {render.ago(since, ctx.now())}). To go on: sayonce resume"
    news = _upgrade_notice(ctx.store) or _from_sync(ctx.store, project)
    return news or _learned(ctx, project) or _waiting_for_review(ctx, project)


def after_prompt(
    store: Store, caught: Sequence[Stored], instructions: Instructions | None = None, *, shown: bool = True
) -> str:
    retired = [
        _retired(s.memory, instructions)
        for s in caught
        if s.outcome is Outcome.UPDATED and s.memory.status is Status.SUPERSEDED
    ]
    lines = [*retired, *_what_was_kept(caught), _left_for_review(caught), _still_standing(store, caught)]
    lines.append(_about_files(_kept(caught), instructions) if instructions else "")
    lines += [_left_with_team(one.memory, old) for one in caught for old in one.replaced]
    if shown:
        _mark_announced(store, [one.memory for one in _kept(caught)])
    return "\n".join(filter(None, lines))


def _retired(rule: Memory, instructions: Instructions | None) -> str:
    notice = f"sayonce: retired {_quoted(rule)}. Undo: sayonce review {rule.id} confirm"
    if instructions and (lines := lines_saying(rule, instructions.lines)):
        return f"{notice}\nsayonce: {_place(lines[0], instructions)} still says it. Delete that line."
    return notice


def _place(line: Memory, instructions: Instructions) -> str:
    return escape_tags(one_line(instructions.place(line), 90))


def _about_files(kept: Sequence[Stored], instructions: Instructions) -> str:
    """Name the line that the user has just repeated or contradicted, or offer to write a rule down."""
    rules = [one.memory for one in kept if one.outcome is not Outcome.PROPOSED]
    related = list(related_lines(rules, instructions.lines)) if rules else []
    for rule, line, relation in sorted(related, key=lambda found: found[2] is not Relation.CHANGE):
        place = _place(line, instructions)
        if relation is Relation.CHANGE:
            cure = (
                f"It is still enforced: sayonce enforce {line.id} --off"
                if line.enforced
                else "Edit that line."
            )
            return f"sayonce: {place} says otherwise: {_quoted(line)}. {cure}"
        can_enforce = not (rule.enforced or line.enforced) and checks_of(rule)
        offer = f" To enforce it: sayonce enforce {rule.id}" if can_enforce else ""
        return f"sayonce: {place} says that already.{offer}"
    thrice = (rule for rule in rules if rule.repeats + 1 == _SAID_TO_PROMOTE)
    return next(
        (f"sayonce: to put it in your instruction file: sayonce promote {rule.id}" for rule in thrice), ""
    )


def _from_sync(store: Store, project: Project) -> str:
    with contextlib.suppress(UnavailableError):
        if store.db.frees_within(0):
            return "\n".join(f"sayonce: {notice}" for notice in team_notices.take(store, project.id))
    return ""


def _left_with_team(new: Memory, old: Memory) -> str:
    if new.shared or not (old.shared or old.origin is Origin.TEAM):
        return ""
    state = f"#{new.id} is private, so your team still has #{old.id}"
    return f"sayonce: {state}. To share it: sayonce share {new.id}"


def _learned(ctx: LocalContext, project: Project) -> str:
    """Name, once, the rules that were caught while the user could not be told."""
    caught = [memory for memory in ctx.standing.of(ctx.projects.scope(project)) if memory.unconfirmed]
    announced = ctx.store.state.under(_ANNOUNCED)
    new = [memory for memory in caught if memory.origin is Origin.USER and str(memory.id) not in announced]
    if not new or not ctx.store.db.frees_within(0):
        return ""
    _mark_announced(ctx.store, new)
    new.sort(key=lambda memory: "reading" not in memory.details)  # The user has never seen those words.
    named = [_quoted(memory) + _reading(memory) for memory in new[:_QUOTED]]
    olds = [(one, ctx.store.memories.by_uid(uid)) for one in new[:_QUOTED] for uid in one.replaces]
    team = "".join(f"\n{line}" for one, old in olds if old and (line := _left_with_team(one, old)))
    more = f" and {len(new) - _QUOTED} more, in `sayonce list`" if new[_QUOTED:] else ""
    return f"sayonce: learned {', '.join(named)}{more}. {_undo(new[:_QUOTED])}{team}"


def _reading(memory: Memory) -> str:
    reading = escape_tags(one_line(str(memory.details.get("reading", "")), render.GIST)).rstrip(".")
    return f' (an agent read it as "{reading}")' if reading else ""


def _mark_announced(store: Store, memories: Sequence[Memory]) -> None:
    with contextlib.suppress(UnavailableError):
        for memory in memories:
            store.state.set(f"{_ANNOUNCED}{memory.id}", True)


def _kept(caught: Sequence[Stored]) -> list[Stored]:
    return [s for s in caught if s.outcome is not Outcome.UNCHANGED and s.memory.status is Status.ACTIVE]


def _upgrade_notice(store: Store) -> str:
    """Say once how many rules of an earlier release became candidates."""
    count = store.state.get("demoted_by_upgrade", 0)
    if not count or not store.db.frees_within(0):
        return ""
    with contextlib.suppress(UnavailableError):
        store.state.delete("demoted_by_upgrade")
    rules = "1 detected rule is" if count == 1 else f"{count} detected rules are"
    return (
        f"sayonce: detection is stricter since the upgrade, and {rules} no longer briefed. "
        "Nothing was deleted. To keep any: sayonce review --all-projects"
    )


def _waiting_for_review(ctx: LocalContext, project: Project) -> str:
    """Count the candidates and doubts that are new since the last notice, at most once a day."""
    store, now = ctx.store, ctx.now()
    notices = store.state.get("review_notices", {})
    earlier = notices.get(project.id, [])
    told = max(earlier, default=0.0)
    if 0 <= now - told < DAY or not store.db.frees_within(0):
        return ""
    where = Filter(projects=ctx.projects.scope(project), kinds=STANDING)
    new = {
        review.other_id or review.memory_id for review in store.reviews.open(where) if review.raised_at > told
    }
    for memory in store.memories.find(replace(where, statuses=(Status.CANDIDATE,))):
        if max(memory.recorded_at, memory.last_said, memory.details.get("demoted_at", 0)) > told:
            new.add(memory.id)
    if not new:
        return ""
    with contextlib.suppress(UnavailableError):  # A candidate lapses a month after one of these times.
        store.state.set("review_notices", notices | {project.id: [*earlier, now][-_NOTICES_KEPT:]})
    rules = "1 rule is" if len(new) == 1 else f"{len(new)} rules are"
    return f"sayonce: {rules} waiting for review: sayonce review"


def _still_standing(store: Store, caught: Sequence[Stored]) -> str:
    """Name the rule that the user has just spoken against, and that a prompt may not end."""
    reviews = (
        review
        for one in caught
        if one.memory.status is not Status.SUPERSEDED
        for review in store.reviews.about(one.memory.id)
        if review.settled_at is None and review.other_id
    )
    rivals = {one for review in reviews for one in (review.memory_id, review.other_id) if one}
    rivals -= {one.memory.id for one in caught}
    for rule in store.memories.get_many(sorted(rivals)):
        if rule.enforced or rule.pinned:
            mark = "enforced" if rule.enforced else "pinned"
            return f"sayonce: {_quoted(rule)} is still {mark}. To change that: sayonce review"
    return ""


def _left_for_review(caught: Sequence[Stored]) -> str:
    """Beside a rule that was kept, say how many more of the same prompt were not."""
    latest = {one.memory.id: one.memory.status for one in caught}  # A later sentence may have settled it.
    statuses = [latest[one.memory.id] for one in caught if one.outcome is Outcome.ADDED]
    if Status.ACTIVE not in statuses or not (count := statuses.count(Status.CANDIDATE)):
        return ""
    return f"sayonce: {count} more {'is' if count == 1 else 'are'} waiting for review: sayonce review"


def _what_was_kept(caught: Sequence[Stored]) -> list[str]:
    """Return a line on the new rules, one on a repeat, and one on a rule that the prompt could not end."""
    kept = _kept(caught)
    new = [one for one in kept if one.outcome not in (Outcome.PROPOSED, Outcome.REPEATED)]
    repeated = [one.memory for one in kept if one.outcome is Outcome.REPEATED]
    doubted = [one.memory for one in kept if one.outcome is Outcome.PROPOSED]
    lines = [_remembered(new)] if new else []
    for rule in repeated[:1]:
        lines.append(f"sayonce: you have now said {_quoted(rule)} {render.times(rule.repeats + 1)}.")
    return lines + [f"sayonce: {_quoted(one)} still stands. To end it: sayonce review" for one in doubted[:1]]


def _remembered(new: Sequence[Stored]) -> str:
    named = []
    for place, one in enumerate(new):
        name = _quoted(one.memory) if place < _QUOTED else f"#{one.memory.id}"
        everywhere = " for every project" if one.memory.project_id is None else ""
        named.append(name + everywhere + "".join(f" in place of #{old.id}" for old in one.replaced[:1]))
    return f"sayonce: remembered {', '.join(named)}. {_undo([one.memory for one in new])}"


def _undo(rules: Sequence[Memory]) -> str:
    return f"Undo: sayonce review {' '.join(str(rule.id) for rule in rules)} reject"


def _quoted(memory: Memory) -> str:
    return f'#{memory.id} "{escape_tags(one_line(memory.text, 70)).rstrip(".")}"'
