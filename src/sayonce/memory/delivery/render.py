"""How a memory is put to an agent: on one line, with its id, its date, and whose words it is."""

import re
from collections.abc import Iterable
from datetime import datetime

from sayonce.language.injection import escape_tags
from sayonce.language.triggers.scopes import given_scope
from sayonce.model import Kind, Memory, Origin, Status
from sayonce.strings import one_line

MAX_BYTES = 9_500  # Clients replace a longer injection by a preview at 10,000.
WHOLE = 900  # Characters of a standing memory that are given whole.
GIST = 280
_OPEN_LINE_END = re.compile(r"(?<=[^\s.:;,!?])\n+")


def block(lines: Iterable[str], project: str | None = None) -> str:
    """Our tags around text that can neither close them nor forge others. Ingest drops such blocks."""
    if not (body := escape_tags("\n".join(filter(None, lines)))):
        return ""
    name = re.sub(r'["<>]', "", escape_tags(project or ""))
    opening = f'<sayonce project="{name}">' if name else "<sayonce>"
    return f"{opening}\n{body}\n</sayonce>"


def line(memory: Memory, now: float, *, labelled: bool = True, with_occasion: bool = True) -> str:
    """Render a memory as one line. Without `labelled`, a heading says whose words they are."""
    notes = [source(memory) if labelled or memory.origin is not Origin.USER else "", _when(memory, now)]
    if with_occasion and (tried := memory.details.get("tried")):
        lead = "after the agent" if memory.origin is Origin.USER else "tried:"  # Only ours begin with a verb.
        notes.append(f"{lead} {one_line(str(tried), 90)}")
    if reading := memory.details.get("reading"):
        notes.append(f"an agent read it as: {one_line(str(reading), GIST)}")
    if memory.details.get("vague") and memory.curator_title:
        notes.append(f"the curator read it as: {one_line(memory.title, GIST)}")
    if memory.enforced:
        notes.append("enforced")
    if memory.status is not Status.ACTIVE:
        notes.append(memory.status)
    if isinstance(renamed := memory.details.get("renamed"), dict):
        notes.append(one_line(", ".join(f"{old} is now {new}" for old, new in renamed.items()), 160))
    if memory.stale:
        notes.append(f"possibly stale: {one_line(memory.stale, 120)}")
    return f"#{memory.id} {words(memory)} ({'; '.join(filter(None, notes))})"


def words(memory: Memory) -> str:
    if memory.kind is Kind.SKILL and memory.origin is Origin.IMPORT and len(memory.text) > GIST:
        # A procedure for some tasks only, which would crowd the rules out of every briefing.
        when = memory.text.partition("\n")[0]
        return f"{one_line(f'Skill {memory.title}: {when}', GIST)} Its steps: memory_get."
    limit = WHOLE if memory.standing or memory.pinned or memory.kind is Kind.FIX else GIST
    derived_title = memory.curator_title or (memory.kind is Kind.FIX and memory.origin is Origin.TOOL)
    titled = (
        memory.text if derived_title or memory.full_text == memory.text else f"{memory.title}: {memory.text}"
    )
    text = only_for(memory) + flat(titled, limit)
    return f'"{text}"' if memory.kind is Kind.PROMPT else text


def only_for(memory: Memory) -> str:
    """Return the words that go before a rule to say its scope, if its own words do not."""
    return f"Only for {one_line(', '.join(globs), 300)}: " if (globs := given_scope(memory)) else ""


def flat(text: str, limit: int) -> str:
    """Put a text on one line, with a semicolon where a line ended without punctuation."""
    return one_line(_OPEN_LINE_END.sub("; ", text[: limit * 4]), limit)


def day(time: float, now: float) -> str:
    then, today = datetime.fromtimestamp(time), datetime.fromtimestamp(now)
    return f"{then.day} {then:%b}" + ("" if then.year == today.year else f" {then.year}")


def ago(time: float, now: float) -> str:
    days = (datetime.fromtimestamp(now).date() - datetime.fromtimestamp(time).date()).days
    return {0: "today", 1: "yesterday"}.get(days) or day(time, now)


def times(count: int) -> str:
    return "twice" if count == 2 else f"{count} times"


def _when(memory: Memory, now: float) -> str:
    if memory.instruction_file:  # Its date is only that of a checkout.
        return ""
    last = day(memory.last_said, now)
    return f"said {times(memory.repeats + 1)}, last on {last}" if memory.repeats else last


def byline(memory: Memory) -> str:
    """Name the author of a commit that is not known to be the user's."""
    if memory.kind is not Kind.COMMIT or not memory.author or memory.details.get("own"):
        return ""
    return f"by {one_line(memory.author, 40)}"


def source(memory: Memory) -> str:
    if memory.kind is Kind.SKILL and memory.details.get("made_from"):
        return (
            f"skill, gathered from {'imported' if memory.details.get('imported') else 'earlier'} corrections"
        )
    match memory.origin:
        case Origin.USER if memory.details.get("accepted"):
            return "the user agreed to this"
        case Origin.USER:
            return "the user's words"
        case Origin.AGENT:
            return "an agent's summary" if memory.kind is Kind.SESSION_SUMMARY else "an agent's note"
        case Origin.TEAM:
            whose = "an agent's note, " if memory.details.get("said_by") == Origin.AGENT else ""
            return f"{whose}from teammate {one_line(memory.author or 'unknown', 40)}"
        case Origin.IMPORT if memory.instruction_file:
            return f"from {one_line(memory.instruction_file, 80)}"
        case Origin.IMPORT if memory.is_kept_by("claude-code"):
            return "Claude Code's note"
        case Origin.IMPORT:
            return "imported"
        case _ if memory.kind is Kind.COMMIT:
            return f"commit {one_line(memory.ref or '', 40)[:8]} {byline(memory)}".strip()
        case _:
            return memory.kind.replace("_", " ")
