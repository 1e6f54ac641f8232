"""One summary for each session: what it did, and what another agent would need to go on."""

from collections.abc import Sequence
from dataclasses import replace

from sayonce.details import Details
from sayonce.language import excerpts
from sayonce.language.authorship import typed_text
from sayonce.language.blanking import words_of
from sayonce.language.injection import find_injection
from sayonce.language.terms import STOP_WORDS
from sayonce.language.text.negation import is_negated
from sayonce.memory import ingest
from sayonce.memory.capture.distil.observations import DISCOVERY, REPORT_OF_WORK, TITLE_LIMIT
from sayonce.memory.capture.distil.progress import Progress, progress_of
from sayonce.memory.capture.withdrawals import withdrawal_in
from sayonce.memory.context import LocalContext
from sayonce.model import Event, EventKind, Filter, Json, Kind, Memory, Origin, Status
from sayonce.patterns import Pattern
from sayonce.store import Store
from sayonce.strings import digest, one_line
from sayonce.toolchain.targets import Target, outdates

_OBSERVATIONS_READ = 60
_PROMPTS_READ = 20  # From each end.
_ASK_LIMIT = 200
_QUOTE_LIMIT = 260
_BARE_REPEAT = 8  # Words.
_STOP_LIMIT = 220
_FILES_KEPT = 50
_TURNS_OFF_THE_LIST = 3  # After so many reports of work with no change to the to-do list, it was given up.
_RECENT_WORK = 3  # Observations. A failure from before them was lived with, or mended in a way not seen.
_SAYS_WHAT_WAS_DONE = Pattern(r"(?:[A-Z][a-z]+ed|Made|Wrote|Rewrote|Built|Split|Set up) (?!on |and pushed)")


def summarise(ctx: LocalContext, project_id: str | None, session: str) -> None:
    """Bring a session's summary up to date."""
    if summary := draft_summary(ctx, project_id, session):
        ingest.refresh(ctx, summary)


def draft_summary(ctx: LocalContext, project_id: str | None, session: str) -> Memory | None:
    """Return a session's summary as it should now read. One that did nothing has none."""
    where = Filter(projects=(project_id,), session=session)
    seen = ctx.store.memories.find(replace(where, kinds=(Kind.OBSERVATION,)), _OBSERVATIONS_READ)[::-1]
    progress = current_progress(ctx.store, session, project_id, seen)
    last = ctx.store.threads.last_of(session, project_id, (EventKind.TOOL, EventKind.REPLY))
    if last is None or not (seen or progress.todos):
        return None
    summaries = ctx.store.memories.find(replace(where, kinds=(Kind.SESSION_SUMMARY,), statuses=()))
    known = next((summary for summary in summaries if summary.ref is None), None)
    prompts = ctx.store.threads.prompts_at_ends(session, _PROMPTS_READ)
    asks = _asks(ctx.store, [prompt for prompt in prompts if prompt.project_id == project_id])
    goal, last_ask = (excerpts.ask(asks[end].text, _ASK_LIMIT) if asks else "" for end in (0, -1))
    done = [memory for memory in seen if DISCOVERY not in memory.tags]
    files = dict.fromkeys(file for memory in done[::-1] for file in memory.files)
    open_lines = still_open(seen, progress)
    place = _place(ctx, last)
    lines = [
        goal and f"Asked: {goal}",
        last_ask not in goal and f"Last asked: {last_ask}",
        *_section("Done", done, 6),
        *_section("Learned", [memory for memory in seen if _is_finding(memory)], 3),
        *open_lines,
        files and f"Files: {excerpts.listed(files, 8)}",
        place["branch"] and f"Branch: {place['branch']}",
    ]
    stopped = _stop(seen, asks, open_lines, progress)
    return Memory(
        uid=known.uid if known else digest("summary", project_id, session),
        kind=Kind.SESSION_SUMMARY,
        origin=Origin.AGENT,
        title=one_line(_title(seen, asks[0].text if asks else "", progress), TITLE_LIMIT),
        text="\n".join(line for line in lines if line) or seen[-1].text,
        files=tuple(files)[:_FILES_KEPT],
        project_id=project_id,
        session=session,
        agent=last.agent,
        time=max(seen[-1].time if seen else 0.0, progress.planned_at),
        sources=(asks[0].id,) if asks else (),
        details=place
        | {
            "stopped": stopped,
            "todos": progress.todos,
            "in_hand": progress.in_hand[:_FILES_KEPT],
            "talk": not (stopped or done or progress.landed_at),
        },
    )


