"""Read a statement into claims: what it is about, which value it gives that, and whether it says no."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache

from sayonce.memory.relate import lexicon
from sayonce.memory.relate.clauses import clauses
from sayonce.memory.relate.families import FAMILIES
from sayonce.memory.relate.lexicon import FAMILY_OF, FILLER, QUALIFIERS, WEAK, key, keys, wordset
from sayonce.memory.relate.tokens import Form, Token, tokenize
from sayonce.model import text_digest

NUMBER, NAMED, COMMON = "number", "named", "common"  # Kinds of value, beside the families.
_LONGEST = 600  # Characters. A longer text is a document, which no single statement replaces.


class Role(Enum):
    SUBJECT = auto()
    VALUE = auto()
    SCOPE = auto()
    CONDITION = auto()


@dataclass(slots=True)
class Claim:
    subject: dict[str, Role] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)  # Each with its family or kind.
    refused: set[str] = field(default_factory=set)  # The Y of "X, not Y".
    phrases: list[list[str]] = field(default_factory=list)  # Runs of words with nothing between them.
    weak: set[str] = field(default_factory=set)
    definite: set[str] = field(default_factory=set)  # Singular words in a phrase that opens with "the".
    negated: bool = False
    past: bool = False  # Recalls what held before.
    revises: bool = False  # Says that something has changed.
    adds: bool = False  # Says "also".
    orders: bool = False  # Worded as an order or a choice.
    reports: bool = False  # Tells what happened, which stays true whatever happens next.

    @property
    def terms(self) -> set[str]:
        return self.subject.keys() | self.values.keys()


@dataclass(frozen=True, slots=True)
class Statement:
    claims: tuple[Claim, ...]
    words: tuple[str, ...]
    handles: frozenset[str]  # Terms and families: statements that share none are unrelated.


def read(text: str) -> Statement:
    return _read(text) if len(text) <= _LONGEST else Statement((), (text_digest(text),), frozenset())


@lru_cache(maxsize=4096)
def _read(text: str) -> Statement:
    tokens = tokenize(text)
    claims = _essential(_merged([_Reader(clause).read() for clause in clauses(tokens) if clause]))
    handles = {term for claim in claims for term in (*claim.terms, *claim.refused)}
    handles |= {f"<{FAMILY_OF[term]}>" for term in handles if term in FAMILY_OF}
    words = tuple(token.key for token in tokens if token.form is not Form.MARK)
    return Statement(tuple(claims), words, frozenset(handles))


_USE, _SWITCH, _CEASE, _REPLACE = key("use"), key("switch"), key("cease"), key("replace")
_INSTEAD_OF, _IN_FAVOR_OF, _FORMERLY = key("insteadof"), key("infavorof"), key("formerly")
_CONDITIONS = keys("when unless before after until")
_MEANS = keys("with via as by through")
_PLACES = keys("in on at to into inside under from onto")
_MODALS = keys("always must should please need want only remember ensure let's can may")
_REPORTS = wordset("was were took had ran got found saw did made broke wrote")
_UNCHANGING = wordset("decided agreed switched moved changed migrated updated renamed bumped used")


class _Reader:
    """Walks one clause. A verb or a preposition sets the role of the words that follow it."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.claim = Claim()
        self.role = Role.SUBJECT
        self.refusing = False
        self.placing = False
        self.after_the = False
        self.phrase: list[str] = []
        self.seen = {token.key for token in tokens}
        self.affixes = not self.seen.isdisjoint(lexicon.AFFIXES)

    def read(self) -> Claim:
        for at, token in enumerate(self.tokens):
            following = self.tokens[at + 1] if at + 1 < len(self.tokens) else Token("", Form.MARK, "")
            grammar = token.form not in (Form.LITERAL, Form.NUMBER)
            if grammar and (self._polarity(token, following) or self._link(token, following)):
                self.phrase = []
                self.after_the = token.key == "the"
            else:
                self._term(token, self.tokens[at - 1] if at else None)
        claim = self.claim
        if claim.refused and not claim.terms:
            claim.subject, claim.refused = dict.fromkeys(claim.refused, Role.SUBJECT), set()
            claim.negated = True
        claim.refused -= claim.terms
        return claim

    def _polarity(self, token: Token, following: Token) -> bool:
        claim, word = self.claim, token.key
        if word == "not" and token.text == "no" and following.form is Form.MARK:
            pass  # "No, use tabs."
        elif word == "not" and token.text in ("not", "never", "no") and claim.values and not claim.negated:
            self.refusing = True
        elif word in ("not", _CEASE) or (token.text.startswith("drop") and len(self.tokens) <= 5):
            if self.role is Role.CONDITION:
                claim.subject["not"] = Role.CONDITION
            elif token.text not in ("nor", "pas"):
                # "Never skip the tests" asks for them; "no, don't" and "never, never" still refuse.
                cancels = token.text.startswith(("skip", "omit", "disabl", "avoid", "stop", "turn"))
                claim.negated = not claim.negated if cancels else True
                claim.revises |= word == _CEASE
                claim.orders = True
        elif word == "without":
            claim.negated = not claim.negated
            self.role = Role.SUBJECT
            if following.text.endswith("ing"):  # "Never push without asking" is "ask before you push".
                claim.subject = dict.fromkeys([*claim.subject, key("before")], Role.CONDITION)
        elif word in (_INSTEAD_OF, _REPLACE) or (word == "over" and claim.values):
            self.refusing = claim.orders = True
            claim.revises |= word == _REPLACE
        elif word == _IN_FAVOR_OF:
            claim.refused |= claim.terms
            claim.subject, claim.values, claim.negated = {}, {}, False
            self.role = Role.VALUE
        elif word == "from" and _SWITCH in self.seen:
            self.refusing = True
        elif word == _FORMERLY:
            claim.past = True
        elif word in ("now", "instead"):
            claim.revises = True
        elif word == "also":
            claim.adds = bool(claim.terms) or following.key == _USE
        else:
            return False
        return True

    def _link(self, token: Token, following: Token) -> bool:
        claim, word = self.claim, token.key
        if token.form is Form.MARK:
            if self.role is not Role.VALUE or self.refusing:
                self.role = Role.SUBJECT
            self.refusing = False
        elif word in _CONDITIONS:
            self.role, self.refusing = Role.CONDITION, False
            if word != "when":
                claim.subject[word] = Role.CONDITION
        elif word in (_USE, "is", _SWITCH):
            claim.orders |= word != "is"
            claim.revises |= word == _SWITCH
            claim.reports |= token.text in _REPORTS
            self.placing |= word != _USE
            if self.role is not Role.CONDITION or word == _USE:
                self.role = Role.SUBJECT if word == _SWITCH else Role.VALUE
        elif word == "for":
            self.role, self.refusing = Role.SCOPE, False
        elif word in _MEANS or word in _PLACES:
            self._preposition(word, following)
        elif (
            word in lexicon.AFFIXES and following.text.endswith("ing") and token.text.startswith(("st", "be"))
        ):
            claim.orders = True  # "Start using tabs."
        elif word in FILLER or word in ("and", "or", "but", "than"):
            claim.orders |= word in _MODALS
        else:
            return False
        return True

    def _preposition(self, word: str, following: Token) -> None:
        claim = self.claim
        if self.refusing and (word == "to" or _REPLACE in self.seen):
            self.refusing, self.role = False, Role.VALUE
        elif self.role is Role.CONDITION:
            pass
        elif word == "to" and (following.key in lexicon.ORDERS or following.key in FILLER - {"the", "a"}):
            self.role = Role.SUBJECT
        elif claim.values and not self.refusing:
            self.role = Role.SUBJECT if word in _MEANS else Role.SCOPE
        elif word in _MEANS or self.placing or (claim.subject and following.key in FAMILY_OF):
            self.role = Role.VALUE
        else:
            self.role = Role.SCOPE

    def _term(self, token: Token, previous: Token | None) -> None:
        claim, word = self.claim, token.key
        if token.form is Form.WORD and not claim.terms and not claim.weak:
            claim.orders |= word in lexicon.ORDERS and not token.text.endswith("s")
            told = token.text.endswith("ed") and token.text not in _UNCHANGING
            claim.reports |= told and not self.after_the and not claim.orders
        claim.reports |= token.text in _REPORTS
        if token.form is Form.WORD and word in lexicon.PLACING:
            self.placing = True
        if (
            token.form is not Form.LITERAL
            and (word in WEAK or token.text in ("go", "goes"))
            and (token.form is not Form.NAME or word not in FAMILY_OF)
        ):
            claim.weak.add(word)
            return
        if self.refusing:
            claim.refused.add(word)
            return
        if kind := self._kind(token, previous):
            claim.values[word] = kind
            return
        # A number that is no value is a label, as in "worker 3", and narrows the subject.
        narrows = token.form in (Form.NUMBER, Form.LITERAL) and self.role is not Role.CONDITION
        claim.subject.setdefault(word, Role.SCOPE if narrows else self.role)
        if not self.phrase:
            claim.phrases.append(self.phrase)
        self.phrase.append(word)
        if self.after_the and not token.text.endswith("s"):
            claim.definite.add(word)

    def _kind(self, token: Token, previous: Token | None) -> str | None:
        """The kind of value that this token is, or None if it belongs to the subject."""
        word = token.key
        if (
            self.affixes
            and token.form is Form.LITERAL
            and ("_" in word[0] + word[-1] or not self.claim.values)
        ):
            return NAMED if self.role in (Role.SUBJECT, Role.VALUE) or "_" in word else None
        if self.role is Role.CONDITION:
            return None
        if token.form is Form.NUMBER:
            labels = previous is not None and self.phrase[-1:] == [previous.key] and word.isdigit()
            settable = previous is not None and (
                previous.key in lexicon.SETTINGS | lexicon.ORDERS or previous.key in FAMILY_OF
            )
            counts = token is not self.tokens[-1] and previous is not None and previous.key == key("retry")
            return None if labels and not settable and not counts else NUMBER
        if family := FAMILY_OF.get(word):
            anywhere = FAMILIES[family].sole or not FAMILIES[family].members.startswith(
                ("postgres", "python")
            )
            if self.role is Role.VALUE or (anywhere and self.role is Role.SUBJECT):
                return family
            return family if family == "days" else None
        if self.role is not Role.VALUE or word in QUALIFIERS or word in lexicon.SETTINGS:
            return None
        if token.form is not Form.WORD:
            return NAMED
        if any(kind != COMMON for kind in self.claim.values.values()):
            return None  # The noun after a value, as in "4 workers".
        return None if token.text.endswith("ed") else COMMON


