"""Read from a session's tool calls how far its work has come: what is to do, edited, committed and merged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sayonce.language import excerpts
from sayonce.language.blanking import BLANK
from sayonce.memory.capture.distil import edits
from sayonce.memory.capture.distil.turns import runs_in
from sayonce.model import Event
from sayonce.patterns import Pattern
from sayonce.store import Store
from sayonce.store.threads import CallSort
from sayonce.strings import one_line
from sayonce.toolchain.runs import run_of

_CALLS_READ = 300  # Of each sort.
_TODO = Pattern(r"(\w*) ?(?:#([^\s:]+))?: ?(.*)")
_OPEN = ("pending", "in_progress", "blocked")
_TODOS_SHOWN = 6
_COMMITS = Pattern(r"git (?:-[Cc] \S+ )*(?:commit\b(?!.*--dry-run)|\S+ --continue)")
_MERGES = Pattern(r"(?:gh pr|glab mr) merge\b")
_COMMITTED = Pattern(r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] (.+)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """A time is 0 for what never happened."""

    todos: list[str]  # The open ones.
    planned_at: float  # When the list last changed.
    in_hand: list[str]  # The files edited since `landed_at`, the latest first.
    landed_at: float  # The last commit or merge.
    merged_at: float
    subject: str  # Of its first commit.

    @property
    def served_at(self) -> float:
        """What was asked or failed before this is over. A commit ends nothing while the list goes on."""
        return self.merged_at if self.todos else self.landed_at

    @property
    def todo_line(self) -> str:
        listed = excerpts.listed(self.todos, _TODOS_SHOWN, "; ")
        return listed and f"Open on the agent's to-do list: {listed}"


def progress_of(store: Store, session: str, project_id: str | None) -> Progress:
    def calls(sort: CallSort, after: float = 0.0) -> list[Event]:
        return store.threads.calls(session, project_id, sort, after, _CALLS_READ)

    # Parsing a call costs far more than fetching it, so each search stops at its first find.
    landing = calls(CallSort.LANDING)
    merged_at = next((event.time for event in reversed(landing) if _merges(event)), 0.0)
    landed_at = max(merged_at, next((event.time for event in _commits(reversed(landing))), 0.0))
    named = _commits(event for event in landing if _COMMITTED.within(event.text))
    plans = [event for event in calls(CallSort.PLANNING) if event.tool and not event.tool.failed]
    planned_at = plans[-1].time if plans else 0.0
    written = runs_in([event for event in calls(CallSort.WRITING, landed_at) if _may_write(event)])
    return Progress(
        todos=_open_todos(plans) if planned_at > merged_at else [],
        planned_at=planned_at,
        in_hand=edits.changed_paths(calls(CallSort.EDITING, landed_at)[::-1], written),
        landed_at=landed_at,
        merged_at=merged_at,
        subject=next((_COMMITTED.findall(event.text)[0] for event in named), ""),
    )


def _merges(event: Event) -> bool:
    """`gh` often merges and then fails to delete the branch, so its exit code tells nothing."""
    run = run_of(event) if event.tool and "merge" in event.tool.command else None
    return run is not None and any(_MERGES.match(" ".join(step)) for step in run.steps)


def _commits(events: Iterable[Event]) -> Iterator[Event]:
    """Yield the calls that made a commit."""
    for run in filter(None, map(run_of, events)):
        tried = any(_COMMITS.match(" ".join(step)) for step in run.steps)
        if tried and (not run.failed or _COMMITTED.within(run.event.text)):
            yield run.event


def _may_write(event: Event) -> bool:
    """Most calls of `echo` and `sed` only print."""
    return event.tool is not None and any(sign in event.tool.command for sign in (">", "-i"))


def _open_todos(plans: Sequence[Event]) -> list[str]:
    """Replay the calls, in the form that `agents/todos.py` gives them."""
    items: dict[str | int, tuple[str, str]] = {}
    for event in plans:
        lines = event.tool.command.splitlines() if event.tool else []
        rows = [match.groups("") for line in lines if (match := _TODO.match(line))]
        if not any(number for _, number, _ in rows):
            if not event.subagent:  # It keeps a list of its own, but shares the numbered tasks.
                items = {place: (status, text) for place, (status, _, text) in enumerate(rows)}
            continue
        for status, number, text in rows:
            old_status, old_text = items.get(number, ("", ""))
            items[number] = (status or old_status, text or old_text)
    return [
        one_line(text, 100).rstrip(".") + ("" if status == "pending" else f" ({status.replace('_', ' ')})")
        for status, text in items.values()
        if status in _OPEN and text and BLANK not in text
    ]
