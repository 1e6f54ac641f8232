"""The daemon's life: take the lock, answer hooks at once, load the heavy parts, and end cleanly."""

import contextlib
import logging
import logging.handlers
import os
import secrets
import shutil
import signal
import sys
import threading
from pathlib import Path

from sayonce import health
from sayonce.daemon import heap, lock
from sayonce.daemon.context import open_context
from sayonce.daemon.hooks import Hooks
from sayonce.daemon.listener import Listener
from sayonce.daemon.own_files import OwnFile
from sayonce.daemon.service import Service
from sayonce.edge import VERSION, launchers, paths, web
from sayonce.edge.files import write_atomically
from sayonce.edge.redact import redact
from sayonce.errors import SayonceError
from sayonce.store import backups

logger = logging.getLogger(__name__)
_HEAD_START = 0.15  # Seconds in which the hook that started us has the interpreter to itself.
_WATCH_SECONDS = 0.5
LOG_BYTES = 1 << 20


def run(home: Path, *, wait_for_lock: bool = False, echo: bool = False) -> int:
    """Returns the exit code, which is 0 also if another daemon has this home."""
    os.umask(0o077)
    try:
        paths.private_folder(str(home))
        with lock.held(home, timeout=60 if wait_for_lock else 0) as ours:
            if ours:
                _start_log(home, echo=echo)
                _serve(home)
    except Exception as error:
        logger.exception("The daemon failed")
        health.record_outage(home, error)
        return 1
    return 0


def _serve(home: Path) -> None:
    _prepare_process()
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with contextlib.ExitStack() as parts:
        ctx = parts.enter_context(contextlib.closing(open_context(home, has_jobs=True)))
        token = _token(home)
        health.clear_outage(home)
        hooks = Hooks(ctx)
        service = Service(ctx, hooks, stopping)
        parts.callback(service.close)
        listener = Listener(home, token, ctx.scheduler, service.answer, hooks.answered_too_late)
        parts.callback(listener.close)
        lock_file = OwnFile(home / paths.LOCK)
        needed = [lock_file, OwnFile(home / paths.DATABASE), OwnFile(home / paths.TOKEN)]
        parts.callback(stopping.set)
        logger.info("sayonce %s started, pid %d", VERSION, os.getpid())
        with contextlib.suppress(OSError):  # On a full disk, the old ones still serve.
            (home / paths.STARTING).unlink(missing_ok=True)
            launchers.write(str(home))
        shutil.rmtree(home / paths.CACHE / "hnsw", ignore_errors=True)  # 0.1.0 kept vectors there.
        service.wanted.wait(_HEAD_START)
        service.start(token)
        heap.end_loading()
        while not stopping.wait(_WATCH_SECONDS):
            if not (all(file.is_in_place() for file in needed) and service.is_reachable()):
                logger.warning("A file of this daemon was deleted or replaced, so it makes way for a new one")
                stopping.set()
            elif not listener.address.is_in_place():
                listener.listen_again()
        if lock_file.is_in_place():
            backups.rescue(ctx.store.db)
        logger.info("Stopping")


def _prepare_process() -> None:
    # A hook's thread waits this long for the interpreter after each call into SQLite.
    sys.setswitchinterval(0.0005)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    heap.configure()
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _token(home: Path) -> str:
    with contextlib.suppress(FileNotFoundError):
        if token := paths.token(str(home)):
            return token
    token = secrets.token_urlsafe(32)
    try:
        write_atomically(home / paths.TOKEN, f"{token}\n".encode())
    except OSError as error:
        raise SayonceError(f"{home} cannot be written ({error.strerror}). Free some disk space.") from error
    return token


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record)[:20_000])


def _start_log(home: Path, *, echo: bool) -> None:
    """Log to three files of a megabyte, redacted like everything else."""
    paths.private_folder(str(home), paths.LOGS)
    handlers: list[logging.Handler] = [
        logging.handlers.RotatingFileHandler(
            web.log_of(str(home)), maxBytes=LOG_BYTES, backupCount=2, encoding="utf-8", delay=True
        )
    ]
    if echo:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.raiseExceptions = False  # A full disk is reported elsewhere.
    # Libraries log their requests at INFO, and a request holds the user's words.
    logging.basicConfig(handlers=handlers, level=logging.WARNING, force=True)
    logging.getLogger("sayonce").setLevel(logging.INFO)
    logging.captureWarnings(True)
