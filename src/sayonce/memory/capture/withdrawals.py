"""Let a prompt take a rule back: by its topic, by allowing what it banned, or with "scratch that".

Such words state no rule, so comparing statements cannot tell which one they end.
"""

from dataclasses import dataclass
from enum import Enum, auto

from sayonce.language.compare.lexicon import FILLER, keys, sense
from sayonce.language.terms import STOP_WORDS, terms
from sayonce.language.text.exceptions import is_exception
from sayonce.language.text.negation import is_negated
from sayonce.language.text.sentences import sentences, without_quotations
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored, transitions
from sayonce.model import STANDING, Event, EventKind, Filter, Kind, Memory, Origin, Review, ReviewKind, Status
from sayonce.patterns import Pattern
from sayonce.store import Store

_LONGEST_PROMPT = 600  # A longer one may be quoting something.
_MAX_PROPOSED = 3
_LOOK_BACK = 10  # Prompts.
_WITHDRAWN = "withdrawn in a prompt"


class Wording(Enum):
    TOPIC = auto()  # "Forget what I said about semicolons."
    PERMISSION = auto()  # "Actually, mocks are fine."
    LAST_SAID = auto()  # "Scratch that."


_START = r"(?i)^(?:(?:ok|okay|oh|hmm+|no|wait|sorry|actually|and|also|so|btw|just|please|you can),? ){0,4}"
_TOPIC = r"(?P<topic>(?:[^,.;:!?]|\.(?=\w)){2,60}?)"
_END = r"(?=[,;:!]|\.(?!\w)| [-–—] | and |$)"
_DISMISS = r"(?:scratch|scrap|forget(?: about)?|ignore|disregard)"
_RETRACTS = rf"(?:{_DISMISS} that(?: rule)?|i take (?:that|it) back|never ?mind)"
_REVISES = rf"(?:actually|on second thoughts?|i changed my mind|{_RETRACTS}),? "
_FORMS = [
    (Pattern(_START + form + _END), wording)
    for form, wording in (
        (rf"{_DISMISS} (?:what i said|(?:the|my|that|this) rule) about {_TOPIC}", Wording.TOPIC),
        # "Ignore the no-console rule" may be about a linter.
        (rf"(?:forget(?: about)?|scratch) (?:the|my|that|this) {_TOPIC} rule", Wording.TOPIC),
        (
            rf"{_REVISES}{_TOPIC} (?:is|are) (?:fine|ok|okay|allowed)(?P<place> \w[^,.;!?]*)?",
            Wording.PERMISSION,
        ),
        (rf"{_REVISES}(?:you can|you may|it'?s (?:fine|ok|okay) to) {_TOPIC}", Wording.PERMISSION),
        (rf"(?:never ?mind,? )?{_RETRACTS}", Wording.LAST_SAID),
    )
]
_FOR_A_WHILE = Pattern(r"(?i)\b(?:today|here|until|once)\b")
_CIRCUMSTANCE = Pattern(r"(?i)(?<=\w) (?:in|when|because|since) .*")
_UNTELLING = FILLER | keys("use not stop now always please")


@dataclass(frozen=True, slots=True)
class Withdrawal:
    wording: Wording
    clause: str
    topic: frozenset[str] = frozenset()
    retracted: str = ""  # The sentence that "scratch that" follows, if it is in the same prompt.

    def is_all_of(self, text: str) -> bool:
        """Return whether this part of the prompt only withdraws, or is withdrawn, and so states no rule."""
        words, own = _stems(text), _stems(self.clause)
        if self.retracted and self.retracted.rstrip(".!") in text:
            return True
        return self.clause in text and words <= own


def withdrawal_in(prompt: str) -> Withdrawal | None:
    """Return a short prompt's plainest withdrawal, unless it is meant only for a while."""
    if len(prompt) > _LONGEST_PROMPT or "```" in prompt:
        return None
    said = sentences(prompt)
    for form, wording in _FORMS:
        for number, sentence in enumerate(said):
            if not (found := form.match(sentence)) or sentence.endswith("?"):
                continue
            afterthought = [one for one in said[number + 1 : number + 2] if len(one.split()) <= 4]
            context = without_quotations(" ".join([sentence, *afterthought]))
            if wording is Wording.LAST_SAID:
                retracted = next((one for one in reversed(said[:number]) if _stems(one)), "")
                return Withdrawal(wording, found[0], retracted=retracted)
            topic = _stems(" ".join(filter(None, found.groupdict().values())))
            if topic and not (is_exception(context) or _FOR_A_WHILE.within(context)):
                return Withdrawal(wording, found[0], topic)
            return None
    return None


