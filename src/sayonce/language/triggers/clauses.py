"""Cut a rule into what it bans, what it asks for, and when it applies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from sayonce.language.compare.lexicon import FILLER, keys, plain
from sayonce.language.text import negation
from sayonce.language.text.bans import with_leading_negation
from sayonce.language.text.negation import pattern_of
from sayonce.patterns import Pattern, vocabulary


class Stance(Enum):
    ORDER = auto()
    BAN = auto()
    OCCASION = auto()  # "Before committing".
    PROVISO = auto()  # "Unless the tests pass".
    REASON = auto()


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    stance: Stance
    absolute: bool = True  # False where the sentence has a condition that no tool call can show.
    asks: bool = False  # The sentence lets the user allow what it bans.
    before_negation: bool = False  # With no comma between, so the negation may be about it: "npm won't do".

    @property
    def words(self) -> list[str]:
        """Return the words as written. What stands in quotes or backticks is one word."""
        return re.findall(_WORD, self.text)


def bare(word: str) -> str:
    """Return the word without its quotes, and without the punctuation of the sentence."""
    if word == "." or " " in word:
        return word.strip("`'\"")
    return word.strip("`'\"").rstrip(".!?:;")


def is_general(words: Sequence[str], topic: frozenset[str] = frozenset()) -> bool:
    """Return whether the words after a banned thing leave the ban whole.

    "In this repo" does, and "for the unit tests" does not. `topic` says what the thing is for.
    """
    lowered = [word.lower() for word in words]
    start = next((at for at, word in enumerate(lowered) if word in _NARROWING), len(words))
    rest = " ".join(word for word in lowered[start:] if word not in _NARROWING)
    return keys(rest) <= FILLER | _EVERYWHERE | topic


_NARROWING = vocabulary("to for in on from into with as against during that together")
_EVERYWHERE = keys(
    "and or now at anything everything anywhere project repo checkout code machine box laptop work run"
    " yourself directly manually by hand git version control management circumstances under terminal shell"
)
_WORD = r"""`[^`\n]{1,200}`|(?<!\w)'[^'\n]{1,80}'(?!\w)|"[^"\n]{1,80}"|[^\s,`"\u3000-\ud7af]+"""

_ORDER_VERBS = (
    "use|run|prefer|always|just|only|go with|stick|switch|put|keep|write|add|create|open|make"
    "|call|ask|edit|update"
    "|regenerate|tell|give|let|leave|we|you|i|it|it's|they|they're|that|that's|this|those|these|please"
)
_GIVING_UP = pattern_of(*negation.AVOIDING, *negation.CEASING)
_OPENERS = {
    "code": r"`[^`\n]{1,200}`",
    # The "no" of --no-verify bans nothing.
    "compound": r"(?<![\w-])(?!off-limits)(?:--?|[\w.]{1,40}[-/])\w[\w./-]{0,80}\w",
    "end": r"(?!(?<=\badd )\.)[.!?;:](?=\s|$)|\n|\s-\s|[。；]",
    "idiom": rf"{negation.IDIOM}|\b(?:don't|do not|never) (?:skip(?! (?:\S+ ){{0,3}}hooks?\b)|{_GIVING_UP})",
    "reason": r"\b(?:because|since|so that|otherwise|or else|which|as it|as they)\b",
    "contrast": pattern_of(*negation.CONTRASTS),
    "ban": pattern_of(*negation.NEGATORS),
    "occasion": r"\b(?:before|after|when|whenever|while|every time|each time|prior to)\b",
    "proviso": r"\b(?:without|unless|until|except|if)\b",
    "order": rf"(?:[,(]|\b(?:and|so|then)\b)\s*(?=(?:{_ORDER_VERBS})\b)|\bbut\b|\bin favou?r of\b|\)"
    r"|,(?= [^,.;]{1,60} instead\b(?! of))",
    "comma": r"[,，]",
}
_PASSIVE_BAN = (
    rf"(?<!\bit )\b(?:is|are) (?:\w{{1,12}} )?{pattern_of(*negation.FORBIDDEN)}"
    r"|\b(?:must|should|may|can)(?: never| not|n't|not) be\b|\b(?:isn't|aren't) allowed\b|\balone$"
)
_READ_ONLY = r"(?i)(?<!\bit )\b(?:is|are) (?:\w{1,12} )?(?:read[- ]only|frozen)"
_REPLACEMENT = (
    r"(?i)\b(?:(?:switch|mov|migrat)\w{0,3} from (\S{1,40}) to|replace (\S{1,40}) (?:with|by)) (\S{1,40})"
    r"|\b(?:prefer|use|choose) (\S{1,40}) (?:over|to(?= \S{1,40}$)) (\S{1,40})"
)
_PERMISSION = (
    r"(?i)\b(?:ask|permission|approv|confirm|tell|say|told|explicit|consent|check(?:ing)? with|instructed"
    r"|requested|go-ahead|sign-off|my ok)"
)
_ASK = (
    r"(?:(?:always|please|you must|you should) )*(?:ask(?: me)?(?: for \w{1,12})?"
    r"|(?:check|confirm)(?: in)? with me"
    r"|(?:get|wait for) (?:my )?(?:explicit )?(?:approval|permission|confirmation|ok|go-ahead))(?: first)?"
)
_DEED = r"(?:you )?(?:ever )?((?:[^.!?;\n]|[.!?;](?=\S)){1,200}?)"
# Other ways to say "never do this without asking".
_ASK_FIRST = (
    rf"(?i)(?:^|(?<=[.!?;:] ))(?:{_ASK},? before {_DEED}|before {_DEED},? {_ASK}"
    rf"|only {_DEED} (?:when|if|after|once) I(?:'ve| have)? (?:explicitly )?"
    r"(?:ask|say|tell|told|approv|confirm)[\w ]{0,30}"
    rf"|{_DEED} (?:needs|requires) my (?:approval|permission|ok))(?=[.!?;:](?:\s|$)|$)"
)
_PLACE = (
    r"(?i)\b(?:in|on|for|under|inside|against) (?:the )?(?:front[- ]?end|back[- ]?end|prod"
    r"|staging|ci\b|windows|legacy"
    r"|server|client|tests?\b|scripts?\b|shared|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend)"
    r"|\b(?:outside|globally|system-wide)\b"
)


