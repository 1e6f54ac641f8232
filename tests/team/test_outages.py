"""Three homes and two servers, through the installed commands, with things breaking on the way."""

import socket
from contextlib import ExitStack

import pytest
from harness import Home, eventually

PNPM = "Use pnpm, never npm."


def rules(home, folder):
    return {
        memory["text"] for memory in home.api("GET", "/memories", cwd=str(folder), kind="rule")["results"]
    }


@pytest.mark.long
def test_three_homes_converge_through_a_killed_server_a_restarted_database_and_an_absence(
    postgres, operator, scratch_home
):
    from team.cluster import Postgres, Server, postgres_folder

    with ExitStack() as stack:
        database = stack.enter_context(Postgres(postgres_folder()))
        url = database.new_database()
        first, second = [stack.push(Server(url, operator.env)) for _ in range(2)]  # They migrate at once.
        first.ready(), second.ready()
        homes = {name: stack.enter_context(Home(scratch_home / name)) for name in ("ann", "ben", "cat")}
        ann, ben, cat = homes.values()
        folders = {ann: ann.repository()}
        for home, name in ((ben, "checkout"), (cat, "store")):
            home.git(home.path, "clone", "-q", folders[ann], name)
            folders[home] = home.path / name

        def save(home, text):
            return home.api("POST", "/memories", {"text": text, "kind": "rule"}, cwd=str(folders[home]))

        ann.say(f"From now on: {PNPM}", folders[ann])
        [said] = [memory["text"] for memory in ann.standing(folders[ann])]
        doomed = save(ann, "Deploy through the quillfeather gateway.")
        for (name, home), server in zip(homes.items(), (first, second, second), strict=True):
            token = operator.json("team", "token", name, "--project", "shop", "--database", url)["token"]
            shown = home.run("team", "join", server.url, "--token", token, "--yes", cwd=folders[home]).stdout
            assert ("quillfeather" in shown) == (home is ann) and "pnpm" not in shown
            if home is ann:
                [caught] = [memory for memory in ann.standing(folders[ann]) if memory["text"] == said]
                assert said in ann.run("share", caught["id"]).stdout
                ann.run("team", "sync")
            home.say(f"I joined with {token}", folders[home])
            assert home.on_disk(token) == ["team.json"]
        assert token not in cat.run("export").stdout + cat.run("config").stdout + cat.run("team").stdout
        assert "from teammate ann" in cat.briefing(folders[cat])
        cat.stop()

        first.kill()
        save(ann, "Prices are integer cents.")
        ann.api("POST", "/forget", {"ids": [doomed["id"]]})
        assert "Nothing is lost" in ann.run("team", "sync", check=False).stderr
        assert "not fully working" not in ann.briefing(folders[ann])
        database.stop()
        save(ben, "Migrations are never edited.")
        assert second.request("GET", "/healthz").status_code == 503
        database.start()
        first.start().ready()

        wanted = {said, "Prices are integer cents.", "Migrations are never edited."}
        ann.run("team", "sync")
        eventually(
            lambda: len(second.request("GET", "/api/v1/memories", token).json().get("results", ())) == 3, 150
        )
        eventually(
            lambda: rules(cat, folders[cat]) >= wanted - {said}, 150
        )  # Nobody asked ben or cat to sync.
        save(cat, "Logs are JSON lines.")
        for home in (cat, ann, ben, cat):
            home.run("team", "sync")
        for home in homes.values():
            assert {memory["text"] for memory in home.standing(folders[home])} == wanted | {
                "Logs are JSON lines."
            }
            assert not home.on_disk("quillfeather")

        operator.run("team", "revoke", "cat", "--database", url)
        assert "revoked" in cat.run("team", "sync", check=False).stderr
        assert "team leave" in cat.briefing(folders[cat])
        cat.run("team", "leave", cwd=folders[cat])
        assert not cat.on_disk(token) and not cat.settle()["troubles"]


def test_hooks_are_answered_while_the_server_hangs(home, server, issue):
    folder = home.repository()
    home.run("team", "join", server.url, "--token", issue("ann"), "--yes", cwd=folder)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        links = home.store / "team.json"
        links.write_text(links.read_text().replace(server.url, f"http://127.0.0.1:{silent.getsockname()[1]}"))
        home.api("POST", "/memories", {"text": PNPM, "kind": "rule"}, cwd=str(folder))
        silent.settimeout(60)
        with silent.accept()[0]:
            assert PNPM in home.hook("SessionStart", folder, source="startup")


def test_joining_sends_nothing_until_the_user_agrees(home, server, issue):
    folder, token = home.repository(), issue("ann")
    home.run("save", PNPM, "-T", "rule", cwd=folder)
    join = ("team", "join", server.url, "--token", token)
    assert PNPM in home.run(*join, cwd=folder, stdin="n\n").stdout
    assert (
        "Only the user" in home.run(*join, "--yes", cwd=folder, env={"CLAUDECODE": "1"}, check=False).stderr
    )
    assert home.json("team", "status") == {"projects": []}
    assert server.request("GET", "/api/v1/memories", token).json() == {"results": []}
    assert "joined no team" in home.run("share", 1, check=False).stderr

    home.run(*join, "--yes", "--private", cwd=folder)
    assert "Only the user" in home.run("share", 1, env={"CLAUDECODE": "1"}, check=False).stderr
    assert "shared with your team" in home.run("save", "Logs are JSON lines.", cwd=folder).stdout
    assert "It is private" in home.run("save", "Call me Ann.", "--private", cwd=folder).stdout
    home.run("team", "sync")
    [sent] = server.request("GET", "/api/v1/memories", token).json()["results"]
    assert sent["text"] == home.results("share", cwd=folder)[0]["text"] == "Logs are JSON lines."

    home.run("uninstall", "--yes")
    home.run("start", "-d")
    home.run("save", "Prices are integer cents.", cwd=folder)
    home.settle()
    assert home.json("team", "sync")["sent"] == 1, "it synced unasked after the uninstall"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://memory.example.com", "--allow-http"),
        ("memory.example.com", "address"),
        ("http://[", "address"),
    ],
)
def test_a_bad_address_is_refused_with_its_cure(shared_home, url, cause):
    assert cause in shared_home.run("team", "join", url, "--token", "t", "--yes", check=False).stderr


def test_an_unusable_database_is_explained_without_its_password(postgres, operator):
    for url in ("hunter2", postgres.url("missing").replace("sayonce@", "sayonce:hunter2@")):
        failure = operator.run("team", "serve", "--database", url, check=False).stderr
        assert "--database" in failure and "hunter2" not in failure
