"""Does each memory surface for its trigger?"""

from collections.abc import Sequence

from sayonce.client import Connection
from sayonce.language.terms import STOP_WORDS
from sayonce.model import STANDING, Json
from sayonce.strings import one_line
from sayonce.verify.fixtures import Probe

_QUERY_WORDS = 3
_EMPHASIS = frozenset({"always", "never", "use", "don't", "don’t", "instead", "remember"})


def check(daemon: Connection, probes: Sequence[Probe], place: Json) -> Json:
    rows = [_probed(daemon, probe, place) for probe in probes]
    return {"passed": all(row["passed"] for row in rows), "probes": rows}


def own_probes(daemon: Connection, place: Json) -> list[Probe]:
    """Ask for each standing memory by a few of its words, as someone would who half remembers it."""
    memories = daemon.get("/memories", kind=list(STANDING), limit=0, **place)["results"]
    return [
        Probe(
            id=str(memory["id"]),
            title=memory["title"],
            queries=[_few_words(memory["title"])],
            project=(memory["project"] or "") if place.get("all_projects") else "",
        )
        for memory in memories
    ]


def is_named(memory: Json, name: str) -> bool:
    """Return whether `name` is the memory's id, its uid, or the id that it was imported with."""
    ref = memory["ref"] or ""
    return bool(name) and name.removeprefix("#") in (
        str(memory["id"]),
        memory["uid"],
        ref,
        ref.split(":")[-1],
    )


def _probed(daemon: Connection, probe: Probe, place: Json) -> Json:
    where = {"project": probe.project} if probe.project else place
    limit = min(200, max(10, 3 * probe.expect_in_top))
    ranks = {}
    for query in probe.queries:
        results = daemon.get("/search", q=query, limit=limit, **where)["results"]
        ranks[query] = next((rank for rank, hit in enumerate(results, 1) if _is_sought(hit, probe)), None)
    best = min(filter(None, ranks.values()), default=None)
    return {
        "id": probe.id,
        "title": probe.title or probe.contains,
        "expect_in_top": probe.expect_in_top,
        "ranks": ranks,
        "passed": best is not None and best <= probe.expect_in_top,
    }


def _is_sought(memory: Json, probe: Probe) -> bool:
    if probe.id:
        return is_named(memory, probe.id)
    return probe.contains.casefold() in f"{memory['title']}\n{memory['text']}".casefold()


def _few_words(title: str) -> str:
    words = [word.strip(".,:;!?…`\"'“”()") for word in title.split()]
    telling = [word for word in words if word and word.lower() not in STOP_WORDS | _EMPHASIS]
    longest = sorted(telling, key=len, reverse=True)[:_QUERY_WORDS]
    return " ".join(dict.fromkeys(word for word in telling if word in longest)) or one_line(title, 80)
