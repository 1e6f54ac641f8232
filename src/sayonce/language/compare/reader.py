"""Read one clause into a claim."""

from __future__ import annotations

from sayonce.language.compare import lexicon
from sayonce.language.compare.claims import COMMON, NAMED, NUMBER, Claim, Role
from sayonce.language.compare.clauses import is_commentary, is_motive
from sayonce.language.compare.families import FAMILIES
from sayonce.language.compare.lexicon import FAMILY_OF, FILLER, QUALIFIERS, WEAK, key, keys
from sayonce.language.compare.tokens import Form, Token
from sayonce.language.terms import STOP_WORDS
from sayonce.patterns import vocabulary
from sayonce.toolchain.catalogue import TOOL_FAMILIES

_NOTHING = Token("", Form.MARK, "")
_LONGEST_LABEL = 5  # Tokens.
_TALK = (FILLER | keys("time")) - keys("the our all about")
_NAME = key("name")
_USE, _SWITCH, _CEASE, _REPLACE = key("use"), key("switch"), key("cease"), key("replace")
_INSTEAD_OF, _IN_FAVOR_OF, _FORMERLY = key("insteadof"), key("infavorof"), key("formerly")
_NEWS = keys("now instead afterall")
_TURNS = keys("not now also and")
_MEANS = keys("with via as by through")
_PLACES = keys("in on at to into inside under from onto")
_MODALS = keys("always must should please need want only remember ensure let's can may")
_LINKS = FILLER | WEAK | keys("is use")
_BEFORE_VERB = keys("not cease always please must should ever every be ,")
_OBLIGING = keys("always must should")
_PARTS, _PACKAGE = keys("module app application library command"), key("package")
_REPORTS = vocabulary("was were took had ran got found saw did made broke wrote")
_UNCHANGING = vocabulary("decided agreed used")
_STATING = keys("go goes live belong must should")
_PARTICIPLES = vocabulary("sent built read")
_HANDLING = vocabulary("install add build test")


def _is_light_verb(token: Token, previous: Token, following: Token) -> bool:
    """Return whether this is a verb that no subject or value will hold, such as "use" or "mention"."""
    if token.key in (_USE, _SWITCH, "skip") or token.key in lexicon.ACTIONS:
        return True
    in_place_of_a_verb = previous is _NOTHING or previous.key in _BEFORE_VERB
    has_object = following.form is not Form.MARK and following.text not in ("to", "that", "you")
    light = token.key in FILLER | WEAK and token.text not in STOP_WORDS and token.key not in _BEFORE_VERB
    return light and token.text.isalpha() and in_place_of_a_verb and (has_object or previous.text == "be")


