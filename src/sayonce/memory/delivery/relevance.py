"""Choose, among the memories that match a prompt, the few that are worth the agent's tokens."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import lru_cache

from sayonce.language.authorship import typed_text
from sayonce.language.subjects import is_correction, subject_of
from sayonce.memory.capture.distil import fixes
from sayonce.memory.capture.distil.observations import DISCOVERY
from sayonce.memory.context import LocalContext
from sayonce.memory.ports import MemoryStore
from sayonce.model import Filter, Kind, Memory, Origin
from sayonce.patterns import Pattern
from sayonce.toolchain import outputs

_MOST = 3
_MOST_HISTORY = 2
_PASTE_READ = 20_000
_LATER_READ = 10  # Observations of a file.
_SHARED = 2  # Words of the prompt's subject that a line about past work must have.
_SHARE = 0.6  # Of the prompt's subject. A report of other work on the same files has less.
_MANY_SHARED = 4  # No line has that share of a long prompt. It needs this many words,
_CLEAR_MARGIN = 0.15  # and must clear the search's bar by this much.
_CORRECTION_SHARE = 0.4  # Of a correction's subject, to be found in what it corrects.
_REASON = Pattern(
    r"(?i)\bbecause\b|\bcaused? by\b|\broot cause|\bthe (?:cause|bug|problem|issue|reason)(?::| was| is)|"
    r"\bworkaround\b|\b(?:known|confirmed) (?:bug|issue)|\bflaky\b|\bgave up\b|\bturn(?:s|ed) out\b"
)
# How things stood at that moment, which is no longer so, or is in git.
_PROGRESS = Pattern(
    r"(?i)\b(?:committed|pushed|merged|landed|is (?:green|clean|passing)|tests pass|API Error)\b|"
    r"\bPR (?:created|#?\d+)|/pull/\d|^(?:reviewed|checked|verified|launched|started)\b|"
    r"\b(?:branched|planned|posted|still (?:working|running))\b"
)


def read_ahead(ctx: LocalContext, prompt: str) -> None:
    """Start the model on a prompt, unless it is routine, so that `bearing_on` need not wait as long."""
    query, subject = _query(prompt[:_PASTE_READ])
    if subject and ctx.index.has_cache:
        from sayonce.memory.search import prompts

        prompts.read_ahead(ctx.index, query)


def bearing_on(
    ctx: LocalContext,
    prompt: str,
    scope: tuple[str | None, ...],
    *,
    session: str,
    exclude: Set[int],
    untold: Set[int] = frozenset(),
    agent: str = "",
) -> list[Memory]:
    """Return what clearly bears on a prompt, from other sessions. For most prompts that is nothing."""
    if ctx.index.loading and not ctx.index.has_cache:  # A cold start: the hook must not wait for numpy.
        return []
    query, subject = _query(prompt[:_PASTE_READ])
    if not subject:
        return []
    from sayonce.memory.search import prompts

    exclude = {*exclude, *untold}
    found = prompts.bearing_on(
        ctx.store,
        ctx.index,
        query,
        scope,
        session=session,
        exclude=exclude,
        bystanders=len(untold),
        agent=agent,
    )
    # The prompt's own memory is stored after the answer, yet it may correct what would be recalled.
    own = Memory(uid="", kind=Kind.PROMPT, origin=Origin.USER, text=prompt, session=session, time=ctx.now())
    told = _current(ctx.store, subject, found.matches, [own, *found.corrections])
    told = [memory for memory in told if memory.id not in exclude and memory.session != session]
    surplus = [memory for memory in told if not memory.standing][_MOST_HISTORY:]
    return [memory for memory in told if memory not in surplus][:_MOST]


@lru_cache(maxsize=1)  # `read_ahead` has just asked.
def _query(prompt: str) -> tuple[str, frozenset[str]]:
    """Return what to search for, and its subject. Of a pasted log, all but the errors matches every run."""
    typed = typed_text(prompt)
    if 2 * len(typed) <= len(prompt):
        errors = [str(problem) for problem in outputs.read(prompt).problems[:2]]
        prompt = "\n".join([*errors, typed]).strip() or prompt
    return prompt, subject_of(prompt)


def _current(
    store: MemoryStore, subject: frozenset[str], matches: Sequence[Memory], nearby: Sequence[Memory]
) -> list[Memory]:
    """Return the matches that are on the subject and still hold. A correction ousts what it corrects."""
    corrections = [memory for memory in nearby if memory.origin is Origin.USER and is_correction(memory.text)]
    told: dict[int, Memory] = {}
    for match in matches:
        memory = _as_told(store, match, subject)
        correction = memory and _correction_of(memory, corrections)
        if memory and (memory.standing or not correction):
            told.setdefault(memory.id, memory)
        if correction:
            told.setdefault(correction.id, correction)
    for correction in corrections:
        if len(subject_of(correction.text) & subject) >= max(_SHARED, _SHARE * len(subject)):
            latest = _correction_of(correction, corrections) or correction
            if not any(one.text in latest.text or latest.text in one.text for one in told.values()):
                told[latest.id] = latest
    return list(told.values())


def _as_told(store: MemoryStore, memory: Memory, subject: frozenset[str]) -> Memory | None:
    if memory.standing or memory.pinned:
        return memory
    if fixes.is_unproven(memory) or "stopped" in memory.details:  # A summary matches everything.
        return None
    if memory.origin is Origin.GIT and not (memory.details.get("own") or memory.session):
        return None  # Anyone who can land a commit could give the agent orders.
    if memory.origin not in (Origin.TOOL, Origin.GIT):  # Somebody saved it on purpose.
        return memory
    if memory.kind is Kind.FIX:  # It is about its error, and not about the command that met it.
        error = subject_of(memory.title)
        return (
            memory if len(error & subject) >= max(_SHARED, min(len(error), _SHARE * len(subject))) else None
        )
    if memory.kind is Kind.OBSERVATION:
        if not ("told" in memory.details or "compressed" in memory.details):
            return None
        memory = replace(memory, text=memory.text.partition("\n")[0], title="")  # The rest lists files.
    shared = len(subject_of(memory.full_text) & subject)
    is_close = shared >= _MANY_SHARED and (memory.score or 0.0) >= _CLEAR_MARGIN
    if not is_close and shared < max(_SHARED, _SHARE * len(subject)):
        return None
    return memory if memory.kind is not Kind.OBSERVATION or _still_holds(store, memory, subject) else None


def _still_holds(store: MemoryStore, observation: Memory, subject: frozenset[str]) -> bool:
    """Return whether it tells of more than progress, about files that no later work has touched.

    One that gives a reason outlasts other work on its files, but not work on the same subject.
    """
    if _REASON.search(observation.text):
        reports = (one.text.partition("\n")[0] for one in _work_since(store, observation, _LATER_READ))
        return all(len(subject_of(report) & subject) < _SHARED for report in reports)
    return not (_PROGRESS.search(observation.text) or any(_work_since(store, observation, 3)))


def _work_since(store: MemoryStore, observation: Memory, most: int) -> Iterator[Memory]:
    """Yield the later changes to its files, among the `most` latest observations of each."""
    later = Filter(
        projects=(observation.project_id,), kinds=(Kind.OBSERVATION,), since=observation.time + 0.001
    )
    for file in observation.files[:5]:
        found = store.memories.find(replace(later, file=file), most)
        yield from (one for one in found if DISCOVERY not in one.tags)


def _correction_of(memory: Memory, corrections: Sequence[Memory]) -> Memory | None:
    """Return the latest that is about the same, and of two said together the one that stands as a rule."""
    about = subject_of(memory.text)
    found = [
        one
        for one in corrections
        if one.time > memory.time and one.id != memory.id
        if len((subject := subject_of(one.text)) & about) >= max(_SHARED, _CORRECTION_SHARE * len(subject))
    ]
    return max(found, key=lambda one: (one.time, one.standing), default=None)
