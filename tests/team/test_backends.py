"""The protocols of `memory/ports.py` behave alike on SQLite and on PostgreSQL."""

import uuid
from dataclasses import replace

import pytest

from sayonce.config import Config
from sayonce.memory import ingest
from sayonce.memory.queries import graph, search
from sayonce.model import Delivery, EventKind, Filter, Kind, Memory, Origin, Status, Tombstone
from sayonce.strings import text_digest


class Backend:
    def __init__(self, ctx, project, *, keeps_deliveries):
        self.ctx, self.store, self.project = ctx, ctx.store, project
        self.keeps_deliveries = keeps_deliveries
        self.where = Filter(projects=ctx.projects.scope(project))

    def add(self, text, **fields):
        fields = {"kind": Kind.NOTE, "uid": uuid.uuid4().hex} | fields
        draft = Memory(text=text, origin=Origin.AGENT, project_id=self.project.id, **fields)
        return ingest.remember(self.ctx, draft, compare=False).memory

    def found(self, query):
        return [memory.id for memory in search.search(self.ctx, query, self.where, 10)]


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, project):
    if request.param == "sqlite":
        ctx = request.getfixturevalue("core")
        return Backend(ctx, ctx.projects.ensure(project), keeps_deliveries=True)
    database, issue = map(request.getfixturevalue, ("database", "issue"))
    from sayonce.team.access import grant_for
    from sayonce.team.context import Server

    ctx = Server(database, Config()).context(grant_for(database, issue("ann")))
    return Backend(ctx, ctx.only_project(), keeps_deliveries=False)


def test_memories_come_back_by_id_uid_ref_and_filter(backend):
    memories, where = backend.store.memories, backend.where
    first = backend.add("Carts expire", time=1e9, ref="r1", tags=("cart",), details={"signal": 0.5})
    second = backend.add("Use tabs.", time=1e9 + 1, kind=Kind.RULE)

    assert memories.get(first.id) == memories.by_uid(first.uid) == first
    assert memories.by_ref(backend.project.id, "r1") == first
    assert memories.get_many([second.id, 2**40, first.id]) == memories.find(where) == [second, first]
    assert memories.find(replace(where, tag="CART")) == memories.find(where, 1, oldest_first=True) == [first]
    assert memories.around(first, where, 1, 1) == [first, second]
    assert memories.texts(where, 0.0, 1) == {second.id: "Use tabs."}
    assert (memories.count(where), memories.counts_by_kind(where)) == (2, {"note": 1, "rule": 1})
    assert backend.project.name in backend.store.projects.names()


def test_a_failed_transaction_leaves_nothing_and_calls_nobody(backend):
    called = []
    with pytest.raises(ZeroDivisionError), backend.store.write():
        backend.add("Lost")
        backend.store.after_commit(lambda: called.append("failed"))
        raise ZeroDivisionError
    with backend.store.write():
        backend.store.after_commit(lambda: called.append("committed"))
        assert called == []

    assert (called, backend.store.memories.count(backend.where)) == (["committed"], 0)


def test_a_retired_rule_stops_standing_and_stays_as_history(backend):
    rule = backend.add("Use tabs.", kind=Kind.RULE)
    assert backend.ctx.standing.of(backend.where.projects) == [rule]

    ingest.retire(backend.ctx, rule, "outdated")

    assert backend.ctx.standing.of(backend.where.projects) == []
    assert backend.store.memories.get(rule.id).status is Status.SUPERSEDED


def test_a_tombstone_keeps_a_memory_out(backend):
    words = text_digest("Gone")
    stone = Tombstone(uid="gone", project_id=backend.project.id, text_digest=words, ref_digest=None, time=1e9)
    with backend.store.write():
        backend.store.tombstones.add(stone)
    backend.add("Gone", uid="gone")

    assert backend.store.tombstones.matching("other", words, None) == [stone]
    assert backend.store.memories.by_uid("gone") is None


def test_search_and_the_graph_follow_each_change(backend):
    def entities():
        return [row["name"] for row in graph.entities(backend.ctx, backend.where, 10)]

    memory = backend.add("Carts are kept in Redis")
    assert (backend.found("redis"), entities()) == ([memory.id], ["Redis"])

    ingest.rewrite(backend.ctx, replace(memory, title="", text="Carts are kept in Kafka"))
    assert (backend.found("redis"), backend.found("kafka"), entities()) == ([], [memory.id], ["Kafka"])
    assert graph.neighbourhood(backend.ctx, "kafka", backend.where)["memories"][0]["id"] == memory.id

    ingest.remove(backend.ctx, [memory])
    assert (backend.found("kafka"), entities()) == ([], [])


def test_only_a_users_machine_logs_deliveries(backend):
    memory, events = backend.add("Carts expire"), backend.ctx.events
    where = {"project_id": backend.project.id, "session": "one"}
    events.log_deliveries([Delivery(memory_id=memory.id, time=1e9, reason="fetch", tokens=3, **where)])

    assert events.times_delivered(memory.id) == (1 if backend.keeps_deliveries else 0)
    assert (events.get_many([1]), events.last_of("one", [EventKind.PROMPT])) == ([], None)
