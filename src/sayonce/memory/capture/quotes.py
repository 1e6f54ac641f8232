"""Store an agent's quotation of the user as the user's rule, once it is found in what they typed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sayonce.details import Details, filled
from sayonce.language.authorship import typed_text
from sayonce.language.blanking import BLANK
from sayonce.language.injection import find_injection
from sayonce.language.text.quotations import find_quotation
from sayonce.memory import ingest
from sayonce.memory.capture.prompts import may_stand, process_prompt
from sayonce.memory.context import Context, LocalContext
from sayonce.memory.editing.save import save
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.ingest.reconcile import activate
from sayonce.memory.queries.browse import existing
from sayonce.model import Caller, CaughtBy, Event, EventKind, Kind, Memory, Origin, Project, Status
from sayonce.strings import digest, one_line

_LIVE_SECONDS = 3_600.0
_MAX_PROMPTS = 200
_SHORTEST = 7  # Bytes: "use npm". A bare "yes" would lend the user's name to any reading.
_LONGEST = 900  # Characters, as many as a briefing gives whole.


class _QuoteError(Exception):
    """A quotation cannot stand as the user's rule. The message says why."""


def save_for_agent(
    ctx: Context, caller: Caller, project: Project, note: Memory, replaces: Sequence[int], quote: str
) -> tuple[Stored, str]:
    """Save the quote as the user's rule, or else the agent's note. Also returns why a quote was refused."""
    refusal = ""
    if quote.strip():
        try:
            return _save_quoted(ctx, caller, project, note, replaces, quote), ""
        except _QuoteError as error:
            refusal = str(error)
    return save(ctx, caller, project, note, note.kind, replaces), refusal


def _save_quoted(
    ctx: Context, caller: Caller, project: Project, note: Memory, replaces: Sequence[int], quote: str
) -> Stored:
    """Save typed words as the user's rule. The note, the agent's reading of them, never becomes its text."""
    if not isinstance(ctx, LocalContext):
        raise _QuoteError("a team server sees no prompts, so it cannot check the quote")
    prompt, text = _typed_in(ctx, caller, project, quote)
    details = filled(Details(caught_by=CaughtBy.AGENT, headless=prompt.headless))
    reading = note.text or note.title
    if reading.strip() and not find_quotation(reading, text) and not find_injection(reading):
        details["reading"] = one_line(reading, 600)
    draft = Memory(
        uid=digest(prompt.key, text),
        text=text,
        kind=note.kind if note.kind in (Kind.FEEDBACK, Kind.DECISION, Kind.SECURITY) else Kind.RULE,
        origin=Origin.USER,
        project_id=prompt.project_id,
        session=prompt.session,
        agent=prompt.agent,
        sources=(prompt.id,),
        time=prompt.time,
        details=details,
    )
    draft = ingest.admit(draft, ctx.config.privacy.patterns, ctx.now())
    process_prompt(ctx, prompt)  # Or the detector, coming later, would store a part of these words again.
    if not may_stand(prompt, text):
        return ingest.remember(ctx, replace(draft, status=Status.CANDIDATE), counts=False)
    with ctx.store.write():
        named = [existing(ctx.store, memory_id) for memory_id in replaces]
        # A project's rule hides a global one that it contradicts, and ends none.
        olds = [
            old for old in named if old.project_id == draft.project_id and old.status is not Status.SUPERSEDED
        ]
        for caught in ctx.store.memories.from_events([prompt.id]):
            if not caught.standing or caught.origin is not Origin.USER:
                continue
            passage = find_quotation(caught.text, text)  # Empty unless it is a part of these words.
            if caught.status is not Status.CANDIDATE:
                if passage == text or find_quotation(quote, caught.text):
                    return Stored(caught, Outcome.UNCHANGED)
            elif find_quotation(text, caught.text):
                return activate(ctx, replace(caught, details=caught.details | draft.details))
            if passage and caught.status is not Status.SUPERSEDED and caught.sources == draft.sources:
                olds.append(caught)
        return ingest.remember(ctx, draft, replacing=olds, counts=not prompt.headless)


def _typed_in(ctx: LocalContext, caller: Caller, project: Project, quote: str) -> tuple[Event, str]:
    """Return the latest prompt in which the user typed these words, and the passage that holds them."""
    prompts = (
        prompt
        for session in _sessions(ctx, caller, project)
        for prompt in ctx.store.events.of_session(session, [EventKind.PROMPT], last=_MAX_PROMPTS)[::-1]
        if prompt.project_id == project.id and not prompt.subagent
        if prompt.is_users_word
    )
    for prompt in prompts:
        if (text := find_quotation(quote, typed_text(prompt.text))) and BLANK not in text:
            if len(text.encode()) < _SHORTEST or len(text) > _LONGEST:
                raise _QuoteError("the quote should be one to a few sentences that state the rule")
            return prompt, text
    raise _QuoteError("the quote is not, word for word, in what the user typed in this session")


def _sessions(ctx: LocalContext, caller: Caller, project: Project) -> Iterator[str]:
    """Yield the caller's session, or else its agent's live ones in this project.

    Most clients do not name theirs, and after `/clear` Claude Code goes on naming the one that ended.
    """

    def is_open(session: str) -> bool:
        last = ctx.store.events.of_session(session, (EventKind.PROMPT, EventKind.END), last=1)
        return any(event.kind is EventKind.PROMPT for event in last)

    if caller.session and is_open(caller.session):
        yield caller.session
        return
    for session in ctx.store.events.sessions(project.id, 20):
        is_recent = ctx.now() - session.last_at < _LIVE_SECONDS
        if session.agent == caller.agent and is_recent and is_open(session.name):
            yield session.name
