import os

from forgetting import forget
from learn.world import World, noise

from sayonce.memory import ingest
from sayonce.memory.delivery import notices
from sayonce.memory.editing.sharing import set_shared
from sayonce.memory.maintenance import disk, retention
from sayonce.model import Caller, EventKind, Filter, Kind, Memory, Origin, Status
from sayonce.store import expiry


def observe(world: World, seed: int) -> Memory:
    event = world.run(f"make step{seed}", noise(seed, 1_000))
    return world.keep(
        noise(seed, 60), Kind.OBSERVATION, origin=Origin.TOOL, sources=(event.id,), session="s1"
    )


def test_captured_rows_expire_while_what_was_saved_and_its_evidence_stay(world: World) -> None:
    rule = world.say("Use pnpm, never npm.")
    pinned = world.say("Look at the cart.", Kind.PROMPT, pinned=True)
    saved = [
        world.keep("The logo is in Figma.", Kind.NOTE),
        world.keep("Old.", Kind.COMMIT, origin=Origin.IMPORT),
    ]
    guess = world.say("Maybe later.", status=Status.CANDIDATE)
    used, unused = observe(world, 1), observe(world, 2)
    notices.at_start(world.core, world.project)
    world.wait(46)
    world.dream()

    assert [event.text for event in world.core.store.events.each()] == [rule.text, pinned.text]
    assert world.current(unused)

    world.core.store.memories.mark_used([used.id], world.now)
    world.wait(320)
    world.dream()

    assert set(world.core.store.memories.ids(Filter(statuses=()))) == {
        m.id for m in (rule, pinned, *saved, used)
    }
    assert world.current(guess) is None


def test_fixes_behind_a_skill_stay(world: World) -> None:
    fixes = [world.keep(f"Fix {name}", Kind.FIX, origin=Origin.AGENT, tags=("build",)) for name in "abc"]
    world.dream()
    world.wait(400)
    world.dream()

    assert all(map(world.current, fixes))


def test_work_that_keeps_failing_and_abandoned_trials_do_not_pile_up(world: World) -> None:
    stuck = [world.run(f"make step{number}").id for number in range(50)]
    world.core.store.events.mark(stuck, distilled=False)
    trial = world.core.home / "trials" / "killed"
    trial.mkdir(parents=True)
    damaged = world.core.home / "spool/unreadable/event.json"
    damaged.parent.mkdir(parents=True)
    damaged.touch()
    for leftover in (trial, damaged):
        os.utime(leftover, (world.now, world.now))
    world.dream()
    assert trial.exists() and damaged.exists()

    world.wait(90)
    world.dream()

    assert (world.core.store.events.count(), trial.exists(), damaged.exists()) == (0, False, False)


def test_zero_turns_a_limit_off(world: World) -> None:
    world.configure(event_days=0, memory_days=0, max_megabytes=0)
    observation = observe(world, 1)
    world.wait(4_000)
    world.dream()

    assert world.current(observation).sources == observation.sources


def test_cap_takes_the_oldest_events_first_and_the_file_shrinks(world: World) -> None:
    rule = world.say("Use pnpm, never npm.")
    observations = [observe(world, seed) for seed in range(300)]
    world.wait(2)
    world.core.store.db.release_free_pages()
    assert disk.by_file(world.core.home)["database"] > 2_400_000

    world.configure(max_megabytes=2)
    world.dream()

    sizes = disk.by_file(world.core.home)
    assert sizes["database"] + sizes["journal"] <= 2_000_000
    assert world.current(rule).sources
    assert world.current(observations[-1]).sources
    assert world.current(observations[0]).sources == ()


def test_store_that_only_a_person_can_shrink_says_so_and_loses_nothing(world: World) -> None:
    notes = [world.keep(noise(seed), Kind.NOTE, origin=Origin.IMPORT) for seed in range(100)]
    world.configure(max_megabytes=1)
    world.dream()

    assert all(map(world.current, notes))
    assert "sayonce cleanup" in world.core.health.problems()["retention"]

    world.wait(31)
    preview = retention.cleanup(world.core, [], 30, confirm=False)
    assert preview["saved"] == {"note": 100}
    assert all(map(world.current, notes))

    done = retention.cleanup(world.core, [], 30, confirm=True)
    assert done["bytes"] > 700_000
    assert "retention" not in world.core.health.problems()


def test_cleanup_of_one_project_leaves_the_notes_of_another(world: World) -> None:
    note = world.keep("The logo is in Figma.", Kind.NOTE)
    world.event(EventKind.PROMPT, "Hello")
    world.wait(10)

    retention.cleanup(world.core, ["another project"], 5, confirm=True)

    assert world.current(note)
    assert world.core.store.events.count() == 1


def test_notes_of_what_expired_do_not_pile_up_in_the_outbox(world, monkeypatch):
    monkeypatch.setattr(expiry, "EXPIRIES_KEPT", 2)
    forgotten, *expired = (world.keep(f"Observation {n}", Kind.OBSERVATION) for n in range(9))
    forget(world.core, [forgotten])
    ingest.remove(world.core, expired)

    for notes in (9, 3):  # The first run leaves them to their readers.
        expiry.trim_logs(world.core.store, 0)
        assert len(changes := world.core.store.memories.changes(0, 99)) == notes
    assert changes[0].uid == forgotten.uid


def test_a_captured_fix_that_the_user_shared_does_not_expire(world: World) -> None:
    private, shared = (world.keep(f"Fix {name}", Kind.FIX, origin=Origin.TOOL) for name in ("one", "two"))
    set_shared(world.core, Caller(), [shared], shared=True)
    world.wait(400)
    world.dream()
    assert [bool(world.current(fix)) for fix in (private, shared)] == [False, True]
