"""An HNSW graph over a table's rows, for scopes too large to scan.

Its file is only a cache. The name holds a checksum, since usearch would crash on a damaged one, and a
file that fails it or disagrees with the table is built again.
"""

from __future__ import annotations

import contextlib
import threading
import zlib
from pathlib import Path

import numpy as np

from sayonce.embed.arrays import Keys
from sayonce.embed.base import Vectors, quantised
from sayonce.embed.onnx import import_runtime
from sayonce.embed.table import VectorTable

# On Linux, importing onnxruntime 1.32 after usearch 2.26 crashes the process. The other order is safe.
with contextlib.suppress(ImportError):
    import_runtime()

from usearch.index import Index

_LINKS = 48  # With the usual 16, near copies of a text link only to each other, and some are never found.
_BUILD_BREADTH = 128
_SEARCH_BREADTH = 640
_STEP = 16  # Rows added between two chances for a search.
_SPOT_CHECKS = 64


class Hnsw:
    """It knows a row by its label, which unlike its place in the table is the same after a restart."""

    def __init__(self, table: VectorTable, folder: Path) -> None:
        self._table, self._folder = table, folder
        self._lock = threading.Lock()
        self._index = self._restored() or self._empty()
        self._saved = len(self._index)
        self.covered = 0  # Every row before this one is in the graph.
        if self._saved:
            self.covered = int(np.argmin(np.append(self._index.contains(table.labels(0, table.size)), False)))

    @property
    def unsaved(self) -> float:
        return 1 - self._saved / max(1, len(self._index))

    def extend(self) -> bool:
        """Add a few rows. False once it has them all."""
        start, end = self.covered, min(self._table.size, self.covered + _STEP)
        if start < end:
            labels = self._table.labels(start, end)
            with self._lock:
                new = ~np.asarray(self._index.contains(labels), bool)
                self._index.add(labels[new], self._table.rows[start:end][new], threads=1)
            self.covered = end
        return end < self._table.size

    def rows_near(self, query: Vectors, count: int) -> Keys:
        """Approximately, together with every row that it does not have yet."""
        rest = np.arange(self.covered, self._table.size)
        with self._lock:
            labels = self._index.search(quantised(query), count, threads=1).keys
        return np.union1d(self._table.labelled(np.asarray(labels, np.int64)), rest)

    def save(self) -> None:
        """Only from the thread that extends it. If the disk is full, it is built again next time."""
        self._saved = len(self._index)
        with contextlib.suppress(OSError, RuntimeError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for old in self._folder.iterdir():
                old.unlink()
            unfinished = self._folder / "unfinished"
            unfinished.touch(mode=0o600)
            self._index.save(str(unfinished))
            unfinished.rename(self._folder / f"{_checksum(unfinished)}.usearch")

    def _empty(self) -> Index:
        return Index(
            ndim=self._table.width,
            metric="cos",
            dtype="i8",
            connectivity=_LINKS,
            expansion_add=_BUILD_BREADTH,
            expansion_search=_SEARCH_BREADTH,
        )

    def _restored(self) -> Index | None:
        for path in self._folder.glob("*.usearch"):
            with contextlib.suppress(OSError, RuntimeError, ValueError):
                if path.stem == _checksum(path):
                    index = self._empty()
                    index.load(str(path))
                    if index.ndim == self._table.width and self._agrees(index):
                        return index
        return None

    def _agrees(self, index: Index) -> bool:
        """Is it of this model and this store?"""
        labels = self._table.labels(0, self._table.size)
        rows = np.flatnonzero(index.contains(labels))
        return 2 * len(rows) > len(index) and all(
            np.array_equal(np.asarray(index.get(int(labels[row]), "i8")), self._table.rows[row])
            for row in rows[:: len(rows) // _SPOT_CHECKS + 1]
        )


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"
