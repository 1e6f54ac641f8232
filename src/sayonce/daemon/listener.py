"""The daemon's end of the private line."""

import contextlib
import hmac
import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from sayonce.daemon.own_files import OwnFile, unix_server
from sayonce.edge import ipc, paths
from sayonce.edge.files import write_atomically
from sayonce.scheduling import Scheduler

logger = logging.getLogger(__name__)
Message = tuple[ipc.Fields, bytes]
_MAX_CONNECTIONS = 64  # Further ones wait in the backlog, and a hook that waits too long spools.
_PATIENCE = 5.0
_PARTING = 0.004  # Seconds for a hook to exit, before what was put off competes with it for a core.


class Listener:
    def __init__(
        self,
        home: Path,
        token: str,
        scheduler: Scheduler,
        answer: Callable[[ipc.Fields, bytes], Message],
        answered_too_late: Callable[[ipc.Fields, bytes], None],
    ) -> None:
        """`answered_too_late` is given each request whose sender had stopped waiting for the answer."""
        self._home, self._token, self._scheduler = home, token, scheduler
        self._answer, self._answered_too_late = answer, answered_too_late
        self._places = threading.Semaphore(_MAX_CONNECTIONS)
        self._listen()

    def listen_again(self) -> None:
        """Replace a socket whose file was deleted."""
        self._shut()
        self._listen()

    def close(self) -> None:
        """Take no more requests, and give those under way a moment to finish."""
        self.address.remove()
        self._shut()
        deadline = time.monotonic() + 2.0
        for _ in range(_MAX_CONNECTIONS):
            self._places.acquire(timeout=max(0.0, deadline - time.monotonic()))

    def _listen(self) -> None:
        for name in (paths.SOCKET, paths.LINE_PORT):  # We hold the lock, so these are no other daemon's.
            with contextlib.suppress(OSError):
                (self._home / name).unlink()
        self._port = 0
        self._socket = unix_server(self._home / paths.SOCKET) or self._loopback_socket()
        self.address = OwnFile(self._home / (paths.LINE_PORT if self._port else paths.SOCKET))
        threading.Thread(target=self._accept, args=[self._socket], name="line", daemon=True).start()

    def _shut(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _loopback_socket(self) -> socket.socket:
        server = socket.create_server(("127.0.0.1", 0), backlog=256)
        self._port = server.getsockname()[1]
        write_atomically(self._home / paths.LINE_PORT, b"%d" % self._port)
        return server

    def _accept(self, server: socket.socket) -> None:
        while server.fileno() >= 0:
            try:
                connection, _ = server.accept()
            except OSError:
                time.sleep(0.05)  # Closed, or out of descriptors for now.
                continue
            self._places.acquire()
            threading.Thread(target=self._serve, args=[connection], name="request", daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with self._scheduler.answering(), connection:
                deadline = time.monotonic() + _PATIENCE
                if not self._port or self._knows_token(connection, deadline):
                    request = ipc.receive(connection, deadline)
                    answer = self._answer(*request)
                    try:
                        ipc.send(connection, *answer, time.monotonic() + _PATIENCE)
                    except OSError:
                        self._answered_too_late(*request)
                    time.sleep(_PARTING)
        except OSError:
            pass  # The hook gave up waiting, and has spooled its event.
        except Exception:
            logger.exception("A request on the line failed")
        finally:
            self._places.release()

    def _knows_token(self, connection: socket.socket, deadline: float) -> bool:
        theirs, ours = ipc.read(connection, ipc.NONCE_BYTES, deadline), os.urandom(ipc.NONCE_BYTES)
        connection.sendall(ipc.proof(self._token, b"daemon", theirs, self._port) + ours)
        expected = ipc.proof(self._token, b"client", ours, self._port)
        return hmac.compare_digest(ipc.read(connection, ipc.PROOF_BYTES, deadline), expected)
