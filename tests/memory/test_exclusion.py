"""Nothing at or below an excluded place comes in, and nothing of an excluded project goes out."""

import json
import random
import time
import uuid
from pathlib import Path

import httpx2
import pytest
from interfaces.bridge import server
from sources.rig import LONG_AGO, Repo, Sources, append, row

from sayonce.agents import transcripts
from sayonce.api.mcp.request import ToolRequest
from sayonce.api.mcp.why import memory_why
from sayonce.api.routes.writing import Chosen, plan_forgetting
from sayonce.daemon.hooks import Hooks
from sayonce.edge import spool, web
from sayonce.errors import SayonceError
from sayonce.importers.export import export_lines
from sayonce.importers.formats import import_path
from sayonce.memory.editing import projects
from sayonce.memory.editing.exclusion import set_excluded
from sayonce.memory.editing.save import save
from sayonce.model import Caller, Filter, Kind, Memory, iso
from sayonce.sources import backfill
from sayonce.sources.transcripts import places

SECRET = "larkspur"


@pytest.fixture
def clock():
    return time.time


@pytest.fixture
def sources(core):
    sources = Sources(core)
    yield sources
    sources.close()


def repository(name):
    repo = Repo(Path.home() / name)
    repo.commit("Start", {"README.md": name}, at=LONG_AGO)
    return repo


def exclude(core, folder, *, excluded=True):
    return core.projects.set_excluded(projects.locate(core, str(folder), "/", create=True), excluded=excluded)


def on_disk(core, word):
    files = (path for path in core.home.rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes().lower()]


def fields():
    return {"id": uuid.uuid4().hex, "agent": "claude-code", "time": str(time.time()), "cwd": "/"}


def hook(core, event, cwd, session="s", *, spooled=False, **payload):
    payload |= {"hook_event_name": event, "session_id": session, "cwd": str(cwd)}
    if spooled:
        return spool.put(str(core.home), fields(), payload)
    return Hooks(core).answer(fields(), json.dumps(payload).encode())[1].decode()


def imported(core, text):
    (file := Path.home() / f"{uuid.uuid4().hex}.jsonl").write_text(text)
    return [*import_path(core, file, lambda: core.projects.ensure("imports"))][-1]


