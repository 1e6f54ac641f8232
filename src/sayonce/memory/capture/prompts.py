"""Turn a prompt into memories: the prompt itself, and what in it should last.

Processing one prompt twice changes nothing, so the hook and the background job need no lock between them.
"""

from dataclasses import replace
from functools import partial

from sayonce.details import Details, filled
from sayonce.edge.redact import MASK
from sayonce.language.blanking import BLANK, words_of
from sayonce.language.compare import Relation, compare
from sayonce.language.deadlines import end_of, has_undated_end
from sayonce.language.detect import Catch, detect, may_need_answer
from sayonce.language.excerpts import without_pleasantries
from sayonce.memory import ingest
from sayonce.memory.capture.headless import demote_if_headless
from sayonce.memory.capture.rollbacks import reject_if_rolled_back
from sayonce.memory.capture.withdrawals import Withdrawal, withdraw, withdrawal_in
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest import Outcome, Stored
from sayonce.memory.ingest.related import related_to
from sayonce.model import Action, CaughtBy, Event, EventKind, Filter, Kind, Memory, Origin, Status
from sayonce.strings import digest, one_line

_LOOK_BACK = 12  # Events.
_MAX_CATCHES = 50
_RESENT_WITHIN = 200  # Prompts.
_MOSTLY = 0.7


def process_for_answer(ctx: LocalContext, prompt: Event) -> list[Stored]:
    """Process a prompt now if the hook's answer may depend on it, and otherwise once that has been sent."""
    if may_need_answer(prompt.text) or withdrawal_in(prompt.text):
        return process_prompt(ctx, prompt)
    ctx.scheduler.after_answer(partial(process_prompt, ctx, prompt))
    return []


def process_prompt(ctx: LocalContext, prompt: Event) -> list[Stored]:
    """Return what was caught. While the model loads, the event stays waiting, to be processed again."""
    final, turn, catches, withdrawal = not ctx.index.loading, _turn_before(ctx, prompt), [], None
    if not prompt.details.get("generated"):
        catches = detect(prompt.text, ctx.index.embedder, after_objection=_follows_objection(prompt, turn))
        withdrawal = withdrawal_in(prompt.text)
    if withdrawal or any(_may_count(ctx, prompt, catch, turn) for catch in catches):
        return _store(ctx, prompt, turn, catches, withdrawal, final=final)
    # Until then the event waits, so a crash loses nothing.
    ctx.scheduler.after_answer(partial(_store, ctx, prompt, turn, [], None, final=final))
    return []


def _store(
    ctx: LocalContext,
    prompt: Event,
    turn: list[Event],
    catches: list[Catch],
    withdrawal: Withdrawal | None,
    *,
    final: bool,
) -> list[Stored]:
    caught: list[Stored] = []
    if words_of(prompt.text.replace(BLANK, "")) and not _was_taken_back(ctx, prompt):
        ingest.remember(ctx, _memory_of(prompt, prompt.text, Kind.PROMPT))
        caught = _capture_rules(ctx, prompt, turn, catches, withdrawal)
    demote_if_headless(ctx, prompt.id, may_stand)
    if reject_if_rolled_back(ctx, prompt):  # It was rolled back while it was being processed.
        caught = []
    if final:
        ctx.store.events.mark([prompt.id], distilled=True)
    return [stored for stored in caught if stored.outcome is not Outcome.FORGOTTEN]


def stands_at_once(catch: Catch, *, headless: bool) -> bool:
    """A script may pass on other people's text, so only its plain rules stand."""
    return catch.sure and (catch.plain or not headless)


def may_stand(prompt: Event, passage: str) -> bool:
    """Return whether words that a model picked from this prompt may stand without a review."""
    if not prompt.headless:
        return True
    rules = (catch.text for catch in detect(prompt.text) if stands_at_once(catch, headless=True))
    return any(" ".join(words_of(passage)) in " ".join(words_of(rule)) for rule in rules)


def _capture_rules(
    ctx: LocalContext, prompt: Event, turn: list[Event], catches: list[Catch], withdrawal: Withdrawal | None
) -> list[Stored]:
    caught = []
    if withdrawal:
        catches = [catch for catch in catches if not withdrawal.is_all_of(catch.text)]
        caught = withdraw(ctx, prompt, withdrawal)
    # History is full of passing remarks. A remark that held a secret was made to hand that over.
    catches = [
        catch
        for catch in catches[:_MAX_CATCHES]
        if BLANK not in catch.text and (catch.sure or not (prompt.past or MASK in catch.text))
    ]
    resent = bool(catches) and _was_sent_before(ctx, prompt)
    for catch in _fullest_first(catches, prompt.time):
        # A task that is retried says its rule again, but the user does not.
        counts = (
            catch.firm
            and not prompt.headless
            and (not resent or len(catch.text) > _MOSTLY * len(prompt.text))
        )
        if catch.faint and not (counts and _may_count(ctx, prompt, catch, turn)):
            continue
        draft = _draft(prompt, catch, turn)
        caught.append(ingest.remember(ctx, draft, counts=counts, promotable=counts and not prompt.past))
    return caught


