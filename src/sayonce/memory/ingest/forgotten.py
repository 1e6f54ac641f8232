"""Blank forgotten words in events and memories, and keep them out of whatever is read again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sayonce.language.blanking import BLANK, each_text, without_digests, without_marks, words_of
from sayonce.memory.ingest.sanitise import title_of
from sayonce.model import Event, EventKind, Kind, Memory, Tombstone
from sayonce.store import Store
from sayonce.strings import text_digest

Blank = Callable[[str], str]
# The kinds that sayonce makes from others' words. Any other was saved for itself, and is never reworded.
DERIVED = (Kind.PROMPT, Kind.SESSION_SUMMARY, Kind.OBSERVATION, Kind.FIX, Kind.SKILL, Kind.COMMIT)


def emptied(event: Event) -> Event:
    call = event.tool and replace(event.tool, command="", diff="", files=())
    return replace(event, text=BLANK, tool=call, details={})


def blanked_event(event: Event, blank: Blank) -> Event:
    call = event.tool and replace(event.tool, command=blank(event.tool.command), diff=blank(event.tool.diff))
    return replace(event, text=blank(event.text), tool=call, details=each_text(event.details, blank))


def blanked_memory(memory: Memory, blank: Blank) -> Memory:
    changed = replace(memory, details=each_text(memory.details, blank))
    if memory.kind not in DERIVED:
        return changed
    text = blank(memory.text)
    title = title_of(text) if memory.title == title_of(memory.text) else blank(memory.title)
    return replace(changed, text=text, title=title)


def is_blank(memory: Memory) -> bool:
    """Return whether nothing but forgotten words was in it."""
    return BLANK in memory.text and not words_of(memory.text.replace(BLANK, ""))


def is_near(project_id: str | None, other_id: str | None) -> bool:
    """Return whether words can pass between two projects. In a third one, they are that project's own."""
    return project_id in (other_id, None) or other_id is None


def event_without_forgotten(store: Store, event: Event, fingerprint: str, time: float) -> Event:
    """Return the event as `forget` would have left it. Pass a `time` of 0 where its own is in doubt."""
    tombstones = store.tombstones.after(time, or_in_session=event.session)
    if not tombstones:
        return event
    if any(one.traces and one.time >= time and fingerprint in one.traces.emptied for one in tombstones):
        return emptied(event)
    by_user = event.kind in (EventKind.PROMPT, EventKind.COMMIT)
    return blanked_event(event, _blanker(tombstones, event.project_id, event.session, time, by_user=by_user))


def memory_without_forgotten(store: Store, memory: Memory) -> Memory:
    """Return a memory of an earlier export as `forget` would have left it."""
    tombstones = store.tombstones.after(memory.time)
    if not tombstones:
        return memory
    by_user = memory.kind in (Kind.PROMPT, Kind.COMMIT)
    blank = _blanker(tombstones, memory.project_id, memory.session, memory.time, by_user=by_user)
    return blanked_memory(memory, blank)


def text_without_forgotten(store: Store, text: str, project_id: str | None) -> str:
    """Return a text of unknown age, such as an agent's own note, without what was forgotten."""
    return _blanker(store.tombstones.after(0.0), project_id, None, 0.0, by_user=False)(text)


def _blanker(
    tombstones: Sequence[Tombstone],
    project_id: str | None,
    session: str | None,
    time: float,
    *,
    by_user: bool,
) -> Blank:
    sentences = {one.text_digest for one in tombstones if one.traces is None}
    whole: set[str] = set()
    marks: set[str] = set()
    for tombstone in tombstones:
        traces = tombstone.traces
        if traces is None or (by_user and traces.spares_user):
            continue
        if tombstone.time >= time and (
            session in traces.sessions or is_near(tombstone.project_id, project_id)
        ):
            whole.add(tombstone.text_digest)
            marks.update(traces.anywhere)
            if session in traces.sessions:
                marks.update(traces.at_source)
        if session in traces.sessions and not by_user:  # The agent may repeat it for as long as it runs.
            marks.update(traces.in_sessions)

    def blank(text: str) -> str:
        if whole and text_digest(text) in whole:
            return BLANK
        text = without_digests(text, sentences) if sentences else text
        return without_marks(text, marks) if marks else text

    return blank
