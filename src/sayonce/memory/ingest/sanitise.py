"""Make a draft fit to store: redacted, scanned, titled, scored, with no more authority than its origin."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from sayonce.edge.trim import OUTPUT_LIMIT, TEXT_LIMIT, clean, clean_json
from sayonce.errors import SayonceError, TooLargeError
from sayonce.language.injection import find_injection
from sayonce.language.triggers.scopes import named_scope
from sayonce.memory.ingest.importance import importance
from sayonce.model import Kind, Memory, Origin, Status
from sayonce.strings import one_line

TITLE_LIMIT = 100
MAX_TAGS = 50
MAX_FILES = 200


def admit(draft: Memory, patterns: Sequence[str], now: float, *, restoring: bool = False) -> Memory:
    """Needs no store. With `restoring`, the draft comes from our own export and keeps its standing."""
    if len(draft.text) > TEXT_LIMIT:
        raise TooLargeError(
            f"A memory holds up to {TEXT_LIMIT:,} characters, not {len(draft.text):,}. Split it."
        )
    memory = redacted(draft, patterns)
    if not memory.text:
        raise SayonceError("There is nothing to remember: the text is empty, or all of it is private.")
    memory = replace(
        memory,
        uid=memory.uid or uuid.uuid4().hex,
        time=memory.time or now,
        recorded_at=memory.recorded_at if restoring and memory.recorded_at else now,
        score=None,
        found_by=(),
    )
    if restoring:
        return memory
    memory = replace(memory, id=0, importance=memory.importance or importance(memory, now))
    if memory.origin is Origin.USER:
        named = named_scope(memory.text)[0] if memory.standing and not memory.paths else []
        return replace(memory, details=memory.details | {"paths": named}) if named else memory
    if memory.pinned or memory.enforced or memory.shared:
        memory = replace(memory, pinned=False, enforced=False, shared=False)
    if memory.standing and memory.origin in (Origin.TOOL, Origin.GIT):
        memory = replace(memory, kind=Kind.OBSERVATION)
    return quarantine_if_suspect(memory)


def quarantine_if_suspect(memory: Memory) -> Memory:
    """Return it as quarantined if it tries to give an agent orders. The user's own words never are."""
    if memory.origin is Origin.USER or memory.status is Status.SUPERSEDED:
        return memory
    reason = find_injection(scanned_text(memory))
    if not reason:
        return memory
    return replace(memory, status=Status.QUARANTINED, details=memory.details | {"suspicion": reason})


def scanned_text(memory: Memory) -> str:
    """Return all of it that an agent may be shown."""
    shown = [str(memory.details.get(name, "")) for name in ("tried", "reading", "renamed")]
    return "\n".join(
        [memory.full_text, *memory.tags, *memory.paths, memory.author or "", *filter(None, shown)]
    )


def redacted(memory: Memory, patterns: Sequence[str]) -> Memory:
    def short(text: str) -> str:
        return clean(text, 1_000, patterns).strip()

    text = clean(memory.text, TEXT_LIMIT, patterns).strip()
    title = one_line(short(memory.title), 300) if memory.title else ""
    return replace(
        memory,
        text=text,
        title=title or title_of(text),
        tags=tuple(dict.fromkeys(filter(None, map(short, memory.tags[:MAX_TAGS])))),
        files=tuple(dict.fromkeys(filter(None, map(short, memory.files[:MAX_FILES])))),
        details=clean_json(memory.details, OUTPUT_LIMIT, patterns),
        **{
            name: short(value)
            for name in ("ref", "author", "agent", "session")
            if (value := getattr(memory, name))
        },  # type: ignore[arg-type]
    )


def title_of(text: str) -> str:
    return one_line(text.lstrip().partition("\n")[0], TITLE_LIMIT)