def _fullest_first(catches: list[Catch], said_at: float) -> list[Catch]:
    """Put last what another catch says more fully. It is then found to repeat that, and adds no rule."""
    lasting = [c for c in catches if not (end_of(c.text, said_at) or has_undated_end(c.text, said_at))]
    return sorted(catches, key=lambda catch: any(_says_more(other, catch) for other in lasting))


def _says_more(full: Catch, part: Catch) -> bool:
    """Return whether it says all that `part` says, and more, as "use pnpm, not npm" does of "no npm"."""
    if full is part or (part.sure and not full.sure) or (part.reason and not full.reason):
        return False
    if compare(part.text, full.text) is not Relation.REPEAT:
        return False
    return len(full.text) > len(part.text) or compare(full.text, part.text) is not Relation.REPEAT


def _may_count(ctx: LocalContext, prompt: Event, catch: Catch, turn: list[Event]) -> bool:
    """Return whether it is worth keeping. A faint catch must repeat or change a rule."""
    if not (catch.faint and catch.firm):
        return not catch.faint
    return any(
        other.status is Status.ACTIVE and relation in (Relation.REPEAT, Relation.CHANGE)
        for other, relation in related_to(ctx, _draft(prompt, catch, turn))
    )


def _was_sent_before(ctx: LocalContext, prompt: Event) -> bool:
    where = Filter(projects=(prompt.project_id,), kinds=(Kind.PROMPT,), until=prompt.time - 0.001)
    return prompt.text in ctx.store.memories.texts(where, prompt.time, _RESENT_WITHIN).values()


def _was_taken_back(ctx: LocalContext, prompt: Event) -> bool:
    """Return whether it was forgotten or rolled back after it was read."""
    stored = ctx.store.events.get_many([prompt.id])
    return [event.text for event in stored if not event.details.get("rolled_back")] != [prompt.text]


def _turn_before(ctx: LocalContext, prompt: Event) -> list[Event]:
    """Return what the agent did since the previous prompt."""
    earlier = ctx.store.events.of_session(prompt.session or "", until=prompt.time, last=_LOOK_BACK)
    turn: list[Event] = []
    for event in earlier:
        if event.id != prompt.id and not event.subagent:
            turn = [] if event.kind is EventKind.PROMPT else [*turn, event]
    return turn


def _follows_objection(prompt: Event, turn: list[Event]) -> bool:
    return bool(prompt.details.get("rejected")) or any(
        event.kind is EventKind.INTERRUPT or (event.tool and event.tool.rejected) for event in turn[-2:]
    )


def _memory_of(prompt: Event, text: str, kind: Kind) -> Memory:
    return Memory(
        uid=digest(prompt.key, kind is Kind.PROMPT or text),
        text=text,
        kind=kind,
        origin=Origin.AGENT if prompt.details.get("generated") else Origin.USER,
        project_id=prompt.project_id,
        session=prompt.session,
        agent=prompt.agent,
        sources=(prompt.id,),
        time=prompt.time,
    )


def _draft(prompt: Event, catch: Catch, turn: list[Event]) -> Memory:
    details: Details = {
        "confidence": round(catch.confidence, 2),
        "caught_by": CaughtBy.DETECTOR,
        "headless": prompt.headless,
    }
    if catch.kind is Kind.FEEDBACK and (tried := _last_attempt(turn)):
        fix = catch.text.replace(catch.reason, "").strip(" ,;:.-") if catch.reason else ""
        details |= {"tried": tried, "wrong_because": catch.reason, "fix": fix}
    stands = stands_at_once(catch, headless=prompt.headless) and not prompt.past
    return replace(
        _memory_of(prompt, catch.text, catch.kind),
        project_id=None if catch.everywhere and not prompt.headless else prompt.project_id,
        status=Status.ACTIVE if stands else Status.CANDIDATE,
        details=filled(details),
    )


def _last_attempt(turn: list[Event]) -> str:
    for event in reversed(turn):
        if event.tool and event.tool.action is Action.RUN:
            return f"{'tried' if event.tool.rejected else 'ran'} `{one_line(event.tool.command, 160)}`"
        if event.tool and event.tool.action is Action.EDIT:
            return f"{'tried to edit' if event.tool.rejected else 'edited'} {', '.join(event.tool.files[:3])}"
    reply = next((event.text for event in reversed(turn) if event.kind is EventKind.REPLY), "")
    return f"said: {one_line(said, 160)}" if (said := without_pleasantries(reply)) else ""
