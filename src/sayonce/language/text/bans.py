"""Reword a ban so that its negation comes right before what it bans, where every reader looks for it."""

import re

from sayonce.language.terms import STOP_WORDS
from sayonce.language.text import negation
from sayonce.language.text.negation import is_negated, pattern_of
from sayonce.language.text.sentences import without_quotations
from sayonce.patterns import Pattern, vocabulary

_HEADING = Pattern(r"(?:^|(?<=[.!?] ))([^:：.!?\n]{1,200})(?::\**\s|：)\s*(?:[-*•] )?", re.MULTILINE)
_NEGATOR = Pattern(pattern_of(*negation.NEGATORS), re.IGNORECASE)
_OPEN_ENDED = Pattern(
    rf"{pattern_of(*negation.PLAIN, *negation.AVOIDING, *negation.CEASING, *negation.UNSPACED_BEFORE)}\W*$",
    re.IGNORECASE,
)
_POINTS_AHEAD = vocabulary("these following below things")
_ANY_HEADING = vocabulary(
    """always ever going forward future remember strictly absolutely stuff list we're you're it's want see
    commands files folders tools libraries packages patterns actions repo project codebase anymore
    partir de ahora agora está é es est ab jetzt sofort ist sind désormais отныне"""
)
_FRAMING = STOP_WORDS | _POINTS_AHEAD | _ANY_HEADING
_VERBS = Pattern(
    r"(?i)\b(?:us(?:e|ing)|run(?:ning)?|(?:edit|touch|read|import|install|add|call|commit)\w*)\b"
)
_EXCLAMATIONS = vocabulary("no stop this please")
_FORBIDDEN = Pattern(pattern_of(*negation.FORBIDDEN), re.IGNORECASE)
_ASIDE = Pattern(r"(?i)\b(do not|don't|must not|never), [^,.:]{1,40}, ")  # "Do not, for any reason, push."
_PLACE = Pattern(r"(?i)(?<!now )\b(?:in|on|for|under|when|unless|without) .*")
_USE = "(?:verwenden|benutzen|nutzen|gebruiken)"
_TRAILING = Pattern(
    rf"{pattern_of(*negation.FORBIDDEN_FOREIGN, *negation.UNSPACED_AFTER)}"
    rf"|{pattern_of('nicht', 'nie', 'niemals', 'niet', 'nooit')}(?: {_USE})?$",
    re.IGNORECASE,
)
_CLAUSE = Pattern(r"(?:[^,.;:!?\n，。、；]|\.(?=\w))+")
_LAST_NAME = Pattern(r"(?<![ -~])(?: *+[!-~])++(?=[^!-~]*$)")


def with_leading_negation(text: str) -> str:
    """Return "never use npm" for "these are forbidden: use npm", and "never npm" for "npm verboten"."""
    return _CLAUSE.sub(_negation_first, _HEADING.sub(_heading_as_negation, _ASIDE.sub(r"\1 ", text)))


def _heading_as_negation(match: re.Match[str]) -> str:
    context, _, heading = match[1].rpartition(",")
    item = match.string[match.end() : match.end() + 100]
    place = _PLACE.search(_NEGATOR.sub(" ", heading))
    where = place[0].strip() if place and not _words(place[0]) <= _FRAMING else ""
    if not _introduces_bans(heading.replace(where, ""), item):
        # If it may or may not ban its list, the item becomes conditional, so it denies and replaces nothing.
        doubtful = is_negated(heading) and _words(heading) & _POINTS_AHEAD
        return f"when {match[1]}, " if doubtful else match[0]
    opening = (f"{context}, " if context else "") + (f"when {where}, " if where else "")
    if _NEGATOR.match(item):
        return opening
    verb = _VERBS.search(heading)
    return f"{opening}never {verb[0]} " if verb and not _VERBS.match(item) else f"{opening}never "


def _introduces_bans(heading: str, item: str) -> bool:
    """Return True for "never run these", but not for "no npm" or "never break these rules"."""
    if not is_negated(heading):
        return False
    if _words(heading) <= _EXCLAMATIONS:  # "Stop: use pnpm", but "stop: using npm".
        return bool(re.match(r"\w+ing\b", item))
    words = _words(_VERBS.sub(" ", _NEGATOR.sub(" ", heading)))
    names_nothing = words <= _FRAMING and words.isdisjoint(("that", "it", "them", "again"))
    return (
        names_nothing
        or _OPEN_ENDED.within(heading)
        or bool(words & _POINTS_AHEAD and _FORBIDDEN.within(heading))
    )


def _words(text: str) -> set[str]:
    return set(re.findall(r"[\w']+", text.lower()))


def _negation_first(match: re.Match[str]) -> str:
    clause = match[0].rstrip()
    found = _TRAILING.search(without_quotations(clause))
    if not found or not is_negated(clause):
        return match[0]
    before, after = clause[: found.start()], clause[found.end() :]
    # Without spaces and commas to part two orders, only the nearest name is surely meant.
    name = _LAST_NAME.search(before[-200:]) if found[0][0] >= "\u3000" else None
    start = len(before) - len(before[-200:]) + name.start() if name else 0
    return f"{before[:start]} never {before[start:]} {after}"
