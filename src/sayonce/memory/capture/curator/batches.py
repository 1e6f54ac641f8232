"""Choose which unread prompts go into a request, and with which rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sayonce.edge.trim import TEXT_LIMIT, clean
from sayonce.language.authorship import typed_text
from sayonce.language.blanking import BLANK, words_of
from sayonce.memory.capture.curator import request
from sayonce.memory.capture.curator.request import Prompt, Request
from sayonce.memory.context import LocalContext
from sayonce.model import CaughtBy, Event, EventKind, Filter, Kind, Memory
from sayonce.strings import text_digest, tokens

MAX_PROMPTS = 120
MAX_TOKENS = 16_000
_RULE_TOKENS = 2_000
_STATED = (Kind.RULE, Kind.FEEDBACK, Kind.DECISION, Kind.SECURITY)
_READ_AHEAD = 200


@dataclass(frozen=True, slots=True)
class Batch:
    request: Request
    events: list[Event]  # All that it settles, with those that are not worth sending.
    copies: dict[int, list[Event]]  # By the id of a prompt that is sent: the later ones with its words.


def next_batch(ctx: LocalContext, project_id: str, ids: Sequence[int], size: int, budget: int) -> Batch:
    """Return a batch from the start of `ids`. It stays within `budget` tokens, unless one prompt does not."""
    standing = ctx.store.memories.find(
        Filter(projects=(project_id, None), kinds=_STATED, in_instruction_file=False)
    )
    standing = [replace(m, text=_masked(ctx, m.text), title=_masked(ctx, m.title)) for m in standing]
    rules = _latest(standing)
    room = budget - request.build([], rules, {}).tokens
    events: list[Event] = []
    prompts: dict[str, Prompt] = {}
    copies: dict[int, list[Event]] = {}
    for event in _events(ctx, ids):
        typed = _typed(ctx, event)
        if first := prompts.get(text_digest(typed)):
            copies.setdefault(first.event.id, []).append(event)
        elif len(words_of(typed.replace(BLANK, ""))) > 1:
            prompt = Prompt(event, typed, _reply_before(ctx, event))
            room -= prompt.tokens
            if prompts and (room < 0 or len(prompts) == size):
                break
            prompts[text_digest(typed)] = prompt
        events.append(event)
    sent = {(prompt.event.id, prompt.event.time) for prompt in prompts.values()}
    guessed = {
        rule.id: source
        for rule in standing
        for source in rule.sources
        if (source, rule.time) in sent and is_guess(rule)
    }
    listed = {rule.id for rule in rules} | guessed.keys()
    rules = [rule for rule in reversed(standing) if rule.id in listed]
    return Batch(request.build(list(prompts.values()), rules, guessed), events, copies)


def is_guess(rule: Memory) -> bool:
    """Tell whether only the detector vouches for it, so that the curator may correct it."""
    by_detector = rule.unconfirmed and rule.details["caught_by"] == CaughtBy.DETECTOR
    return by_detector and not (rule.pinned or rule.enforced)


def _latest(rules: list[Memory]) -> list[Memory]:
    kept, room = [], _RULE_TOKENS
    for rule in sorted(rules, key=lambda rule: -rule.last_said):
        if (room := room - tokens(request.gist(rule)) - 3) < 0:
            break
        kept.append(rule)
    return kept


def _events(ctx: LocalContext, ids: Sequence[int]) -> Iterator[Event]:
    for start in range(0, len(ids), _READ_AHEAD):
        ctx.scheduler.yield_to_foreground()
        yield from ctx.store.events.get_many(ids[start : start + _READ_AHEAD])


def _typed(ctx: LocalContext, event: Event) -> str:
    return typed_text(_sendable_text(ctx, event)) if event.is_users_word else ""


def _reply_before(ctx: LocalContext, prompt: Event) -> str:
    kinds = [EventKind.PROMPT, EventKind.REPLY]
    earlier = ctx.store.events.of_session(prompt.session or "", kinds, until=prompt.time, last=4)
    said = [event for event in earlier if event.id != prompt.id and not event.subagent]
    is_reply = said and said[-1].kind is EventKind.REPLY and said[-1].project_id == prompt.project_id
    return _sendable_text(ctx, said[-1]) if is_reply else ""


def _sendable_text(ctx: LocalContext, event: Event) -> str:
    """Return what may be sent of an event: nothing if its folder was excluded afterwards."""
    return "" if ctx.projects.exclusions.current.holder([event.cwd]) else _masked(ctx, event.text)


def _masked(ctx: LocalContext, text: str) -> str:
    """Redact again: the user may have added a pattern since it was stored."""
    return clean(text, TEXT_LIMIT, ctx.config.privacy.patterns)
