"""Compare two statements claim by claim. Retiring a true fact costs more than keeping both."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

from sayonce.language.compare.claims import COMMON, NAMED, NUMBER, Claim, Role
from sayonce.language.compare.families import FAMILIES
from sayonce.language.compare.lexicon import (
    ADDITIVE,
    FAMILY_OF,
    HOMES,
    QUALIFIERS,
    SETTINGS,
    THINGS,
    TOPICS,
    sense,
)
from sayonce.language.compare.statement import read
from sayonce.language.text.exceptions import is_exception

_ANY_USE = frozenset(map(sense, ("use", "need", "skip", "omit", "disable")))  # These bans cover every verb.
_PARAPHRASE = 0.88  # MiniLM's cosine above which a stray word or two is taken for rewording.


class Relation(Enum):
    REPEAT = auto()  # The same thing, in the same or other words.
    CHANGE = auto()  # A new value or a reversal: the old statement no longer holds.
    UNSURE = auto()  # Keep both, and ask.
    NEIGHBOUR = auto()  # Another subject or scope: both hold.


def compare(new: str, old: str, cosine: float | None = None) -> Relation:
    """Return how `new` bears on `old`. The cosine only ever helps to recognise a rewording."""
    later, earlier = read(new), read(old)
    if later.words == earlier.words and (later.words or new == old):
        return Relation.REPEAT
    if later.handles.isdisjoint(earlier.handles):
        return Relation.NEIGHBOUR
    close = cosine is not None and cosine >= _PARAPHRASE
    table = [[_Pair(a, b, close).relation() for b in earlier.claims] for a in later.claims]
    found = {relation for row in table for relation in row}
    if all(Relation.REPEAT in row for row in table):
        says_more = len(later.remarks - earlier.remarks - earlier.handles) > 1
        return Relation.UNSURE if says_more or _swapped(later.words, earlier.words) else Relation.REPEAT
    if Relation.CHANGE in found:
        settled = (
            Relation.CHANGE in column or Relation.REPEAT in column for column in zip(*table, strict=True)
        )
        limited = is_exception(new) and not is_exception(old)
        return Relation.CHANGE if all(settled) and not limited else Relation.UNSURE
    return Relation.NEIGHBOUR if found == {Relation.NEIGHBOUR} else Relation.UNSURE


def bears_on(text: str, others: Mapping[int, str]) -> list[int]:
    """Return the keys of the others that share a term with it. Every other one is a neighbour."""
    own = read(text)
    return [
        number
        for number, other in others.items()
        if not own.handles.isdisjoint((theirs := read(other)).handles) or own.words == theirs.words
    ]


def _swapped(new: tuple[str, ...], old: tuple[str, ...]) -> bool:
    """Return whether two words have changed places, as in "A calls B" and "B calls A"."""
    if len(new) != len(old):
        return False
    moved = [at for at in range(len(new)) if new[at] != old[at]]
    if len(moved) != 2 or new[moved[0]] != old[moved[1]] or new[moved[1]] != old[moved[0]]:
        return False
    return not set(new[moved[0] + 1 : moved[1]]) <= {"and", "or"}


class _Fit(Enum):
    """How the subjects of two claims lie to each other."""

    SAME = auto()
    LOOSE = auto()  # The same, but for stray words that narrow nothing.
    NARROWER = auto()  # The new claim has a scope or condition that the old one lacks.
    WIDER = auto()
    APART = auto()


class _Pair:
    def __init__(self, new: Claim, old: Claim, close: bool) -> None:
        self.new, self.old, self.close = new, old, close
        self.shared = new.terms & old.terms
        self.gained = {value: kind for value, kind in new.values.items() if value not in old.terms}
        self.lost = {value: kind for value, kind in old.values.items() if value not in new.terms}
        self.crossed = (new.refused & old.terms) | (old.refused & new.terms)
        implied = {
            word for value in new.terms | old.terms for word in TOPICS.get(FAMILY_OF.get(value, ""), ())
        }
        implied |= {home for word in self.shared for home in HOMES.get(word, ())}
        self.topic = (self.shared & (new.subject.keys() | old.subject.keys())) - self.crossed
        self.extra = new.subject.keys() - old.terms - old.refused - implied
        self.missing = old.subject.keys() - new.terms - new.refused - implied
        self.implied = implied
        self.fit = self._fit()

    def relation(self) -> Relation:
        if self.fit is _Fit.APART:
            return Relation.NEIGHBOUR
        if self.new.negated != self.old.negated:
            return self._opposed()
        if not self.new.negated and (self.crossed or (self.gained and self.lost)):
            return self._revalued()
        return self._restated()

    def _other_verbs(self) -> bool:
        """Return whether each has a verb that the other lacks, as "never read it" and "never write it" do."""
        new, old = self.new, self.old
        own = [(new.verbs - old.verbs) | self.extra, (old.verbs - new.verbs) | self.missing]
        if not all(own) or self.extra or self.missing or (new.negated and old.negated):
            return all(own)
        # "Use tabs" and "write with tabs" make one choice, as "keep it" and "it stays under 300 lines" do.
        chooses = own[0] | own[1] == {"use", "write"} and not self.shared.isdisjoint(FAMILY_OF)
        return not (chooses or (NUMBER in new.values.values() and not (new.revises and old.revises)))

    def _fit(self) -> _Fit:
        if self._about_other_things():
            return _Fit.APART
        narrower = any(self._narrows(word, self.new, self.old) for word in self.extra)
        wider = any(self._narrows(word, self.old, self.new) for word in self.missing)
        if self.extra and self.missing:
            stray = len(self.extra) + len(self.missing)
            agreed = (self.close and stray <= 3) or (len(self.topic) >= 2 and bool(self.new.values))
            if (narrower and wider) or not agreed:
                return _Fit.APART
        if narrower or wider:
            return _Fit.NARROWER if narrower else _Fit.WIDER
        if self.extra or self.missing:
            if self.topic:
                return _Fit.LOOSE
            return _Fit.NARROWER if self.extra else _Fit.WIDER
        return _Fit.SAME

    def _about_other_things(self) -> bool:
        new, old = self.new, self.old
        if new.action and old.action and new.action != old.action and not (new.values or old.values):
            return True
        for claim, other in ((new, old), (old, new)):
            # "Install yarn" neither repeats nor ends a choice of tool. "Install yarn, not pnpm" may.
            if claim.handles_tool and not (other.handles_tool or claim.negated or claim.refused):
                return True
        own = [
            (claim.weak & THINGS) - other.weak - other.terms - self.implied
            for claim, other in ((new, old), (old, new))
        ]
        return bool(
            all(own) or (own[0] and self.missing & old.plural) or (own[1] and self.extra & new.plural)
        )

    def _narrows(self, word: str, claim: Claim, other: Claim) -> bool:
        if word in QUALIFIERS or word in FAMILY_OF:
            return True
        for phrase in claim.phrases:
            if word in phrase and (known := self.shared.intersection(phrase)):
                # "The queue" and "the job queue" are one thing; "names" and "test names" are not.
                rival = any(known & set(theirs) and set(theirs) - claim.terms for theirs in other.phrases)
                return rival or not (phrase[-1] in known and phrase[-1] in claim.definite & other.definite)
        return claim.subject[word] in (Role.SCOPE, Role.CONDITION)

    def _opposed(self) -> Relation:
        """Compare an order with a ban."""
        ban, order = (self.new, self.old) if self.new.negated else (self.old, self.new)
        unmet = self.gained if ban is self.new else self.lost
        if ban.terms & order.refused:
            agrees = ban is self.new and unmet.keys() <= order.refused and self.fit is not _Fit.NARROWER
            return Relation.REPEAT if agrees else Relation.NEIGHBOUR
        if unmet or not self.shared:
            return Relation.NEIGHBOUR
        if self.fit is _Fit.SAME:
            # "Never log in production" does not contradict much of "log to stdout".
            whole = ban is self.new or not self.gained or self.new.revises
            whole &= not self._other_verbs() or not ban.verbs.isdisjoint(_ANY_USE)
            return Relation.CHANGE if whole else Relation.UNSURE
        if self.fit is _Fit.WIDER and ban is self.new and ban.values:
            return Relation.CHANGE  # "Never use Redis" ends "use Redis for sessions".
        if ban.action and ban.action != order.action and len(self.shared) == 1 and not ban.values:
            return Relation.NEIGHBOUR  # "Never run the tests" says nothing of how to write them.
        return Relation.UNSURE

    def _revalued(self) -> Relation:
        """Compare two orders that have different values."""
        if self.new.reports or self.old.reports:
            return Relation.NEIGHBOUR
        verdict = Relation.CHANGE if self.crossed else self._rivalry()
        if verdict is Relation.CHANGE and self.extra and self.missing and not self.new.revises:
            return Relation.UNSURE  # Each has a word of its own, so they may be about two things.
        if verdict is Relation.NEIGHBOUR or self.fit in (_Fit.SAME, _Fit.LOOSE):
            return verdict
        if self.fit is _Fit.WIDER and self.new.refused & self.old.terms and not self.topic:
            return self._given_up()
        return (
            Relation.NEIGHBOUR if (self.extra | self.missing) & QUALIFIERS and self.topic else Relation.UNSURE
        )

    def _given_up(self) -> Relation:
        """Judge a claim that refuses what the old one uses for something: "switch from Redis to Valkey"."""
        new, old = self.new, self.old
        purpose = (new.subject.keys() | new.refused) - FAMILY_OF.keys() - old.terms
        does_more = old.imperative and any(old.subject[word] is not Role.SCOPE for word in self.missing)
        if does_more:  # "Run ruff check before committing" outlives "use black, not ruff format".
            return Relation.NEIGHBOUR if purpose else Relation.UNSURE
        return Relation.CHANGE

    def _rivalry(self) -> Relation:
        """Judge whether the new value leaves room for the old one."""
        new, old = self.new, self.old
        kinds = set(self.gained.values()) & set(self.lost.values())
        families = kinds & FAMILIES.keys()
        words = new.subject.keys() | old.subject.keys() | new.weak | old.weak
        if new.adds:
            return Relation.NEIGHBOUR
        if any(FAMILIES[family].sole for family in families):
            return Relation.CHANGE
        if not self.topic:
            if kinds == {NUMBER} and self.shared:
                return Relation.CHANGE  # "Use Python 3.12".
            if families:
                return Relation.CHANGE if new.revises or not new.orders else Relation.UNSURE
            same_setting = new.weak & old.weak & SETTINGS and kinds - {COMMON}
            return Relation.CHANGE if same_setting else Relation.NEIGHBOUR
        if families or NUMBER in kinds:
            return Relation.CHANGE if len(kinds - {COMMON}) == 1 else Relation.UNSURE
        both = {*self.gained.values(), *self.lost.values()}
        if NUMBER in both or len(both & FAMILIES.keys()) > 1:
            return Relation.NEIGHBOUR
        if words & ADDITIVE and not new.definite & old.definite & SETTINGS:  # "The health check path".
            return Relation.UNSURE if new.revises else Relation.NEIGHBOUR
        if both == {NAMED} and self.extra and not new.revises:
            return Relation.UNSURE
        if COMMON not in both or new.revises or (self.topic | (new.weak & old.weak)) & SETTINGS:
            return Relation.CHANGE
        if len(self.gained) != 1 or len(self.lost) != 1:
            return Relation.NEIGHBOUR
        # One tool does a job ("for validation"), while many habits apply to things ("for handlers").
        job = all(new.subject.get(word) is Role.SCOPE for word in self.topic) and not new.plural | old.plural
        job &= self.gained.keys().isdisjoint(new.abstract) and self.lost.keys().isdisjoint(old.abstract)
        return Relation.CHANGE if job or self.topic <= self.implied else Relation.UNSURE

    def _restated(self) -> Relation:
        """Compare claims of one polarity with no rival values: a repeat, unless one says more."""
        if not self.shared or (self.gained and self.lost):
            return Relation.NEIGHBOUR
        if self.gained or self.lost or self.fit in (_Fit.NARROWER, _Fit.WIDER):
            # "Run ruff before committing" builds on "use ruff", and does not question it.
            builds = any(
                claim.imperative and (claim.action or Role.SUBJECT in claim.subject.values())
                for claim in (self.new, self.old)
            )
            agreed = len(self.shared) >= 2 or (self.shared & self.old.values.keys() and not builds)
            return Relation.UNSURE if agreed and not (self.extra and self.missing) else Relation.NEIGHBOUR
        if self._other_verbs():
            return Relation.NEIGHBOUR
        families = set(self.new.values.values())
        bans = {word for word in self.new.refused - self.old.refused if FAMILY_OF.get(word) not in families}
        if bans or ((self.extra or self.missing) and not self.close):
            return Relation.UNSURE
        return Relation.REPEAT
