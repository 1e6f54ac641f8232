"""Vectors are derived data: they may be late, lost or of another model, and search goes on."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest
from forgetting import forget
from harness import SAYONCE, eventually
from search.finding import Shelf

from sayonce.embed.base import quantised, unit
from sayonce.embed.calibrated import Calibrated
from sayonce.embed.exact import ExactVectors
from sayonce.embed.signs import SignTable


def stored_models(home):
    with closing(sqlite3.connect(home.store / "memory.db")) as db:
        return dict(db.execute("SELECT model, count(*) FROM vectors GROUP BY model"))


def failed_checks(home):
    return [check["name"] for check in home.json("doctor", check=False)["checks"] if not check["ok"]]


def test_changing_the_model_embeds_again_and_an_outage_loses_nothing(home, server):
    def use(provider, model):
        home.configure(
            embedder={"provider": provider, "url": server.url, "model": model, "api_key": "open-sesame"}
        )
        return home.settle()

    def found(query):
        return [hit["text"] for hit in home.api("GET", "/search", q=query)["results"]]

    home.run("save", "Red car")
    for provider, model in (("openai", "a-256"), ("openai", "b-256"), ("ollama", "c-128")):
        assert use(provider, model)["embedder"] == f"{provider}:{model}"
        assert found("automobile") == ["Red car"]
        assert stored_models(home) == {f"{provider}:{model}": 1}
    assert server.keys == {"Bearer open-sesame"}

    server.down = True
    home.run("save", "Blue bicycle")
    assert "by keyword only" in " ".join(home.settle()["troubles"])
    assert found("bicycle") == ["Blue bicycle"]
    server.down = False
    eventually(lambda: not home.settle()["troubles"])
    assert stored_models(home) == {"ollama:c-128": 2}


def test_vectors_of_two_models_are_never_compared(home, server):
    """The second model is the first under another name, and is slow to embed the memory."""

    def use(model):
        home.configure(embedder={"provider": "ollama", "url": server.url, "model": model})

    def found(query):
        return [hit["text"] for hit in home.api("GET", "/search", q=query)["results"]]

    def vector(model, text, real=server.vector):
        if model != "a-256" and "Red car" in text:
            asked.set()
            released.wait(60)
        return real("same-256", text)

    asked, released, server.vector = threading.Event(), threading.Event(), vector
    use("a-256")
    home.run("save", "Red car")
    home.settle()
    assert found("automobile") == ["Red car"]
    home.stop()
    use("another-256")
    try:
        home.run("start", "-d")
        assert asked.wait(60)
        assert (found("automobile"), found("car")) == ([], ["Red car"])
    finally:
        released.set()
    home.settle()
    assert found("automobile") == ["Red car"]


def test_a_prompt_is_answered_without_waiting_for_an_embedding_server_that_hangs(home, server):
    def vector(model, text, real=server.vector):
        released.wait(60)
        return real(model, text)

    shop, released = home.repository(), threading.Event()
    home.configure(embedder={"provider": "ollama", "url": server.url, "model": "a-256"})
    home.run("save", "Always keep prices in integer cents.", cwd=shop)
    home.settle()
    server.vector = vector
    try:
        assert "integer cents" in home.hook("SessionStart", shop, source="startup")
        notice = home.hook_output("UserPromptSubmit", shop, prompt="From now on, always sign commits.")
        assert "sign commits" in notice["systemMessage"]
        assert home.json("status")["troubles"] == [], "the hook waited until a request gave up"
    finally:
        released.set()


def test_what_is_forgotten_leaves_the_vectors_and_every_view(home):
    def views():
        home.settle()
        asked = {"cwd": str(shop), "q": "quokka gateway", "status": "all", "limit": 50}
        paths = ("search", "similar", "memories", "context", "entities", "export", "internal/rules")
        return {
            path
            for path in paths
            if "quokka" in home.request("GET", f"/api/v1/{path}", params=asked).text.lower()
        }

    shop = home.repository()
    home.say("From now on, always deploy through QuokkaGateway.", shop)
    home.run("save", "The gateway listens on 7100.", cwd=shop)
    assert len(views()) == 7
    [rule] = home.standing(shop)

    home.run("forget", rule["id"], "--confirm", cwd=shop)

    assert views() == set()
    assert stored_models(home) == {"simhash": home.settle()["memories"]}
    assert "7100" in home.results("similar", "QuokkaGateway", "-l", "1", cwd=shop)[0]["text"]


def test_without_the_model_auto_takes_ollama_on_loopback_else_simhash(shelf, server, monkeypatch):
    core = shelf.core
    shelf.add("Authentication goes through the gateway")

    def opened(missing_folder):
        (core.home / "config.toml").write_text(f'[embedder]\nmodel = "{core.home / missing_folder}"\n')
        core.index.catch_up()
        return core.index.embedder_name

    assert opened("gone") == "simhash"
    assert (
        "Until then, search works with simhash" in core.index.embedding.fallback_reason
        and not core.health.problems()
    )
    assert "vector" in shelf.search("authentication gateway")[0].found_by
    monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
    assert opened("also-gone") == "ollama:embed-256"
    assert core.store.vectors.count("simhash", 256) == 1  # A stand-in deletes no other model's work.
    monkeypatch.setattr("sayonce.embed.providers.is_loopback", lambda url: False)
    assert opened("gone-as-well") == "simhash"


def test_with_no_model_and_no_network_search_works_and_status_says_why(home):
    home.use_model()
    home.env |= {"HF_HOME": str(home.path / "no-models"), "HF_HUB_OFFLINE": "1"}
    home.run("save", "Retry uploads with jitter")
    assert home.settle()["embedder"] == "simhash"
    assert "could not be downloaded" in home.run("status").stdout
    assert home.results("search", "jitter")[0]["text"] == "Retry uploads with jitter"
    assert home.briefing(home.repository()) == ""


def test_a_killed_import_and_lost_vectors_are_reported_and_mended(home):
    rows = home.path / "rows.jsonl"
    rows.write_text(
        "".join(json.dumps({"text": f"Parcel {n} left", "ref": str(n)}) + "\n" for n in range(5_000))
    )
    home.settle()
    with subprocess.Popen(
        [SAYONCE, "import", rows], cwd=home.path, env=home.env, stderr=subprocess.DEVNULL
    ) as run:
        eventually(lambda: stored_models(home))
        home.kill()
        run.kill()
    count = home.settle()["memories"]
    assert stored_models(home) == {"simhash": count}

    with closing(sqlite3.connect(home.store / "memory.db", timeout=10)) as db, db:
        db.execute("DELETE FROM vectors WHERE entry % 3 = 0")
        db.execute("UPDATE vectors SET data = x'00' WHERE entry % 3 = 1")
    assert home.results("search", "parcel 7")[0]["text"] == "Parcel 7 left"
    assert "vectors" in failed_checks(home)
    home.run("doctor", "--repair", check=False)
    home.settle()
    assert stored_models(home) == {"simhash": count} and "vectors" not in failed_checks(home)


def test_starting_the_core_loads_nothing_heavy():
    script = "import sys, sayonce.memory.delivery.responder\n"
    script += "print({'numpy', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


class Lopsided:
    """A model whose vectors all point much the same way, as those of E5 do."""

    name = "lopsided"

    def __init__(self, width, offset):
        self.chance = np.random.default_rng(1)
        self.topics = self.chance.standard_normal((40, width))
        self.shared = offset * unit(self.chance.standard_normal(width))

    def embed(self, texts):
        return unit(self.shared + unit(self.chance.standard_normal((len(texts), 40)) @ self.topics)).astype(
            "f4"
        )


@pytest.mark.parametrize(("width", "offset", "step"), [(384, 0, 1), (384, 0, 10), (384, 3, 1), (300, 0, 2)])
def test_a_shortlist_by_signs_holds_the_nearest_texts(width, offset, step):
    model = Calibrated(Lopsided(width, offset))
    rows, allowed = quantised(model.embed([""] * 21_000)), np.arange(7_000) % step == 0
    table, exact = SignTable(model.origin), ExactVectors(rows.tobytes(), [3] * 7_000, width)
    table.add([(key, rows[3 * key : 3 * key + 3].tobytes()) for key in range(7_000)])
    held = []
    for query in model.embed([""] * 20):
        cosines = (unit(rows.astype("f4")) @ query).reshape(-1, 3).max(axis=1)
        assert exact.cosines(query) == pytest.approx(cosines, abs=1e-5)
        shortlist = table.shortlist(query - model.origin, allowed, 100)
        assert len(set(shortlist)) == 200 and allowed[shortlist].all()
        held += np.isin(np.argsort(-np.where(allowed, cosines, -1))[:10], shortlist).tolist()
    assert np.mean(held) >= 0.98


def test_forgetting_leaves_no_word_entity_or_vector_behind(core):
    shelf = Shelf(core)
    shelf.fill(f"Parcel {number} left the depot" for number in range(250))
    secret = shelf.add("Replaced ZanzibarLedger with QuokkaLedger")
    shelf.embed("simhash")
    assert shelf.search("zanzibar ledger", 1)[0].id == secret.id
    model = core.index.embedding.model
    assert core.index.cache.table(model).size == 251

    forget(core, [secret])
    assert shelf.texts("zanzibar ledger") == [] and core.store.vectors.count("simhash", 256) == 250
    assert core.index.cache.table(model).size == 250
    on_disk = b"".join(path.read_bytes().lower() for path in core.home.rglob("*") if path.is_file())
    assert b"anzibar" not in on_disk and b"uokka" not in on_disk