def current_progress(store: Store, session: str, project_id: str | None, seen: Sequence[Memory]) -> Progress:
    """Return the session's progress, without a to-do list that the agent has stopped keeping."""
    progress = progress_of(store, session, project_id)
    reports = [m for m in seen if m.time > progress.planned_at and _is_report(m)]
    return progress if len(reports) <= _TURNS_OFF_THE_LIST else replace(progress, todos=[])


def where_work_stopped(summary: Memory) -> list[str]:
    """Return the lines that let another agent go on. Finished work has none."""
    lines = summary.details.get("stopped")
    if not isinstance(lines, list):  # It was imported.
        return [one_line(line, _STOP_LIMIT) for line in summary.text.splitlines() if line][:3]
    return [one_line(str(line), 4 * _STOP_LIMIT) for line in lines if line]


def still_open(observations: Sequence[Memory], progress: Progress) -> list[str]:
    """Return the open to-dos, the last check that has not passed since it failed, and what was left open."""
    worked = [memory for memory in observations if "talk" not in memory.details]
    failing: list[tuple[tuple[Target, ...], Json]] = []
    for memory in _after(worked, progress.served_at)[-_RECENT_WORK:]:
        # Only errands follow a commit, unless more was edited.
        is_last = memory is worked[-1] and (bool(progress.in_hand) or not progress.landed_at)
        for outcome in memory.details.get("outcomes", ()):
            targets = tuple(Target(*target) for target in outcome["aims"])
            failing = [(old, failure) for old, failure in failing if not outdates(targets, old)]
            if outcome["failure"] and (targets[0].is_check or (is_last and outcome["last"])):
                failing.append((targets, outcome))
    left = worked[-1].details.get("open") if _after(worked, progress.merged_at) else ""
    lines = [
        progress.todo_line,
        *(f"Still failing at its last run: {outcome['failure']}" for _, outcome in failing[-1:]),
        left and f"Left open: {left}",
    ]
    return [line for line in lines if line]


def _after(observations: Sequence[Memory], time: float) -> Sequence[Memory]:
    """Return those that began after this time. An observation has the time of its end."""
    return [memory for memory in observations if memory.time >= time][1:] if time else observations


def _place(ctx: LocalContext, last: Event) -> Details:
    """Return where the last work was done. The user may have switched branches before closing the session."""
    noted = ctx.store.events.session(last.session or "")
    branch = last.branch or (noted.branch if noted else "")
    project = ctx.store.projects.get(last.project_id or "")
    checkout = str(ctx.projects.root_of(last.cwd, project)) if project and last.cwd else ""
    return {"branch": "" if branch == "HEAD" else branch, "checkout": checkout}


def _asks(store: Store, prompts: Sequence[Event]) -> list[Event]:
    """Return the requests. Rules said in passing are taken out of them: they may be replaced one day."""
    made = store.memories.from_events([prompt.id for prompt in prompts])
    rules = [memory.text for memory in made if memory.standing and memory.status is not Status.CANDIDATE]
    # One that says a rule again has other words than the rule, and if it is short, no request beside them.
    again = {source for memory in made if memory.standing for source in memory.sources[1:]}
    prompts = [p for p in prompts if p.id not in again or len(words_of(p.text[:400])) > _BARE_REPEAT]
    prompts = [replace(p, text=excerpts.without(p.text, rules)) for p in prompts]
    return [
        prompt
        for prompt in prompts
        if _stands_alone(ask := excerpts.ask(prompt.text, _ASK_LIMIT))
        and not (_only_withdraws(prompt.text) or find_injection(ask))
    ]


