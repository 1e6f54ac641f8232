"""An export, imported into an empty home, loses nothing."""

import json
import random
from contextlib import closing
from dataclasses import replace

import pytest
from forgetting import forget
from move.moving import bring, everything, holds, jsonl, say, saying

from sayonce.daemon.context import open_context
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.importers.export import export_lines
from sayonce.memory import ingest
from sayonce.memory.editing.revise import Ruling, revise
from sayonce.memory.editing.save import save
from sayonce.model import (
    Action,
    Caller,
    Channel,
    Delivery,
    Event,
    EventKind,
    Kind,
    Memory,
    Origin,
    Review,
    ReviewKind,
    Status,
    ToolCall,
)

WORDS = [
    "use",
    "never",
    "pnpm",
    "npm",
    "øre",
    "時刻表",
    "⛴️",
    '"',
    "\\",
    "\n",
    "\r\n",
    "\u2028",
    "\x85",
    "\t",
    "{}",
]


@pytest.fixture
def empty(tmp_path):
    with closing(open_context(tmp_path / "empty")) as core:
        yield core


def fill(core, folder, chance):
    def words():
        return " ".join(["Word", *chance.choices(WORDS, k=chance.randint(1, 9)), str(chance.random())])

    def moment():
        return round(chance.uniform(1.6e9, 1.7e9), 3)

    projects = [core.projects.at(str(folder / name)) for name in ("a/app", "b/app", "shop")]
    core.store.projects.save(replace(projects[0], parent_id=projects[2].id))
    core.store.projects.pause(None, 1e9, 1.1e9)
    for number in range(40):
        project, kind = chance.choice(projects), chance.choice(list(EventKind))
        call = ToolCall(
            name="Bash", action=Action.RUN, command=words(), files=("a b.py",), exit_code=number % 2
        )
        event = Event(
            key=f"k{number}",
            kind=kind,
            channel=chance.choice(list(Channel)),
            time=moment(),
            text=words(),
            agent="codex",
            session=chance.choice(["s1", "s2", None]),
            tool=call if kind is EventKind.TOOL else None,
            details={"nested": [number, {"x": None}]},
            project_id=project.id,
        )
        event = ingest.record(core, event)
        if event and number % 3:
            core.store.events.mark([event.id], distilled=True)
        earlier = [memory for memory in everything(core) if memory.status is Status.ACTIVE]
        memory = say(
            core,
            words(),
            chance.choice([project, None]),
            chance.choice(list(Kind)),
            replacing=chance.sample(earlier, 1) if earlier and chance.random() < 0.2 else (),
            origin=chance.choice(list(Origin)),
            status=chance.choice([Status.ACTIVE, Status.ACTIVE, Status.CANDIDATE, Status.QUARANTINED]),
            title=chance.choice(["", words()]),
            tags=(words(),),
            time=moment(),
            used_at=chance.choice([None, moment()]),
            ref=chance.choice([None, f"r{number}"]),
            sources=(event.id,) if event else (),
            pinned=chance.random() < 0.3,
            enforced=chance.random() < 0.3,
            stale=chance.choice([None, "a.py is gone"]),
            details={"tried": words()},
        )
        if chance.random() < 0.3:
            review = Review(
                kind=chance.choice(list(ReviewKind)),
                memory_id=memory.id,
                evidence=words(),
                raised_at=moment(),
            )
            core.store.reviews.add(
                chance.choice([review, replace(review, settled_at=moment(), action="keep")])
            )
            delivery = Delivery(
                memory_id=memory.id,
                project_id=project.id,
                session="s1",
                time=moment(),
                reason="cue",
                tokens=9,
                trigger=words(),
                outcome="kept",
            )
            core.store.deliveries.add([delivery])
    forget(core, chance.sample(everything(core), 2))
    core.projects.set_excluded(projects[1], excluded=True)


def held(core):
    """Read from the store, so that what an export left out would be missed."""
    store = core.store
    return {
        "projects": [(project, sorted(store.projects.keys(project.id))) for project in store.projects.all()],
        "pauses": store.projects.pauses(),
        "events": list(store.events.each()),
        "waiting": store.events.waiting(tuple(EventKind), 1_000),
        "memories": everything(core),
        "tombstones": sorted(store.tombstones.after(0), key=lambda tombstone: tombstone.uid),
        "reviews": store.reviews.all(),
        "deliveries": [replace(delivery, id=0) for delivery in store.deliveries.select()],
    }


def exported(core, path, only=None):
    path.write_bytes("".join(export_lines(core, only)).encode())
    return path


@pytest.mark.parametrize("seed", range(4))
def test_an_export_restores_everything_and_a_second_import_changes_nothing(core, empty, tmp_path, seed):
    fill(core, tmp_path, random.Random(seed))
    original, file = held(core), exported(core, tmp_path / "export")
    assert all(original.values())
    assert all(json.loads(line)["type"] for line in file.read_text("utf-8").splitlines())
    for home in (empty, empty, core):
        report = bring(home, file)
        assert (report.problems, report.left_out) == ([], {})
        assert held(home) == original