def test_nothing_of_an_excluded_place_comes_in_by_any_way(core, sources):
    chance, home = random.Random(17), Path.home()
    shop, acme, library = map(repository, ("code/shop", "clients/acme", "code/library"))
    nested = repository("clients/acme/vendor/nested")
    acme.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    for known in (shop.root, acme.root, acme.root / "lib", library.root):
        hook(core, "UserPromptSubmit", known, known.name, prompt="Let us begin")
    for folder in (home / "clients", shop.root / "private notes", home / "not/yet"):
        exclude(core, folder)
    acme.git("clone", "-q", ".", str(home / "copy"))
    for repo, name in ((acme, "tree"), (nested, "nested-tree"), (acme, "removed")):
        repo.git("worktree", "add", "-q", str(home / name))
    acme.git("worktree", "remove", str(home / "removed"))
    shop.write({"private notes/plan.md": ""})
    (home / "link").symlink_to(acme.root)
    inside = [
        acme.root,
        acme.root / "lib",
        nested.root,
        shop.root / "private notes",
        repository("not/yet/x").root,
    ]
    inside += [repository("copy/inner").root, *(home / n for n in ("copy", "tree", "nested-tree", "link"))]
    hook(core, "SessionStart", home / "copy")  # The spool knows the clones that the daemon has seen.

    def reach(path, word, **how):
        name, given, output = chance.choice(
            [
                ("Read", {"file_path": f"{path}/{word}.py"}, ""),
                ("Write", {"file_path": f"{path}/a.py", "content": word}, ""),
                ("Bash", {"command": f"cd '{path.parent}' && cat '{path.name}/a.py'"}, word),
                ("Bash", {"command": "grep -r . ~"}, f"{path}/a.py:1:{word}"),
            ]
        )
        call = {"tool_name": name, "tool_input": given, "tool_response": {"stdout": output}}
        hook(core, "PostToolUse", shop.root, word[-8:], tool_use_id=uuid.uuid4().hex, **call, **how)

    def reach_and_quote(path, word):
        session, use = word[-8:], {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Bash"}
        use["input"] = {"command": f"echo {word} | tee '{path}/a.py'"}
        append(session, row(shop.root, [use], session=session, role="assistant"))
        sources.settle("transcripts")
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": word}
        append(session, row(shop.root, [result], session=session))
        sources.settle("transcripts")
        hook(core, "Stop", shop.root, session, last_assistant_message=f"It says {word}.")

    def rows(path, word):
        imported(core, json.dumps({"text": word, "project": "shop", "files": [f"{path}/a.py"]}))

    ways = [
        lambda path, word: hook(core, "UserPromptSubmit", path, word[-8:], prompt=word),
        lambda path, word: hook(core, "UserPromptSubmit", path, word[-8:], prompt=word, spooled=True),
        lambda path, word: append(word[-8:], row(path, word, session=word[-8:])),
        lambda path, word: imported(core, row(path, word, session=word[-8:]).decode()),
        reach,
        lambda path, word: reach(path, word, spooled=True),
        reach_and_quote,
        rows,
    ]
    kept = []
    for way in ways:
        for path in chance.sample(inside, 6):
            way(path, f"{SECRET}{chance.getrandbits(64):016x}")
        kept.append(f"walrus-{len(kept)}-{chance.getrandbits(64):016x}")
        way(chance.choice([shop.root, library.root]), kept[-1])
    append("removed", row(home / "removed", SECRET, session="removed"))
    acme.commit(SECRET)
    shop.commit(SECRET, {"private notes/plan.md": "more"})
    assert on_disk(core, SECRET) == []
    Hooks(core).replay(30)
    sources.settle()
    assert on_disk(core, SECRET) == []
    assert [word for word in kept if not on_disk(core, word)] == []


def test_what_was_said_below_a_place_while_it_was_excluded_is_not_read_after_the_undo(core, sources):
    acme = repository("clients/acme")
    exclude(core, acme.root.parent)
    during = row(acme.root, SECRET, at=time.time() + 0.002)
    time.sleep(0.01)
    with pytest.raises(Exception, match=r"--undo .*clients"):
        exclude(core, acme.root, excluded=False)
    exclude(core, acme.root.parent, excluded=False)
    append("late", during + row(acme.root, "Afterwards", at=time.time() + 0.002))
    sources.settle("transcripts")
    assert sources.prompts() == ["Afterwards"]


def test_an_exclusion_from_before_places_were_known_covers_what_lies_in_it_but_not_all_of_home(core):
    outer, inner, other = (repository(name).root for name in ("a", "a/b", "c"))
    for folder in (inner, outer, Path.home()):
        project = core.projects.at(str(folder))
        if folder != inner:
            core.store.db.run("UPDATE projects SET excluded = 1 WHERE id = ?", [project.id])
            core.store.projects.pause(project.id, core.now())
    core.projects.exclusions.refresh()
    excluded = [core.projects.at(str(folder)).excluded for folder in (inner, Path.home(), other)]
    assert excluded == [True, True, False]
    assert core.store.projects.named("b").excluded


def test_a_pause_holds_when_the_clock_is_set_back(core, sources):
    shop = repository("shop")
    core.store.projects.pause(None, core.now() + 7_200)
    hook(core, "UserPromptSubmit", shop.root, prompt=SECRET)
    during = row(shop.root, SECRET, at=time.time() - 1)
    core.store.projects.resume(None, core.now())
    append("late", during)
    sources.settle("transcripts")
    assert on_disk(core, SECRET) == []


def test_a_remote_embedder_is_sent_nothing_of_an_excluded_project(core, monkeypatch):
    (core.home / "config.toml").write_text('[embedder]\nprovider = "simhash"\n')
    for name in ("shop", SECRET):
        save(core, Caller(), core.projects.ensure(name), Memory(text=f"A note on {name}."))
    core.projects.set_excluded(core.projects.named(SECRET), excluded=True)
    embedding, sent = core.index.embedding, []
    embedding.open()
    packed = embedding.model.packed
    monkeypatch.setattr(embedding.model, "in_process", False)
    monkeypatch.setattr(embedding.model, "packed", lambda texts: sent.extend(texts) or packed(texts))
    while embedding.step():
        pass
    assert ("shop" in str(sent), SECRET in str(sent), embedding.pending()) == (True, False, 0)


def test_no_tool_and_no_route_gives_an_agent_anything_of_an_excluded_project(shared_home):
    home, chance = shared_home, random.Random(2)
    shop, acme, library = map(home.repository, ("open", "acme", "library"))
    home.git(acme, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    home.say(f"From now on, always deploy {SECRET} with Redis.", acme, "closed")
    home.say(f"Remember: in every project, use Redis. The client is {SECRET}.", acme, "closed")
    home.say("From now on, always deploy the walrus with Redis.", shop, "open")
    for folder in (acme / "lib", library):
        home.hook("SessionStart", folder, folder.name)
    ids = [memory["id"] for memory in home.everything()]
    home.api("POST", "/internal/project/exclude", {"name": "", "cwd": str(acme)})
    schema = home.request("GET", "/openapi.json").json()["paths"]
    routes = [path for path, methods in schema.items() if "get" in methods]
    routes += [f"/api/v1/internal/{name}" for name in ("rules", "sessions", "session", "search", "project")]
    places = [
        {},
        {},
        {"project": "acme"},
        {"cwd": str(acme)},
        {"cwd": str(acme / "lib")},
        {"cwd": str(library)},
    ]
    told = [home.briefing(library)]
    headers = {"Authorization": f"Bearer {home.token}", web.AGENT_HEADER: "codex"}
    http = httpx2.Client(base_url=home.url, headers=headers, trust_env=False, verify=False, timeout=60)
    for route in routes:
        for place in places:
            number, session = chance.choice(ids), chance.choice(["closed", "clo", "last"])
            query = {"q": "deploy Redis", "entity": "Redis", "limit": 50, "last": 0, "session": session}
            query |= place | {"path": str(acme / "README.md")} if "why" in route else place
            if "replay" not in route and "conversation" not in route:
                del query["session"]
            query |= {"id": number} if chance.random() < 0.3 else {}
            path = route.format(memory_id=number)
            told.append(http.get(path, params=query).text)
    http.close()
    for folder, client in ((acme, "codex"), (shop, "codex"), (home.path, "claude-ai")):
        with server(home, folder, client=client) as session:
            for tool in session.ask("tools/list")["result"]["tools"]:
                for number in ids if {"id", "ids"} & tool["inputSchema"]["properties"].keys() else [0, 0]:
                    given = {"query": "deploy Redis", "entity": "Redis", "id": f"#{number}", "ids": [number]}
                    given |= {"raw": True, "action": "keep", "project": chance.choice(["", "", "acme"])}
                    wanted = {k: v for k, v in given.items() if k in tool["inputSchema"]["properties"]}
                    told.append(json.dumps(session.ask("tools/call", name=tool["name"], arguments=wanted)))
    assert [text[:300] for text in told if SECRET in text] == []
    assert sum("walrus" in text for text in told) > 10
    assert all(
        SECRET in home.request("GET", f"/api/v1/{path}").text for path in ("export", "memories?project=acme")
    )


def test_the_transcript_of_a_disabled_session_is_not_read(shared_home):
    home, shop = shared_home, shared_home.repository("disabled")
    home.settle()
    home.hook_output("UserPromptSubmit", shop, "off", env={"SAYONCE_DISABLED": "1"}, prompt="quokka")
    for session, word in (("off", "quokka"), ("on", "wombat")):
        append(session, row(shop, word, session=session), home=home.path)
    home.settle()
    assert (bool(home.on_disk("quokka")), bool(home.on_disk("wombat"))) == (False, True)


def test_install_names_the_projects_lets_one_be_left_out_and_reads_no_unchosen_agent(home):
    shop, client = home.repository(), home.repository("client")
    append("a", row(shop, "Mend the walrus", session="a", at=LONG_AGO), home=home.path, at=LONG_AGO)
    append("b", row(client, SECRET, session="b", at=LONG_AGO), home=home.path, at=LONG_AGO)
    (codex := home.path / ".codex/sessions").mkdir(parents=True)
    shown = home.run("install", "claude-code", stdin="y\ny\n1\n").stdout
    assert "1  client  1 transcript" in shown and "2  shop" in shown
    rows = [
        ("session_meta", {"id": "c", "cwd": str(shop)}),
        ("event_msg", {"type": "user_message", "message": "quokka"}),
    ]
    lines = (
        json.dumps({"timestamp": iso(time.time()), "type": kind, "payload": data}) for kind, data in rows
    )
    (codex / "rollout-c.jsonl").write_text("\n".join(lines) + "\n")
    home.settle()
    assert [bool(home.on_disk(word)) for word in ("walrus", SECRET, "quokka")] == [True, False, False]


def test_a_backfill_can_read_one_project_that_is_not_known_yet(core):
    for name in ("shop", "blog"):
        append(name, row(repository(name).root, f"On the {name}", session=name, at=LONG_AGO), at=LONG_AGO)
    places.note_folders(core, transcripts.folders())
    backfill.request(core, backfill.Choice(folder=backfill.folder_named(core, "blog")))
    job = backfill.Backfill(core)
    while job.step():
        core.store.events.mark([event.id for event in core.store.events.each()], distilled=True)
    assert [event.text for event in core.store.events.each()] == ["On the blog"]
    assert {memory.project for memory in core.store.memories.find(Filter(kinds=(Kind.COMMIT,)))} == {"blog"}


def test_a_deleted_project_leaves_no_byte_and_no_rescan_brings_it_back(home):
    home.configure(sinks={"obsidian_vault": str(vault := home.path / "vault"), "context_file": "AGENTS.md"})
    shop, client = home.repository(), home.repository(SECRET)
    rule = f"From now on, always bill {SECRET} in euros."
    append("old", row(client, rule, session="old", at=LONG_AGO), home=home.path, at=LONG_AGO)
    home.say(rule, client, "client")
    home.say(f"Mend {SECRET}", home.repository(f"{SECRET}/vendor"), "nested")
    home.say("From now on, always feed the walrus.", shop)
    home.api("POST", "/internal/backfill", {})
    home.settle()
    (export := home.path / "export.jsonl").write_text(home.run("export").stdout)
    backups = home.store / "backups"
    backups.mkdir(exist_ok=True)
    home.rows(f"VACUUM INTO '{backups}/old.db'")
    assert (client / "AGENTS.md").exists()

    assert f"projects delete {SECRET}" in home.run("projects", "exclude", SECRET).stdout
    preview = home.run("projects", "delete", SECRET, check=False).stderr
    assert "with vendor" in preview and "--confirm" in preview and home.on_disk(SECRET)
    home.run("projects", "delete", SECRET, "--confirm")
    assert home.on_disk(SECRET) == []

    home.run("import", export)
    home.api("POST", "/internal/backfill", {}, cwd=str(client))
    home.settle()
    notes = "".join(path.name + path.read_text() for path in vault.rglob("*.md"))
    everything = home.request("GET", "/api/v1/export").text
    assert (home.on_disk(SECRET), SECRET in notes + everything, (client / "AGENTS.md").exists()) == (
        [],
        False,
        False,
    )
    assert "walrus" in notes and "walrus" in everything


def test_a_deletion_outlasts_its_exclusion_and_an_export(core, sources):
    client = repository("client")
    before = row(client.root, SECRET)
    hook(core, "UserPromptSubmit", client.root, prompt=SECRET)
    hook(core, "UserPromptSubmit", nested := repository("client/nested").root, "n", prompt=SECRET)
    old_export = "".join(export_lines(core))
    projects.delete(core, core.projects.named("client"), lambda: None)
    assert not imported(core, "".join(export_lines(core))).failed
    exclude(core, client.root, excluded=False)
    append("late", before + row(client.root, "Afresh", at=time.time() + 0.002))
    append("nested", row(nested, "Afresh", session="n", at=time.time() + 0.002))
    imported(core, old_export)
    sources.settle()
    assert (sources.prompts(), on_disk(core, SECRET)) == (["Afresh"] * 2, [])
    assert {project["name"] for project in projects.listing(core)} == {"client", "nested"}


@pytest.mark.parametrize("path", ["secret", "secret/gone.py"])
def test_memory_why_tells_nothing_of_an_excluded_folder(core, path):
    shop = repository("shop")
    shop.commit(SECRET, {"secret/gone.py": "a", "secret/kept.py": "b"})
    (shop.root / "secret/gone.py").unlink()
    project = core.projects.at(str(shop.root))
    exclude(core, shop.root / "secret")
    with pytest.raises(SayonceError, match="excluded"):
        memory_why(ToolRequest(core, Caller(agent="codex"), project), path)


@pytest.mark.parametrize("is_paused", [True, False])
def test_the_log_of_reminders_keeps_no_call_that_is_not_captured(core, is_paused):
    shop = repository("shop")
    save(core, Caller(), core.projects.at(str(shop.root)), Memory(text="Use pnpm, not npm."), Kind.RULE)
    if is_paused:
        core.store.projects.pause(None, core.now())
    else:
        exclude(core, Path.home() / "clients")
    call = {"command": f"npm install {Path.home()}/clients/{SECRET}"}
    assert "Use pnpm" in hook(core, "PreToolUse", shop.root, tool_name="Bash", tool_input=call)
    assert [one.trigger for one in core.store.deliveries.in_session("s")] == [""]


def test_a_plan_to_forget_shows_an_agent_nothing_of_an_excluded_project(core):
    acme, rule = repository("acme"), "Always write the changelog by hand."
    note = Memory(text=f"{rule} The {SECRET} board reads it. So do their lawyers.")
    save(core, Caller(), core.projects.at(str(acme.root)), note, Kind.FIX)
    chosen = Chosen(ids=[save(core, Caller(), None, Memory(text=rule), Kind.RULE).memory.id])
    exclude(core, acme.root)
    shown = [json.dumps(plan_forgetting(core, one, chosen)) for one in (Caller(), Caller(agent="codex"))]
    assert [SECRET in plan for plan in shown] == [True, False]


@pytest.mark.parametrize("excluded_first", [True, False])
def test_a_deletion_takes_what_the_project_around_it_had_stored_of_its_files(core, excluded_first):
    shop, inner = repository("shop"), repository("shop/client")
    for file, word in (("client/plan.md", SECRET), ("cart.py", "walrus")):
        given = {"file_path": str(shop.root / file), "content": word}
        hook(core, "PostToolUse", shop.root, tool_name="Write", tool_input=given)
        save(core, Caller(), core.projects.at(str(shop.root)), Memory(text=f"On {word}.", files=(file,)))
    project = core.projects.at(str(inner.root))
    if excluded_first:
        project = set_excluded(core, project, excluded=True)
    assert [projects.holdings(core, project)[name] for name in ("events", "memories")] == [1, 1]
    projects.delete(core, project, lambda: None)
    assert (on_disk(core, SECRET), core.store.events.count(), core.store.memories.count(Filter())) == (
        [],
        1,
        1,
    )
