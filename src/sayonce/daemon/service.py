"""The running daemon: what it answers on its line, and what it tells the API about itself."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import threading
from typing import TYPE_CHECKING

from sayonce import health
from sayonce.daemon.hooks import Hooks
from sayonce.daemon.listener import Message
from sayonce.daemon.server import IMPORTING, Server
from sayonce.edge import VERSION, ipc, spawn, spool, version_order, web
from sayonce.edge.surrogates import parse_json
from sayonce.errors import SayonceError, UnavailableError
from sayonce.memory.capture import failures
from sayonce.memory.context import LocalContext
from sayonce.memory.queries.instructions import each_rule_once
from sayonce.model import Filter, Json, Project

if TYPE_CHECKING:
    from sayonce.daemon.workers import Workers

logger = logging.getLogger(__name__)
_HANDOVER = "handover"
_HANDOVER_RETRY = 3_600.0  # Seconds. A newer version that cannot start must not cause a restart loop.


class Service:
    def __init__(self, ctx: LocalContext, hooks: Hooks, stopping: threading.Event) -> None:
        self.ctx = ctx
        self.stopping = stopping
        self.wanted = threading.Event()  # A command or a bridge is waiting for the start.
        self._hooks = hooks
        self._ready = threading.Event()
        self._handing_over = threading.Lock()
        self._server: Server | None = None
        self._workers: Workers | None = None
        self._started_at = ctx.now()

    def start(self, token: str) -> None:
        """Load the heavy parts. Hooks are being answered meanwhile."""
        from sayonce.daemon.jobs import all_jobs
        from sayonce.daemon.workers import Workers
        from sayonce.memory.capture.curator import Curator

        try:
            with contextlib.suppress(UnavailableError):  # The next start tries again.
                self.ctx.index.close_gaps()
                failures.retry(self.ctx)
            self.curator = Curator(self.ctx)
            self._workers = Workers(self.ctx, self.stopping, all_jobs(self.ctx, self._hooks, self.curator))
            self._server = Server(self, self.ctx.home, token)
        finally:
            self._ready.set()

    def is_reachable(self) -> bool:
        return self._server is None or self._server.is_reachable()

    def close(self) -> None:
        self.ctx.scheduler.stop()
        for part in (self._server, self._workers):
            if part:
                part.close()

    def answer(self, fields: ipc.Fields, body: bytes) -> Message:
        try:
            match fields.get("verb"):
                case "hook":
                    message = self._hooks.answer(fields, body)
                    self._yield_to_newer(fields)
                    return message
                case "hello":
                    self._yield_to_newer(fields)
                    reply = json.dumps(self._hello()).encode()
                case "tool":
                    with IMPORTING:
                        from sayonce.api.mcp.server import call_from_bridge

                    reply = json.dumps(call_from_bridge(self.ctx, parse_json(body.decode()))).encode()
                case "stop":
                    self.stopping.set()
                    reply = b"%d" % os.getpid()
                case _:
                    raise SayonceError("This daemon does not know that request. Run `sayonce stop`.")
        except Exception as error:
            if not isinstance(error, SayonceError):
                logger.exception("Could not serve %s", fields.get("verb"))
            return {"error": health.explain(self.ctx.home, error)}, b""
        return {}, reply

    def status(self) -> Json:
        ctx = self.ctx
        backlog = self._workers.pending() if self._workers else {}
        return {
            "running": True,
            "pid": os.getpid(),
            "url": self._server.url if self._server else None,
            "version": VERSION,
            "home": str(ctx.home),
            "uptime": round(ctx.now() - self._started_at),
            "embedder": ctx.index.embedder_name,
            "events": ctx.store.events.count(),
            "memories": ctx.store.memories.count(each_rule_once(ctx, Filter())),
            "pending": sum(backlog.values()),
            "backlog": backlog,
            "paused": ctx.store.projects.paused_since(None) is not None,
            "troubles": [*ctx.problems(), *self._gap()],
            **(self._workers.status() if self._workers else {}),
        }

    def preview(self, project: Project, text: str, *, is_command: bool) -> Json:
        from sayonce.daemon.preview import preview

        return preview(self.ctx, project, text, is_command=is_command)

    def settle(self, seconds: float) -> bool:
        return self._workers is not None and self._workers.settle(seconds)

    def _gap(self) -> list[str]:
        warning = spool.gap(str(self.ctx.home))
        return [warning] if warning and not self.ctx.config.is_suspended else []

    def _hello(self) -> Json:
        self.wanted.set()
        self._ready.wait()
        leaving = self._handing_over.locked() and self.stopping.is_set()
        if self._server is None or (self.stopping.is_set() and not leaving):
            raise SayonceError("The daemon is stopping.")
        addresses = {
            "url": self._server.url,
            "socket": self._server.socket_path,
            "isolated": web.is_isolated(),
        }
        return {"pid": os.getpid(), "version": VERSION, "leaving": leaving} | addresses

    def _yield_to_newer(self, sender: ipc.Fields) -> None:
        version, state = sender.get("version", ""), self.ctx.store.state
        if version_order(version) <= version_order(VERSION):
            return
        tried, when = state.get(_HANDOVER, ["", 0.0])
        if tried == version and self.ctx.now() - when < _HANDOVER_RETRY:
            return
        if self._handing_over.acquire(blocking=False):
            logger.info("Handing over to sayonce %s", version)
            state.set(_HANDOVER, [version, self.ctx.now()])
            spawn.start(str(self.ctx.home), sender["python"], sender["code"], wait_for_lock=True)
            self.stopping.set()
