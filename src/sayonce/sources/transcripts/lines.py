"""Take whole rows from a file that an agent may be writing at this moment."""

import errno
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from sayonce.edge.files import decode
from sayonce.edge.surrogates import parse_json
from sayonce.model import Json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_ROW = 32 << 20  # Bytes. A longer row is skipped and counted, and never held whole.
_CHUNK = 1 << 20
_MARK_BYTES = 1_024
COMPRESSED, ZSTD_MAGIC = ".zst", b"\x28\xb5\x2f\xfd"


def unpacked(path: Path) -> BinaryIO | None:
    """Return the content of a compressed transcript, or None if it is not compressed."""
    with path.open("rb") as file:
        return cast(BinaryIO, zstd.open(path)) if file.read(4) == ZSTD_MAGIC else None


def rows_from(file: BinaryIO, offset: int) -> Iterator[tuple[Json | None, int]]:
    """Yield each whole row, or None if it is unreadable, with the offset just past it."""
    try:
        yield from _rows_from(file, offset)
    except EOFError as error:
        raise OSError(errno.EIO, "its compressed data is cut short") from error
    except zstd.ZstdError as error:
        raise OSError(errno.EIO, "its compressed data is damaged") from error


def _rows_from(file: BinaryIO, offset: int) -> Iterator[tuple[Json | None, int]]:
    file.seek(offset)
    while line := file.readline(LONGEST_ROW + 1):
        row = None
        if offset == 0 and decode(line, "replace") in ("{\n", "{\r\n"):
            line += file.read(LONGEST_ROW + 1)  # One document, spread over lines.
            if len(line) > LONGEST_ROW:
                yield None, file.seek(0, 2)
            elif (row := _parsed(line)) is not None:
                yield row, len(line)
            return
        if len(line) <= LONGEST_ROW:
            row = _parsed(line)
        else:
            while line and not line.endswith(b"\n"):
                line = file.readline(_CHUNK)
        # An object that parses is complete, even if its newline has yet to come.
        if row is None and not line.endswith(b"\n"):
            return
        start, offset = offset, file.tell()
        if row is not None or line.strip() or offset - start > LONGEST_ROW:
            yield row, offset


def mark(file: BinaryIO, offset: int) -> str:
    """Return a digest of both ends of what precedes this offset, to notice a file that was written anew."""
    length = min(offset, _MARK_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    return hashlib.blake2b(head + file.read(length), digest_size=8).hexdigest()


def _parsed(line: bytes) -> Json | None:
    try:
        row = parse_json(decode(line, "replace"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