def test_an_export_that_was_cut_says_so_and_the_whole_one_adds_the_rest(core, empty, tmp_path):
    fill(core, tmp_path, random.Random(0))
    whole = exported(core, tmp_path / "export")
    (tmp_path / "cut").write_bytes(b"".join(whole.read_bytes().splitlines(keepends=True)[:60]))
    assert "cut short" in bring(empty, tmp_path / "cut").problems[0]
    bring(empty, whole)
    assert held(empty) == held(core)


def test_in_a_home_that_is_in_use_links_follow_the_new_ids(core, empty, tmp_path):
    for home, text in ((core, "Deploy on Fridays"), (empty, "Prices are cents")):
        project = home.projects.at(str(tmp_path / "shop"))
        prompt = Event(
            key=text,
            kind=EventKind.PROMPT,
            channel=Channel.HOOK,
            time=1.7e9,
            text=text,
            project_id=project.id,
        )
        memory = say(home, text, project, sources=(ingest.record(home, prompt).id,))
        home.store.reviews.add(Review(kind=ReviewKind.STALE, memory_id=memory.id, evidence=text))
    bring(empty, exported(core, tmp_path / "export"))
    assert [project.name for project in empty.store.projects.all()] == ["shop"]
    assert len(everything(empty)) == 2
    for memory in everything(empty):
        assert [event.text for event in empty.store.events.get_many(memory.sources)] == [memory.text]
        assert [review.evidence for review in empty.store.reviews.about(memory.id)] == [memory.text]


def test_an_export_of_one_project_holds_nothing_of_another(core, empty, tmp_path):
    shop = core.projects.ensure("shop")
    say(core, "Prices are cents", shop)
    say(core, "The zebra is secret", core.projects.ensure("zebra"))
    say(core, "Call me zebra")
    bring(empty, exported(core, tmp_path / "export", shop))
    assert saying(empty, "cents").project == "shop" and b"zebra" not in (tmp_path / "export").read_bytes()


def test_an_older_export_does_not_bring_back_what_was_forgotten(core, tmp_path):
    say(core, "The quokka cluster is the real production")
    file = exported(core, tmp_path / "export")
    forget(core, everything(core))
    assert bring(core, file).left_out == {"forgotten earlier": 1}
    assert not holds(core.home, "quokka")


def test_a_newer_format_and_an_agent_are_refused_before_anything_is_stored(core, empty, tmp_path):
    say(core, "Never push to main", enforced=True)
    file = exported(core, tmp_path / "export")
    with pytest.raises(NotAllowedError, match="your own terminal"):
        bring(empty, file, by_agent=True)
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(SayonceError, match="sayonce upgrade"):
        bring(empty, file)
    assert everything(empty) == []


@pytest.mark.parametrize("junk", [None, -1, 10**30, "\ud83d", [[]], {"a": 1}, True, ""])
def test_a_damaged_field_of_an_export_costs_its_record_at_most(core, empty, tmp_path, junk):
    fill(core, tmp_path, random.Random(1))
    records = [json.loads(line) for line in export_lines(core)]
    examples = {record["type"]: record for record in records[1:-1]}.values()

    def damaged(record, name):
        fresh = {key: f"{name}{record[key]}" for key in ("uid", "key", "ref") if record.get(key)}
        return record | fresh | {name: junk}

    extra = [damaged(record, name) for record in examples for name in record]
    (tmp_path / "export").write_text("\n".join(map(json.dumps, records + extra)))
    bring(empty, tmp_path / "export")
    assert everything(empty)[: len(everything(core))] == everything(core)
    assert bring(core, jsonl(tmp_path / "again", *map(json.loads, export_lines(empty)))).failed == 0


def test_a_later_export_carries_changes_and_an_earlier_one_undoes_none(core, clock, tmp_path):
    def exported(source, name):
        (tmp_path / name).write_text("".join(export_lines(source)), "utf-8")
        clock.advance(seconds=60)
        return tmp_path / name

    def active(home):
        return {memory.text for memory in everything(home) if memory.status is Status.ACTIVE}

    shop = core.projects.ensure("shop")
    texts = ("Staging is on port 7300.", "Logs are JSON lines.", "Deploy through the heronmark gateway.")
    port, logs, gateway = (save(core, Caller(), shop, Memory(text=text), Kind.RULE).memory for text in texts)
    with closing(open_context(tmp_path / "second", clock)) as second:
        bring(second, first := exported(core, "first"))
        save(core, Caller(), shop, Memory(text="Staging is on port 7400."), Kind.RULE, [port.id])
        revise(core, Caller(), logs.id, Ruling.RETIRE)
        forget(core, [gateway])
        later = exported(core, "later")
        for path in (later, first):
            bring(second, path)
            assert active(second) == {"Staging is on port 7400."}
        assert saying(second, "heronmark").status is Status.SUPERSEDED
        revise(second, Caller(), logs.id, Ruling.CONFIRM)
        bring(second, later)
        bring(core, exported(second, "back"))
        assert active(second) == active(core) == {"Staging is on port 7400.", logs.text}
        assert not any(b"heronmark" in path.read_bytes() for path in core.home.rglob("*.db*"))
        revise(second, Caller(), gateway.id, Ruling.CONFIRM)
        bring(second, later)
        assert gateway.text in active(second)
