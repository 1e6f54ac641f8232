"""Read a text into the claims that it makes, without the talk around them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from sayonce.language.compare import lexicon
from sayonce.language.compare.claims import COMMON, Claim
from sayonce.language.compare.clauses import clauses
from sayonce.language.compare.families import FAMILIES
from sayonce.language.compare.lexicon import FAMILY_OF
from sayonce.language.compare.reader import ClauseReader
from sayonce.language.compare.tokens import Form, tokenize
from sayonce.strings import text_digest

_MOST_CLAIMS = 12
_LONGEST = 600  # Characters. A longer text is a document, which no single statement replaces.


@dataclass(frozen=True, slots=True)
class Statement:
    claims: tuple[Claim, ...]
    words: tuple[str, ...]
    handles: frozenset[str]  # Terms and families: statements that share none are unrelated.
    remarks: frozenset[str] = frozenset()  # The terms of what it says beside its rules.


def read(text: str) -> Statement:
    return _read(text) if len(text) <= _LONGEST else Statement((), (text_digest(text),), frozenset())


@lru_cache(maxsize=4096)
def _read(text: str) -> Statement:
    tokens = tokenize(text)
    said = _merged([ClauseReader(clause).read() for clause in clauses(tokens) if clause])
    claims = _essential(said) if len(said) <= _MOST_CLAIMS else []
    asides = [
        claim
        for claim in said
        if not ((claim.comments and not claim.binds) or claim.past or claim.reports or _announces(claim))
    ]
    handles = {term for claim in claims for term in (*claim.terms, *claim.refused)}
    handles |= {f"<{FAMILY_OF[term]}>" for term in handles if term in FAMILY_OF}
    words = tuple(token.sense for token in tokens if token.form is not Form.MARK)
    remarks = {term for claim in asides if len(claim.terms) > 1 for term in claim.terms} - handles
    return Statement(tuple(claims), words, frozenset(handles), frozenset(remarks))


def _merged(claims: list[Claim]) -> list[Claim]:
    """Join "don't use X; use Y", and "we used X; now Y", into the one claim that they make."""
    merged: list[Claim] = []
    revises = past = False
    for claim in claims:
        revises |= claim.revises
        claim.past |= past
        past = claim.past and not claim.terms  # "Previously, ..."
        if not claim.terms:
            continue
        claim.revises = revises
        last = merged[-1] if merged else None
        if last and _takes_subject(claim, last):
            claim.subject, claim.phrases = last.subject | claim.subject, last.phrases + claim.phrases
        if last and (last.negated or last.past) != (claim.negated or claim.past):
            given_up, taken = (last, claim) if last.negated or last.past else (claim, last)
            if _offers_alternative(taken, given_up):
                gone = set(given_up.values) or set(given_up.subject)
                taken.refused |= gone - taken.terms
                if given_up.values:
                    taken.subject = given_up.subject | taken.subject
                    taken.phrases += given_up.phrases
                taken.revises |= given_up.past or given_up.revises
                merged[-1] = taken
                continue
        merged.append(claim)
    return merged


def _takes_subject(claim: Claim, last: Claim) -> bool:
    """Return whether the clause before says what it is about, as in "Class names: start with C"."""
    only_affixes = bool(claim.subject) and claim.subject.keys() <= lexicon.AFFIXES
    return only_affixes or (last.heads and bool(claim.values))


def _offers_alternative(taken: Claim, given_up: Claim) -> bool:
    if not taken.values or (not given_up.values and not lexicon.ORDERS.isdisjoint(given_up.subject)):
        return False
    offered, dropped = (
        {kind for kind in claim.values.values() if kind in FAMILIES} for claim in (taken, given_up)
    )
    if offered != dropped and any(FAMILIES[family].sole for family in offered | dropped):
        return False  # "Use pnpm. Never use lodash."
    return taken.subject.keys() <= given_up.terms or (
        bool(given_up.values) and given_up.subject.keys() <= taken.subject.keys()
    )


def _essential(claims: list[Claim]) -> list[Claim]:
    """Return the claims without the remarks around the rules. A text of remarks alone is kept whole."""
    firm = [
        claim
        for claim in claims
        if not claim.past
        and not claim.reports
        and (_is_specific(claim) or (claim.orders and not _announces(claim)))
    ]
    if any(map(_is_specific, firm)):
        firm = [claim for claim in firm if _is_specific(claim) or (claim.binds and not claim.comments)]
    return firm or claims


def _is_specific(claim: Claim) -> bool:
    return bool(set(claim.values.values()) - {COMMON} or (claim.values and claim.refused))


def _announces(claim: Claim) -> bool:
    """Return whether it announces a rule that another clause gives: "we have updated the scheme"."""
    return claim.revises and not (claim.negated or claim.values or claim.imperative)