class ClauseReader:
    """Walks one clause. A verb or a preposition sets the role of the words that follow it."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.claim = Claim()
        self.role = Role.SUBJECT
        self.refusing = False
        self.placing = False
        self.after_the = False
        self.phrase: list[str] = []
        self.seen = {token.key for token in tokens if token.form is not Form.LITERAL}

    def read(self) -> Claim:
        for at, token in enumerate(self.tokens):
            following = self.tokens[at + 1] if at + 1 < len(self.tokens) else _NOTHING
            grammar = token.form not in (Form.LITERAL, Form.NUMBER)
            previous = self.tokens[at - 1] if at else _NOTHING
            if token.form is Form.WORD and _is_light_verb(token, previous, following):
                chooses = token.key == _SWITCH and following.text in ("to", "from", "over", "back")
                self.claim.verbs.add(_USE if chooses else lexicon.ACTIONS.get(token.key, token.sense))
            if grammar and (self._polarity(token, previous, following) or self._link(token, following)):
                self.phrase = []
                self.after_the = token.key == "the"
            else:
                self._term(token, previous, following)
        self._weigh()
        return self._finished()

    def _weigh(self) -> None:
        """Decide whether the clause could be a rule by itself."""
        claim = self.claim
        vague = not claim.negated and set(claim.values.values()) <= {COMMON}
        claim.comments = (vague and is_commentary(self.tokens)) or (
            not claim.values and is_motive(self.tokens)
        )
        firm = _USE in self.seen or any(token.text in ("always", "only") for token in self.tokens)
        substance = list(claim.subject.values()).count(Role.SUBJECT) + len(claim.values)
        obliges = substance > 1 and not self.seen.isdisjoint(_OBLIGING)
        claim.binds = claim.imperative or claim.negated or firm or obliges
        claim.heads = self._names_a_place() and not (claim.values or claim.binds or claim.revises)
        claim.handles_tool = self._handles_a_tool()

    def _handles_a_tool(self) -> bool:
        """Return True for "install pnpm" and "pnpm install", but not for "install with pnpm"."""
        words = (token for token in self.tokens if token.form is not Form.MARK)
        opening = [token for token in words if token.key not in FILLER and token.key not in _TURNS][:2]
        return (
            any(token.text in _HANDLING for token in opening)
            and any(FAMILY_OF.get(token.key) in TOOL_FAMILIES for token in opening)
            and self.seen.isdisjoint(_MEANS | {_USE})
        )

    def _names_a_place(self) -> bool:
        """Return True for "in the frontend" and "Billing service:", but not for "Wrong:" or "My mistake:"."""
        terms = self.claim.terms
        if terms and terms <= QUALIFIERS - lexicon.CONDITIONS - lexicon.AFFIXES:
            return "also" not in self.seen  # "In addition to the tests, ..." turns to something else.
        is_label = self.tokens[-1].key == ":" and len(self.tokens) <= _LONGEST_LABEL
        is_name = terms <= FAMILY_OF.keys() or any(token.form is Form.LITERAL for token in self.tokens)
        return (
            is_label and self.seen.isdisjoint(_TALK) and bool(is_name or len(terms) > 1 or self.claim.plural)
        )

    def _finished(self) -> Claim:
        claim = self.claim
        verb = next((token for token in self.tokens if token.key not in FILLER | {"not", "skip"}), _NOTHING)
        bids = verb.key == _SWITCH and not verb.text.endswith(("ed", "ing"))
        if bids and claim.terms and not (claim.values or claim.refused):
            # "Never rename a column" announces no change.
            claim.subject[verb.sense], claim.revises = Role.SUBJECT, "now" in self.seen
            claim.imperative = claim.binds = True
        if claim.refused and not claim.terms:
            claim.subject, claim.refused = dict.fromkeys(claim.refused, Role.SUBJECT), set()
            claim.negated = True
        claim.refused -= claim.terms
        return claim

    def _polarity(self, token: Token, previous: Token, following: Token) -> bool:
        claim, word = self.claim, token.key
        auxiliary = previous.key == "is" or previous.key in _MODALS
        if word == "not" and token.text == "no" and following.form is Form.MARK:
            pass  # "No, use tabs."
        elif token.text in ("not", "never", "no") and claim.values and not claim.negated and not auxiliary:
            self.refusing = True
        elif word in ("not", _CEASE, "skip") or (
            token.text in ("dropped", "dropping") and len(self.tokens) <= 5
        ):
            if self.role is Role.CONDITION:
                claim.subject["not"] = Role.CONDITION
            elif token.text != "nor":
                # "Never skip the tests" asks for them; "no, don't" and "never, never" still refuse.
                cancels = word in (_CEASE, "skip") or token.text.startswith("avoid")
                claim.negated = not claim.negated if cancels else True
                claim.revises |= word not in ("not", "skip")
                claim.orders = True
        elif word == "without":
            claim.negated = not claim.negated
            self.role = Role.SUBJECT
            if following.text.endswith("ing"):  # "Never push without asking" is "ask before you push".
                claim.subject = dict.fromkeys([*claim.subject, key("before")], Role.CONDITION)
        elif word == _INSTEAD_OF and following.text.endswith("ing") and not claim.terms:
            claim.negated = claim.orders = claim.revises = True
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
        elif word in _NEWS:
            claim.revises = True
        elif word == "also":
            claim.adds = bool(claim.terms or claim.weak) or following.key == _USE
        else:
            return False
        return True

    def _link(self, token: Token, following: Token) -> bool:
        claim, word = self.claim, token.key
        if token.form is Form.MARK:
            if self.role is not Role.VALUE or self.refusing:
                self.role = Role.SUBJECT
            self.refusing = False
        elif word in lexicon.CONDITIONS:
            self.role, self.refusing = Role.CONDITION, False
            if word != "when":
                claim.subject[word] = Role.CONDITION
        elif word == _SWITCH and self.role is Role.SCOPE and token.text in ("changes", "updates"):
            return False  # A noun: "for risky changes".
        elif word in (_USE, "is", _SWITCH):
            claim.orders |= word != "is"
            claim.revises |= word == _SWITCH
            claim.reports |= token.text in _REPORTS and following.key != _SWITCH  # "Was moved to" is news.
            self.placing |= word != _USE
            if self.role is not Role.CONDITION or word == _USE:
                self.role = Role.SUBJECT if word == _SWITCH else Role.VALUE
        elif word == "for":
            self.role, self.refusing = Role.SCOPE, False
        elif word in _MEANS or word in _PLACES:
            self._preposition(word, following)
        elif token.text.startswith(("start", "begin")) and following.text.endswith("ing"):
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

    def _term(self, token: Token, previous: Token, following: Token) -> None:
        claim, word = self.claim, token.key
        if token.form is Form.WORD and not claim.terms and not claim.weak:
            verb = word in lexicon.ORDERS and not token.text.endswith("s") and not self.after_the
            claim.orders |= verb
            claim.imperative = verb and not token.text.endswith(("ing", "ed"))
            told = token.text.endswith("ed") and token.text not in _UNCHANGING
            told &= self.seen.isdisjoint(_STATING)  # "Shared types go in src/."
            claim.reports |= told and not self.after_the and not claim.orders
        claim.reports |= token.text in _REPORTS
        if token.form is Form.WORD and word in lexicon.PLACING:
            self.placing = True
        if self._is_weak(token, following):
            claim.weak.add(word)
            claim.action = claim.action or lexicon.ACTIONS.get(word, "")
            return
        if token.text.endswith("s") and word != token.text:
            claim.plural.add(word)
        if token.text.endswith(("ing", "ion", "ment", "ity")):
            claim.abstract.add(word)
        if self.refusing:
            claim.refused.add(word)
            return
        if kind := self._kind(token, previous, following):
            claim.values[word] = kind
            return
        # A number that is no value is a label, as in "worker 3", and narrows the subject.
        narrows = token.form in (Form.NUMBER, Form.LITERAL) and self.role is not Role.CONDITION
        claim.subject.setdefault(word, Role.SCOPE if narrows else self.role)
        if not self.phrase:
            claim.phrases.append(self.phrase)
        self.phrase.append(word)
        if self.after_the and (not token.text.endswith("s") or token.text.endswith("ss")):
            claim.definite.add(word)

    def _is_weak(self, token: Token, following: Token) -> bool:
        word = token.key
        if token.form is Form.LITERAL or (token.form is Form.NAME and word in FAMILY_OF):
            return False
        # "File names" and "the write timeout" say which names and which timeout.
        specifies = (following.key == _NAME and word in lexicon.THINGS) or (
            self.after_the and word in lexicon.ACTIONS and following.key in lexicon.SETTINGS
        )
        specifies |= self.role is Role.SCOPE and (word in _PARTS or (word == _PACKAGE and self.after_the))
        return (word in WEAK or token.text in ("go", "goes", "detail", "details")) and not specifies

    def _kind(self, token: Token, previous: Token, following: Token) -> str | None:
        """Return the kind of value that this token is, or None if it belongs to the subject."""
        word = token.key
        if self.role is Role.CONDITION:  # "Expires after 1 hour" sets a value.
            return NUMBER if token.form is Form.NUMBER and previous.key == "after" else None
        if token.form is Form.NUMBER:
            labels = self.phrase[-1:] == [previous.key] and word.isdigit()
            settable = previous.key in lexicon.SETTINGS | lexicon.ORDERS or previous.key in FAMILY_OF
            counts = (
                following.form is Form.WORD and following.text.endswith("s") and following.key not in _LINKS
            )
            return None if labels and not settable and not counts else NUMBER
        last_term = self.claim.phrases[-1][-1] if self.claim.phrases else ""
        if token.form is Form.LITERAL and last_term in lexicon.AFFIXES and not self.claim.values:
            return NAMED  # "End in `_id`", "take the prefix `get`".
        if family := FAMILY_OF.get(word):
            anywhere = self.role is Role.SUBJECT and not FAMILIES[family].scopes
            if self.role is Role.VALUE or anywhere or family == "letter case":
                return family
            return family if family == "days" else None
        if (
            self.role is not Role.VALUE
            or following.key == _NAME
            or word in QUALIFIERS
            or word in lexicon.SETTINGS
        ):
            return None
        if token.form is not Form.WORD:
            describes = word.replace("-", "").isalpha() and "-" in word and following.text.endswith("s")
            return COMMON if describes else NAMED
        if any(kind != COMMON for kind in self.claim.values.values()):
            return None  # The noun after a value, as in "4 workers".
        return None if token.text.endswith("ed") or token.text in _PARTICIPLES else COMMON
