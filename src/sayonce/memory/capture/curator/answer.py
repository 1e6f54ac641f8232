"""Parse the model's answer, and keep only what the user's own words bear out."""

import json
import re
from dataclasses import dataclass

from sayonce.edge.redact import MASK
from sayonce.errors import CutShortError, ModelError
from sayonce.language.blanking import BLANK, words_of
from sayonce.language.detect import is_for_all_projects
from sayonce.language.injection import find_injection
from sayonce.language.text.quotations import find_quotation
from sayonce.memory.capture.curator.request import Request
from sayonce.model import Json, Kind
from sayonce.strings import one_line

_KINDS = {"correction": Kind.FEEDBACK, "decision": Kind.DECISION}
_OPENING = re.compile(r'\{\s*"(?:lasting|wrong)"')
_LONGEST_QUOTE = 900  # Characters. A briefing gives no more of a rule.
_TITLE_LIMIT = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    id: str  # By which a later finding repeats or replaces it, as it would a rule by its label.
    prompt: str  # Its label in the request.
    text: str  # The prompt's own characters.
    title: str
    kind: Kind
    repeats: str
    replaces: str
    vague: bool
    everywhere: bool
    doubtful: bool  # The prompt may be steering the model, so the user must confirm it.


@dataclass(frozen=True, slots=True)
class Answer:
    findings: list[Finding]  # In the order of their prompts.
    wrong: list[str]  # Labels of the detector's guesses that do not last.


def parse(reply: str, request: Request) -> Answer:
    """Return what checks out. Raises ModelError if the reply as a whole is not what was asked for."""
    # The last one, since a model may think aloud first, and wrap its JSON in prose or a fence.
    openings = list(_OPENING.finditer(reply))
    if not openings:
        raise ModelError(f"The model did not answer in the JSON that was asked for: {one_line(reply, 120)}")
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(reply, openings[-1].start())
    except (ValueError, RecursionError) as error:
        raise CutShortError("The model's answer was cut short, or is no valid JSON.") from error
    entries, wrong = document.get("lasting"), document.get("wrong") or []
    if not (isinstance(entries, list) and isinstance(wrong, list)):
        raise ModelError("The model's answer lacks the lists that were asked for.")
    findings = [found for entry in entries if isinstance(entry, dict) and (found := _finding(entry, request))]
    findings.sort(key=lambda finding: int(finding.prompt[1:]))
    return Answer(findings, [label for label in request.guesses if label in wrong])


def _finding(entry: Json, request: Request) -> Finding | None:
    label = "P" + str(entry.get("prompt")).removeprefix("P")
    prompt, quote, title = request.prompts.get(label), entry.get("quote"), entry.get("title")
    if not (prompt and isinstance(quote, str) and len(words_of(quote)) > 1):
        return None
    text = find_quotation(quote, prompt.typed)
    if not text or len(text) > _LONGEST_QUOTE or BLANK in text or MASK in text:
        return None
    title = one_line(title, _TITLE_LIMIT) if isinstance(title, str) and not find_injection(title) else ""
    doubtful = bool(find_injection(prompt.typed)) or "curator" in prompt.typed.lower()
    return Finding(
        id=str(entry.get("id") or f"{label} {quote}"),
        prompt=label,
        text=text,
        title=title,
        kind=_KINDS.get(str(entry.get("kind")), Kind.RULE),
        repeats=str(entry.get("repeats") or ""),
        replaces=str(entry.get("replaces") or ""),
        vague=entry.get("vague") is True and _is_drawn_from(title, " ".join(prompt.row)),
        everywhere=entry.get("everywhere") is True and is_for_all_projects(prompt.typed),
        doubtful=doubtful,
    )


def _is_drawn_from(title: str, context: str) -> bool:
    """Tell whether half of the title's words were in what the model was shown. Agents see no other title."""
    words, shown = words_of(title), {word[:4] for word in words_of(context)}
    return bool(words) and 2 * sum(word[:4] in shown for word in words) >= len(words)
