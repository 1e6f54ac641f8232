"""Weigh a prompt's sentences, and turn those that last into catches."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayonce.memory.detect import extent, languages, proposal
from sayonce.memory.detect.catches import Catch, Context
from sayonce.memory.detect.grammar import Parse, parse
from sayonce.memory.detect.lexicon import SECURITY
from sayonce.memory.detect.pattern import Pattern
from sayonce.memory.detect.prose import Sentence, split
from sayonce.model import Kind

if TYPE_CHECKING:
    from sayonce.embed.base import Embedder

_MOST_SURE = 8  # More than this is a pasted document, not something said.
_MOST_CANDIDATES = 3
_MOST_SENTENCES = 120
_AFTER_OBJECTION = 0.5  # What someone says on stopping the agent is more often a correction.
_NO_CONTEXT = Context()

_SECURITY = Pattern(rf"\b{SECURITY}\b")
_EVERYWHERE = Pattern(
    r"\b(?:(?:in|for|across|on|to) (?:all|every|any|each)(?: of)?(?: my| our| the)?(?: other| future)? "
    r"(?:projects?|repos?|repositor(?:y|ies)|code ?bases?)|across (?:projects|repos)|global (?:rule|preference)"
    r"|(?:whatever|whichever|no matter (?:which|what|the)|regardless of(?: the)?) (?:project|repo)"
    r"|not (?:just|only) (?:in |for )?this (?:project|repo))\b|^globally\b"
)
_DECIDING = frozenset({"decided", "choice", "no_longer"})
_CORRECTING = frozenset({"objection", "told_you", "stop_doing"})
_ORDERING = frozenset({"do_not", "manner", "should", "should_not", "preference", "whenever", "we_do"})


@dataclass(frozen=True, slots=True, kw_only=True)
class Thresholds:
    sure: float
    candidate: float


GRAMMAR_THRESHOLDS = Thresholds(sure=4.5, candidate=1.7)


def detect(prompt: str, context: Context = _NO_CONTEXT, embedder: Embedder | None = None) -> list[Catch]:
    """What is worth keeping in a prompt, in the order in which it was said."""
    if agreed := proposal.accepted(prompt, context.previous_reply):
        text, lasts = agreed
        return [
            Catch(
                text=text,
                kind=Kind.DECISION,
                confidence=0.8 if lasts else 0.5,
                sure=lasts,
                plain=False,
                everywhere=False,
                reason=extent.reason_in(text),
                accepted=True,
            )
        ]
    found = read(prompt)
    return choose(prompt, context, found, [parsed.score for _, parsed in found], GRAMMAR_THRESHOLDS)


def kind_of(text: str) -> Kind:
    """The kind of a text that someone chose to save."""
    parsed = parse(text[:1000])
    if (
        parsed.certain
        or parsed.score >= GRAMMAR_THRESHOLDS.candidate
        or parsed.cues & (_ORDERING | _DECIDING)
    ):
        return _kind(parsed, corrects=False)
    return Kind.NOTE


def read(prompt: str) -> list[tuple[Sentence, Parse]]:
    found = split(prompt)
    if len(found) > _MOST_SENTENCES:
        found = found[: _MOST_SENTENCES // 2] + found[-_MOST_SENTENCES // 2 :]
    return [(sentence, parse(sentence.text)) for sentence in found]


def choose(
    prompt: str, context: Context, found: list[tuple[Sentence, Parse]], scores: list[float], at: Thresholds
) -> list[Catch]:
    """Catches from scored sentences."""
    stopped = context.interrupted or context.rejected
    corrects = stopped or any(parsed.cues & _CORRECTING for _, parsed in found[:2])
    catches: list[tuple[int, Catch]] = []
    taken = -1
    for index, ((sentence, parsed), score) in enumerate(zip(found, scores, strict=True)):
        heading = parse(sentence.heading) if sentence.heading else None
        before = found[index - 1][1].normal if index else ""
        announced = (heading and not heading.barred) or extent.announces(before)
        barred = parsed.barred or sentence.pasted or bool(heading and heading.barred)
        plain = not barred and bool(parsed.plain or announced)
        score += _AFTER_OBJECTION * stopped
        sure = not barred and (plain or parsed.certain or score >= at.sure)
        if index <= taken or not (sure or score >= at.candidate):
            continue
        if (extent.announces(parsed.normal) and index + 1 < len(found)) or sentence.text.endswith(":"):
            continue
        start = None
        if extent.leans_back(parsed.normal):
            if index - 1 > taken:
                start = found[index - 1][0].start
            else:
                sure = plain = False
        parts = extent.rules_in(sentence)
        end, reason, taken = parts[-1].end, "", index
        for following, next_parsed in found[index + 1 : index + 3]:
            if following.line != sentence.line or end != found[taken][0].end or reason:
                break
            if not next_parsed.certain and extent.explains(next_parsed.normal):
                reason = following.text
            elif not extent.completes(next_parsed.normal):
                break
            end, taken = following.end, taken + 1
        for part in parts:
            last = part is parts[-1]
            text = prompt[part.start if start is None else start : end if last else part.end]
            scope = f"{parsed.normal} {heading.normal if heading else ''}"
            catch = Catch(
                text=text,
                kind=_kind(parse(text), corrects),
                confidence=max(1 / (1 + math.exp(at.sure - score - 1.4)), 0.95 * plain, 0.8 * sure),
                sure=sure,
                plain=plain,
                everywhere=_EVERYWHERE.within(scope) or languages.EVERYWHERE.within(scope),
                reason=(reason if last else "") or extent.reason_in(text),
            )
            catches.append((part.start, catch))
    ranked = sorted(catches, key=lambda item: -item[1].confidence)
    kept = [item for item in ranked if item[1].sure][:_MOST_SURE]
    kept += [item for item in ranked if not item[1].sure][:_MOST_CANDIDATES]
    return [catch for _, catch in sorted(kept, key=lambda item: item[0])]


def _kind(parsed: Parse, corrects: bool) -> Kind:
    if _SECURITY.within(parsed.normal) and not parsed.cues & _DECIDING:
        return Kind.SECURITY
    if corrects or parsed.cues & _CORRECTING:
        return Kind.FEEDBACK
    return Kind.DECISION if parsed.cues & _DECIDING else Kind.RULE


# ruff: noqa: E501
