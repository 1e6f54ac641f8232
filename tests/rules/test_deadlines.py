from datetime import datetime, timedelta

import pytest

from sayonce.errors import SayonceError
from sayonce.language.deadlines import end_of, has_undated_end
from sayonce.memory import ingest
from sayonce.memory.editing.revise import Ruling, revise
from sayonce.memory.editing.save import save
from sayonce.memory.maintenance.deadlines import end_due
from sayonce.model import DAY, Caller, Filter, Kind, Memory, Origin, Status
from sayonce.sinks.promote import promote

WEDNESDAY = datetime(2026, 6, 10, 15).timestamp()


@pytest.mark.parametrize(
    ("rule", "last_day"),
    [
        ("Don't merge until the freeze ends on Friday.", "2026-06-12"),
        ("Never deploy until Wednesday.", "2026-06-17"),
        ("No releases till next Friday. The team is away.", "2026-06-19"),
        ("Always use the mirror until 15 March.", "2027-03-15"),
        ("Always use the mirror until Friday, June 26th.", "2026-06-26"),
        ("Keep the flag on through 2026-07-01.", "2026-07-01"),
        ("Keep the old API until September.", "2026-08-31"),
        ("Keep the old API until the end of September.", "2026-09-30"),
        ("Don't push until tomorrow.", "2026-06-11"),
        ("Don't push until next week.", "2026-06-14"),
        ("Don't push until the end of next week.", "2026-06-21"),
        ("Use staging for the rest of the month.", "2026-06-30"),
        ("For the next two weeks, always ask Ops first.", "2026-06-24"),
        ("Never merge until the tests pass.", None),
        ("Never deploy from Friday noon until Monday.", None),
        ("If a release slips, hold it until Monday.", None),
        ("We used yarn until March, so never trust old docs.", None),
        ("Always use pnpm. The mirror is down until Friday.", None),
        ("Keep it until 31 February.", None),
        ("Always go through the gateway on Friday.", None),
        ("Don't delete a branch until it may go.", None),
    ],
)
def test_the_end_that_a_rule_names(rule, last_day):
    end = last_day and (datetime.fromisoformat(last_day) + timedelta(1)).timestamp()
    assert end_of(rule, WEDNESDAY) == end
    assert not has_undated_end(rule, WEDNESDAY)


def test_a_rule_ends_on_its_day_and_the_one_that_it_replaced_comes_back(core):
    said = {"kind": Kind.RULE, "project_id": core.projects.ensure("shop").id}
    now, get = core.now(), core.store.memories.get
    old = ingest.remember(core, Memory(text="Install with pnpm.", time=now - 30 * DAY, **said)).memory
    past = Memory(text="Install with npm until Friday.", time=now - 9 * DAY, **said)
    past = ingest.remember(core, past, replacing=[old]).memory
    current = ingest.remember(core, Memory(text="Don't merge until Friday.", **said)).memory
    end_due(core)
    assert [get(one.id).status for one in (old, past, current)] == ["active", "superseded", "active"]
    assert get(past.id).valid_until == end_of(past.text, past.time)


@pytest.mark.parametrize("rule", ["Never merge until the freeze ends.", "Always pin zod until v4 ships."])
def test_a_rule_that_lasts_until_some_event_stands_only_if_the_user_saves_it(core, rule):
    caught = Memory(text=rule, kind=Kind.RULE, details={"caught_by": "detector"})
    assert ingest.remember(core, caught, promotable=True).memory.status is Status.CANDIDATE
    assert ingest.remember(core, Memory(text=rule, kind=Kind.RULE)).memory.status is Status.ACTIVE


def test_a_rule_that_was_given_an_end_does_not_return_in_its_earlier_wording(core, clock):
    shop = core.projects.ensure("shop")
    save(core, Caller(), shop, Memory(text="Use pnpm, not npm."), Kind.RULE)
    rule = save(core, Caller(), shop, Memory(text="Use npm, not pnpm."), Kind.RULE).memory
    revise(core, Caller(), rule.id, Ruling.REWORD, "Use npm, not pnpm, until Friday.")
    clock.advance(days=9)
    end_due(core)
    assert [one.text for one in core.store.memories.find(Filter())] == ["Use pnpm, not npm."]


@pytest.mark.parametrize(
    ("again", "lasts"), [("Never use npm.", True), ("I told you, don't use npm.", False)]
)
def test_what_is_said_for_good_outlasts_a_rule_that_said_it_for_a_while(core, clock, again, lasts):
    shop = core.projects.ensure("shop")
    for text in ("For the next two weeks, always use pnpm, not npm.", again):
        save(core, Caller(), shop, Memory(text=text), Kind.RULE)
    clock.advance(days=16)
    end_due(core)
    assert [one.text for one in core.store.memories.find(Filter())] == ([again] if lasts else [])


def test_the_end_of_a_teammates_rule_revives_nothing_that_the_user_retired(core):
    own = ingest.remember(core, Memory(text="Never force push.", kind=Kind.RULE, enforced=True)).memory
    ingest.retire(core, own, "no longer holds")
    claims = {"origin": Origin.TEAM, "replaces": (own.uid,), "time": core.now() - 9 * DAY}
    ingest.remember(core, Memory(text="Don't merge until Friday.", kind=Kind.RULE, **claims), compare=False)
    end_due(core)
    assert core.store.memories.find(Filter()) == []


def test_a_rule_with_an_end_is_not_promoted(core, scratch_home):
    shop = scratch_home / "shop"
    shop.mkdir()
    rule = save(
        core, Caller(), core.projects.at(str(shop)), Memory(text="No merges until Friday."), Kind.RULE
    )
    with pytest.raises(SayonceError, match="would never expire"):
        promote(core, Caller(), [rule.memory.id], str(shop), "", confirm=True)
    assert not list(shop.iterdir())


def test_confirming_an_expired_rule_says_how_to_bring_it_back(core, clock):
    shop, draft = core.projects.ensure("shop"), Memory(text="Don't merge until Friday.")
    rule = save(core, Caller(), shop, draft, Kind.RULE).memory
    clock.advance(days=9)
    end_due(core)
    with pytest.raises(SayonceError, match="an end that has passed"):
        revise(core, Caller(), rule.id, Ruling.CONFIRM)
    save(core, Caller(), shop, draft, Kind.RULE)
    end_due(core)
    assert [one.text for one in core.store.memories.find(Filter())] == [draft.text]