def withdraw(ctx: LocalContext, prompt: Event, withdrawal: Withdrawal) -> list[Stored]:
    """Retire the one rule that is plainly meant. Otherwise those that may be meant wait for review.

    Only what stood before the prompt is looked at, so it does not matter what else the prompt has
    changed, or whether it was read before.
    """
    before = prompt.time - 0.001
    kinds = tuple(kind for kind in STANDING if kind is not Kind.SKILL)
    where = Filter(projects=(prompt.project_id, None), kinds=kinds, origins=(Origin.USER,), as_of=before)
    meant, plainly = _FINDERS[withdrawal.wording](ctx, prompt, withdrawal, ctx.store.memories.find(where))
    with ctx.store.write():
        for rule in ctx.store.memories.get_many([rule.id for rule in meant]) if prompt.headless else ():
            # A hook that did not know the run to be headless has ended it.
            if (rule.details.get("retired"), rule.valid_until) == (_WITHDRAWN, prompt.time):
                transitions.activate(ctx, rule)
        rules = [
            rule
            for rule in ctx.store.memories.get_many([rule.id for rule in meant[:_MAX_PROPOSED]])
            if rule.status is Status.ACTIVE and rule.last_said <= before
        ]
        if rules and plainly and len(meant) == 1 and _may_end(prompt, withdrawal, rules[0]):
            if withdrawal.wording is Wording.LAST_SAID:  # What it replaced comes back.
                return [Stored(transitions.reject(ctx, rules[0], "taken back in a prompt"), Outcome.UPDATED)]
            retired = transitions.retire(ctx, rules[0], _WITHDRAWN, until=prompt.time)
            return [Stored(retired, Outcome.UPDATED)]
        evidence = "A prompt of yours may have withdrawn it"
        for rule in rules:
            review = Review(
                kind=ReviewKind.PROPOSAL, memory_id=rule.id, evidence=evidence, raised_at=ctx.now()
            )
            ctx.store.reviews.raise_once(review, unless_settled_after=prompt.time)
    return [Stored(rule, Outcome.PROPOSED) for rule in rules]


def _may_end(prompt: Event, withdrawal: Withdrawal, rule: Memory) -> bool:
    if prompt.headless or rule.pinned or rule.enforced:
        return False
    only_caught_here = rule.unconfirmed and rule.session == prompt.session and not rule.repeats
    return withdrawal.wording is Wording.TOPIC or only_caught_here


Found = tuple[list[Memory], bool]  # The rules that may be meant, and whether that is plain.


def _by_topic(ctx: LocalContext, prompt: Event, withdrawal: Withdrawal, rules: list[Memory]) -> Found:
    named = [rule for rule in rules if withdrawal.topic <= _stems(rule.text)]
    # After "fix the tests", to forget what was said about the tests need not end a rule on them.
    sources = {source for rule in named for source in rule.sources}
    requests = (one for one in _earlier(ctx.store, prompt, EventKind.PROMPT) if one.id not in sources)
    return named, not any(withdrawal.topic <= _stems(one.text[:2_000]) for one in requests)


def _by_permission(ctx: LocalContext, prompt: Event, withdrawal: Withdrawal, rules: list[Memory]) -> Found:
    topic = withdrawal.topic
    bans = [(rule, _stems(_CIRCUMSTANCE.sub("", rule.text))) for rule in rules if is_negated(rule.text)]
    lifted = [rule for rule, banned in bans if banned and banned <= topic <= _stems(rule.text)]
    touched = [
        rule
        for rule, banned in bans
        if banned and rule.session == prompt.session and (banned <= topic or topic <= _stems(rule.text))
    ]
    return lifted or touched, bool(lifted)


def _by_last_prompt(ctx: LocalContext, prompt: Event, withdrawal: Withdrawal, rules: list[Memory]) -> Found:
    prompts = _earlier(ctx.store, prompt, EventKind.PROMPT)
    if withdrawal.retracted or not prompts:
        return [], False
    last = prompts[-1]
    said = [rule for rule in rules if last.id in rule.sources]
    # It may also take back a request beside the rule, or decline what the agent has just asked.
    asks_more = len(_stems(last.text[:2_000]).difference(*(_stems(rule.text) for rule in said))) > 1
    replies = [one.text for one in _earlier(ctx.store, prompt, EventKind.REPLY) if one.time >= last.time]
    return said, not asks_more and not any(reply.rstrip().endswith("?") for reply in replies)


_FINDERS = {Wording.TOPIC: _by_topic, Wording.PERMISSION: _by_permission, Wording.LAST_SAID: _by_last_prompt}


def _earlier(store: Store, prompt: Event, kind: EventKind) -> list[Event]:
    events = store.events.of_session(prompt.session or "", [kind], until=prompt.time, last=_LOOK_BACK)
    return [event for event in events if event.id != prompt.id and not event.subagent]


def _stems(text: str) -> frozenset[str]:
    return frozenset(sense(term) for term in terms(text) if term not in STOP_WORDS) - _UNTELLING