_BOUNDARY = Pattern("|".join(f"(?P<{name}>{pattern})" for name, pattern in _OPENERS.items()), re.IGNORECASE)


def clauses_of(text: str) -> Iterator[Clause]:
    text = re.sub(_REPLACEMENT, _as_contrast, with_leading_negation(plain(text)))
    text = re.sub(r"(?i),? (?:not )?even (?:if|when) [^.!?;,\n]{1,80}", "", text)  # That is no condition.
    text = re.sub(_ASK_FIRST, lambda found: f"never {found[found.lastindex or 0]} without asking", text)
    text = re.sub(rf"(?i)[.,;:] {_ASK}(?=[.!]?$)", " without asking", text)
    text = re.sub(_PASSIVE_BAN, "\0", re.sub(_READ_ONLY, "\0edit", text), flags=re.IGNORECASE)
    for sentence in _sentences(text):
        conditions = [clause for clause in sentence if clause.stance in (Stance.OCCASION, Stance.PROVISO)]
        # The user's permission is the one condition that can be settled at the call.
        limited = not all(re.search(_PERMISSION, clause.text) for clause in conditions)
        asks = bool(conditions) and not limited
        for clause in sentence:
            if clause.stance is not Stance.REASON:
                yield replace(clause, absolute=not limited and not re.search(_PLACE, clause.text), asks=asks)


def _as_contrast(match: re.Match[str]) -> str:
    taken, given_up = match[3] or match[4], match[1] or match[2] or match[5]
    return f"use {taken.rstrip('.,;')}, not {given_up.rstrip('.,;')},"


def _sentences(text: str) -> Iterator[list[Clause]]:
    sentence: list[Clause] = []
    stance, start = Stance.ORDER, 0
    for boundary in _BOUNDARY.finditer(text + "\n"):
        kind = boundary.lastgroup or ""
        aside = stance in (Stance.OCCASION, Stance.PROVISO)
        if (
            kind in ("code", "compound", "idiom")
            or (kind == "comma" and not aside)
            or (kind in ("ban", "contrast") and aside)
        ):
            continue
        if stance is Stance.REASON and kind != "end":
            continue
        if words := text[start : boundary.start()].strip(" ,"):
            joined = kind == "ban" and not re.search(
                r"(?:[,，、]|\band|\bor) *$", text[start : boundary.start()]
            )
            sentence += (replace(clause, before_negation=joined) for clause in _clauses(words, stance))
        if kind == "contrast":  # In "never use npm instead of pnpm", pnpm is what the user wants.
            kind = "order" if stance is Stance.BAN else "ban"
        stance, start = Stance.__members__.get(kind.upper(), Stance.ORDER), boundary.end()
        if kind == "end":
            yield sentence
            sentence = []


def _clauses(words: str, stance: Stance) -> Iterator[Clause]:
    """Turn "vendor/ must not be edited" round, into the ban "edit vendor/"."""
    subject, passive, verb = words.partition("\0")
    if not passive:
        yield Clause(words, stance)
        return
    if order := re.match(
        rf"(?i)((?:{_ORDER_VERBS})\b(?:.*(?=,))?+.*?)(?:,| and) ", subject
    ):  # "Use uv, pip is banned."
        yield Clause(order[1], stance)
        subject = subject[order.end() :]
    subject = re.sub(r"(?i)^leave ", "", subject.strip())
    stem = re.match(r"\s*(edit|modif|chang|touch|read|delet|commit|us|run)", verb)
    yield Clause(f"{_VERBS.get(stem[1], stem[1]) if stem else 'touch'} {subject}", Stance.BAN)


_VERBS = {"modif": "edit", "chang": "edit", "delet": "delete", "us": "use"}