def _only_withdraws(prompt: str) -> bool:
    withdrawal = withdrawal_in(prompt) if len(words_of(prompt[:400])) <= 2 * _BARE_REPEAT else None
    return bool(withdrawal and withdrawal.topic)


def _stands_alone(ask: str) -> bool:
    """Return whether it is clear by itself, as "install stripe" and "don't push" are and "fix it" is not."""
    words = words_of(ask)
    return len(words) > 2 or (len(words) == 2 and (STOP_WORDS.isdisjoint(words) or is_negated(ask)))


def _title(seen: Sequence[Memory], request: str, progress: Progress) -> str:
    """Name the work by its first commit, the agent's plain account of its largest change, or the request."""
    largest = sorted(seen, key=lambda memory: (not _is_report(memory), -len(memory.files)))
    accounts = [m.title for m in largest if _is_report(m) and m.files and _SAYS_WHAT_WAS_DONE.match(m.title)]
    asked = excerpts.opening(excerpts.ask(typed_text(request), _ASK_LIMIT), TITLE_LIMIT)
    named = [asked] if " " in asked else []
    return progress.subject or [*accounts, *named, *(m.title for m in largest), *progress.todos][0]


def _stop(
    seen: Sequence[Memory], asks: Sequence[Event], open_lines: Sequence[str], progress: Progress
) -> list[str]:
    """Return the hand-over: all of it for half-done work, a line for uncommitted work, and else nothing."""
    change = next((memory for memory in reversed(seen) if DISCOVERY not in memory.tags), None)
    # An agent whose edits we do not see still says what it did.
    unseen = not progress.landed_at and bool(change and REPORT_OF_WORK.search(change.text))
    if not (open_lines or progress.in_hand or unseen):
        return []
    report = _headline(change, _STOP_LIMIT) if change and _is_report(change) else ""
    in_force = [ask for ask in asks if ask.time > progress.served_at] or asks[-1:]
    answered_at = max((memory.time for memory in seen if "told" in memory.details), default=0.0)
    waits = any(ask.time > answered_at or excerpts.holds_back(ask.text) for ask in in_force[-1:])
    if report and not (open_lines or waits):
        return [f"{report} ({excerpts.listed(progress.in_hand, 2)})" if progress.in_hand else report]
    last = in_force[1:][-1:] if waits or progress.todos else []
    quotes = [excerpts.quoted(ask.text, _QUOTE_LIMIT) for ask in (*in_force[:1], *last)]
    labelled = zip(("The user asked", "Last instruction"), quotes, strict=False)
    lines = [
        report,
        *(f"{label}: {quote}" for label, quote in labelled if not find_injection(quote)),
        *open_lines,
        f"Files in hand: {excerpts.listed(progress.in_hand, 4)}" if progress.in_hand else "",
    ]
    return [line for line in lines if line]


def _is_report(memory: Memory) -> bool:
    """Return whether it opens with the agent's own account of a change."""
    return "told" in memory.details and DISCOVERY not in memory.tags


def _is_finding(memory: Memory) -> bool:
    return DISCOVERY in memory.tags and not memory.text.startswith("`")


def _headline(memory: Memory, limit: int) -> str:
    """Whole sentences of its first line. A bare failure has none: `still_open` reports that."""
    first = memory.text.partition("\n")[0]
    if any(outcome["failure"] == first for outcome in memory.details.get("outcomes", ())):
        return ""
    return excerpts.opening(first, limit)


def _section(name: str, observations: Sequence[Memory], most: int) -> list[str]:
    items = list(dict.fromkeys(filter(None, (_headline(memory, 160) for memory in observations))))
    if len(items) == 1:
        return [f"{name}: {items[0]}"]
    heading = f"{name}, most recently:" if len(items) > most else f"{name}:"
    return [heading, *(f"- {item}" for item in items[-most:])] if items else []