def _merged(claims: list[Claim]) -> list[Claim]:
    """Join "don't use X; use Y", and "we used X; now Y", into the one claim that they make."""
    merged: list[Claim] = []
    revises = False
    for claim in claims:
        revises |= claim.revises
        if not claim.terms:
            continue
        claim.revises = revises
        last = merged[-1] if merged else None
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
        if last and claim.values and not claim.subject.keys() - lexicon.AFFIXES and not last.values:
            claim.subject = last.subject | claim.subject  # "About the timeout: make it 30 s."
            claim.phrases += last.phrases
            if not last.orders or last.revises:
                merged.pop()
        merged.append(claim)
    return merged


def _offers_alternative(taken: Claim, given_up: Claim) -> bool:
    if not taken.values:
        return False
    return taken.subject.keys() <= given_up.terms or (
        bool(given_up.values) and given_up.subject.keys() <= taken.subject.keys()
    )


def _essential(claims: list[Claim]) -> list[Claim]:
    """Without the remarks around the rules. A text of remarks alone is kept whole."""
    firm = [
        claim
        for claim in claims
        if not claim.past
        and not claim.reports
        and (set(claim.values.values()) - {COMMON} or (claim.orders and not _announces(claim)))
    ]
    return firm or claims


def _announces(claim: Claim) -> bool:
    """True of "we have updated the naming scheme", which leaves the rule itself to another clause."""
    return claim.revises and not claim.negated and not claim.values
