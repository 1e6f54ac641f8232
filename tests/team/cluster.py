"""A real PostgreSQL in a temporary folder, and real server processes on it. The benchmark uses them too."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psycopg

SAYONCE = str(Path(sys.executable).with_name("sayonce"))


def postgres_folder():
    """The prefix whose bin/ holds PostgreSQL with pgvector, or None."""
    folder = Path(
        os.environ.get("SAYONCE_TEST_POSTGRES") or Path(__file__).parents[2] / ".tools" / "postgres"
    )
    return folder.resolve() if (folder / "bin" / "initdb").exists() else None


class Postgres:
    """It listens only on a socket in its own folder. As root it runs as `nobody`, as PostgreSQL insists."""

    def __init__(self, prefix, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="so-pg-", dir="/tmp"))  # TMPDIR may be closed to `nobody`.
        self._settings = ["listen_addresses=", f"unix_socket_directories={self.folder}", *settings]
        self._user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self._bin = prefix / "bin"
        self._run(
            "initdb", "-D", "data", "-U", "sayonce", "-A", "trust", "-E", "UTF8", "--no-sync", "--locale=C"
        )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        options = " ".join(f"-c {setting}" for setting in self._settings)
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """As a power cut would."""
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def url(self, name):
        return f"postgresql://sayonce@/{name}?host={self.folder}"

    def new_database(self):
        name = f"team_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def dump(self, url):
        """Return a database as plain SQL, without the commands that only psql knows."""
        lines = self._run("pg_dump", "--inserts", "--no-owner", url).splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith(("\\", "--"))).encode()

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@contextmanager
def pgbouncer(program, postgres):
    """Yield a function from a URL of that PostgreSQL to one through a pooler in transaction mode."""
    folder = postgres.folder
    settings = {
        "unix_socket_dir": folder,
        "listen_port": 6432,  # It only names the socket.
        "auth_type": "trust",
        "auth_file": folder / "users.txt",
        "pool_mode": "transaction",
        "default_pool_size": 4,
        "server_reset_query_always": 1,  # As if every transaction met a new session.
    }
    lines = ["[databases]", f"* = host={folder}", "[pgbouncer]", *(f"{k} = {v}" for k, v in settings.items())]
    for name, text in {"pooler.ini": "\n".join(lines), "users.txt": '"sayonce" ""\n"guest" ""\n'}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644)
    with subprocess.Popen([program, "-q", "pooler.ini"], cwd=folder, **postgres._user) as process:
        try:
            while not (folder / ".s.PGSQL.6432").exists():
                assert process.poll() is None, "PgBouncer did not start"
                time.sleep(0.02)
            yield lambda url: f"{url}&port=6432"
        finally:
            process.kill()


class Server:
    """`sayonce team serve`. Several can be made before any is waited for."""

    def __init__(self, database, env, *options):
        self._command = [SAYONCE, "team", "serve", "--database", database, *options]
        self._env = env
        self.url = ""
        self.start()

    def __enter__(self):
        return self.ready()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """On the same port as before."""
        port = self.url.rpartition(":")[2] or "0"
        self.process = subprocess.Popen(
            [*self._command, "--port", port], env=self._env, stdout=subprocess.PIPE, text=True
        )
        return self

    def ready(self):
        with self.process.stdout as announcement:
            self.url = announcement.readline().removeprefix("Serving on ").strip()
        assert self.url, "the server did not start"
        self.wait_until_indexed()
        return self

    def wait_until_indexed(self, seconds=120):
        deadline = time.monotonic() + seconds
        while self.request("GET", "/healthz").json().get("indexing", True):
            assert time.monotonic() < deadline, "the server did not catch up"
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, method, path, token=None, **options):
        headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        if "json" in options:
            options["content"] = json.dumps(options.pop("json"))
        return httpx2.request(
            method, self.url + path, headers=headers, trust_env=False, verify=False, timeout=120, **options
        )

    def tool(self, token, name, **arguments):
        """The text of an MCP tool's answer, and whether it is an error."""
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        result = self.request("POST", "/mcp", token, json=call).json()["result"]
        return result["content"][0]["text"], result["isError"]
