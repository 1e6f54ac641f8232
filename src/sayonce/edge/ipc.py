"""The private line to the daemon: one request and one reply for each connection.

It is an owner-only Unix socket. Where there can be none, it is a loopback port on which each side
proves that it knows the token before anything else is sent, since any program could hold that port.
A message is a line with two lengths, then `key=value` fields between NUL bytes, then a body.
"""

import _socket
import sys
import time

from sayonce.edge import VERSION, paths, system

MAX_BODY = 64 << 20
NONCE_BYTES = 16
PROOF_BYTES = 32
_MAX_FIELDS = 1 << 16
_CONNECT_SECONDS = 0.1

Fields = dict[str, str]


def ask(home: str, verb: str, timeout: float, body: bytes = b"", **fields: str) -> tuple[Fields, bytes]:
    """Raises TimeoutError if the daemon is slow, and another OSError if it is absent or dies."""
    deadline = time.monotonic() + timeout
    connection = _connect(home, deadline)
    try:
        sender = {"verb": verb, "version": VERSION, "python": sys.executable, "code": paths.CODE}
        send(connection, sender | fields, body, deadline)
        return receive(connection, deadline)
    finally:
        connection.close()


def send(connection: _socket.socket, fields: Fields, body: bytes, deadline: float) -> None:
    head = "\0".join(f"{key}={value}" for key, value in fields.items()).encode("utf-8", "surrogatepass")
    _allow_until(connection, deadline)
    connection.sendall(b"%10d %10d\n" % (len(head), len(body)) + head + body)


def receive(connection: _socket.socket, deadline: float) -> tuple[Fields, bytes]:
    try:
        head_size, body_size = map(int, read(connection, 22, deadline).split())
        if not (0 <= head_size <= _MAX_FIELDS and 0 <= body_size <= MAX_BODY):
            raise ValueError
        head = read(connection, head_size, deadline).decode("utf-8", "surrogatepass")
    except ValueError:
        raise ConnectionError("not a message of sayonce") from None
    fields = {key: value for key, _, value in (field.partition("=") for field in head.split("\0") if field)}
    return fields, read(connection, body_size, deadline)


def read(connection: _socket.socket, size: int, deadline: float) -> bytes:
    parts = []
    while size:
        _allow_until(connection, deadline)
        if not (part := connection.recv(min(size, 1 << 20))):
            raise ConnectionError("closed in the middle of a message")
        parts.append(part)
        size -= len(part)
    return b"".join(parts)


def proof(token: str, side: bytes, nonce: bytes, port: int) -> bytes:
    """The port is part of it, so that whoever holds an old port cannot pass on the real daemon's proof."""
    import hmac

    return hmac.digest(token.encode(), b"%b %d %b" % (side, port, nonce), "sha256")


def _connect(home: str, deadline: float) -> _socket.socket:
    port = 0
    if not system.exists(address := home + system.SEP + paths.SOCKET):
        with open(home + system.SEP + paths.LINE_PORT, "rb") as file:
            port = int(digits) if (digits := file.read(5)).isdigit() else 0
        if not 0 < port < 65_536:
            raise ConnectionError("no port is noted")
    connection = _socket.socket(_socket.AF_INET if port else _socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        if port:
            _connect_to_port(connection, port)
            _exchange_proofs(connection, paths.token(home), port, deadline)
        else:
            _allow_until(connection, deadline)
            connection.connect(address)
    except BaseException:
        connection.close()
        raise
    return connection


def _connect_to_port(connection: _socket.socket, port: int) -> None:
    """The system accepts at once even for a busy daemon, but Windows takes seconds to refuse."""
    connection.settimeout(_CONNECT_SECONDS)
    try:
        connection.connect(("127.0.0.1", port))
    except TimeoutError:
        raise ConnectionError("nothing listens on the daemon's port") from None


def _exchange_proofs(connection: _socket.socket, token: str, port: int, deadline: float) -> None:
    import hmac

    connection.sendall(nonce := system.urandom(NONCE_BYTES))
    if not hmac.compare_digest(read(connection, PROOF_BYTES, deadline), proof(token, b"daemon", nonce, port)):
        raise ConnectionError("another program holds the daemon's port")
    connection.sendall(proof(token, b"client", read(connection, NONCE_BYTES, deadline), port))


def _allow_until(connection: _socket.socket, deadline: float) -> None:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    connection.settimeout(left)
