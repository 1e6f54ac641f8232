"""Take whole rows from a file that an agent may be writing at this moment."""

import errno
import hashlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from sayonce.edge.files import decode
from sayonce.edge.surrogates import parse_json
from sayonce.model import Json

LONGEST_ROW = 32 << 20  # Bytes. A longer row is skipped and counted, and never held whole.
_CHUNK = 1 << 20
_MARK_BYTES = 1_024
COMPRESSED, ZSTD_MAGIC = ".zst", b"\x28\xb5\x2f\xfd"
_PACKED_CHUNK = 1 << 10  # Small, since it may unpack to thousands of times as much.


class _Unpacked(io.RawIOBase):
    """The content of a Zstandard file. It seeks forwards only, and holds no file open between reads."""

    def __init__(self, path: Path) -> None:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        self._path, self._taken, self._position = path, 0, 0
        self._new_frame = zstd.ZstdDecompressor
        self._damage = zstd.ZstdError
        self._frame = self._new_frame()
        self._ready = io.BytesIO()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)) and self._unpack_more():
            pass
        self._position += count
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = {io.SEEK_SET: offset, io.SEEK_CUR: self._position + offset}.get(whence, 1 << 62)
        while self._position < target and self.read(min(_CHUNK, target - self._position)):
            pass
        return self._position

    def _unpack_more(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(self._taken)
            packed = file.read(_PACKED_CHUNK)
        if not packed:
            if self._frame.eof:
                return False
            raise OSError(errno.EIO, "its compressed data is cut short")
        if self._frame.eof:
            self._frame = self._new_frame()
        try:
            self._ready = io.BytesIO(self._frame.decompress(packed))
        except self._damage as error:
            raise OSError(errno.EIO, "its compressed data is damaged") from error
        self._taken += len(packed) - len(self._frame.unused_data)
        return True


def unpacked(path: Path) -> BinaryIO | None:
    """Return the content of a compressed transcript, or None if it is not compressed."""
    with path.open("rb") as file:
        return io.BufferedReader(_Unpacked(path)) if file.read(4) == ZSTD_MAGIC else None


def rows_from(file: BinaryIO, offset: int) -> Iterator[tuple[Json | None, int]]:
    """Yield each whole row, or None if it is unreadable, with the offset just past it."""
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
