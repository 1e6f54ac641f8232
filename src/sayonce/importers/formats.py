"""Recognise a file by its content, and bring it in."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path

from sayonce.agents.transcripts import recognise
from sayonce.edge.files import decode
from sayonce.errors import NotAllowedError, SayonceError
from sayonce.importers import claude_files, claude_mem, mnemonic, mnemos, plain
from sayonce.importers.entries import Draft, Drafts, Entry, Item, Report, counted, load
from sayonce.importers.export import FORMAT
from sayonce.importers.fields import Fields, Tables, converted, of_document
from sayonce.importers.loader import DraftLoader, count
from sayonce.importers.restore import Restorer, check_version
from sayonce.memory.context import LocalContext
from sayonce.memory.maintenance import packs
from sayonce.model import Json, Project
from sayonce.rows import Row, opened, read_rows
from sayonce.sources.transcripts.lines import ZSTD_MAGIC
from sayonce.sources.transcripts.reading import read_transcript
from sayonce.store import foreign
from sayonce.strings import one_line

_ROWS_TO_RECOGNISE = 20
_OWN_STORE = "is a store of sayonce. Run `sayonce export` where it is in use, and import what that writes."


def import_path(
    ctx: LocalContext, path: Path, current: Callable[[], Project], *, by_agent: bool = False
) -> Iterator[Report]:
    """Yields the report as it grows, and at least once. `current` is the project of rows that name none."""
    run = _Import(ctx, path, current, by_agent, Report())
    for _ in run.steps():
        yield run.report
    run.report.progress = 1.0
    yield run.report


@dataclass(frozen=True, slots=True)
class _Import:
    ctx: LocalContext
    path: Path
    current: Callable[[], Project]
    by_agent: bool
    report: Report

    def steps(self) -> Iterator[None]:
        if self.path.is_dir():
            yield from self._claude_files()
            return
        if self.path.exists() and not self.path.is_file():
            raise SayonceError(f"{self.path} is not a file. Pipe it to `sayonce import -`.")
        if self.path.exists() and self.path.samefile(self.ctx.store.db.path):
            raise SayonceError(f"{self.path} {_OWN_STORE}")  # Closing it would drop SQLite's locks.
        with opened(self.path) as file:
            start = file.peek(100)[:100]
            if start.startswith(foreign.SQLITE_MAGIC):
                yield from self._database(start)
            elif start.startswith(ZSTD_MAGIC):
                self._transcript()
            elif self.path.suffix.lower() == ".md" or decode(start, "replace").startswith("---"):
                yield from self._claude_files()
            else:
                yield from self._json(file)

    def _database(self, header: bytes) -> Iterator[None]:
        with foreign.opened(self.path, header) as database:
            data = Tables(database.sizes, database.rows)
            if "sdk_sessions" in data.sizes:
                yield from self._tables(claude_mem.NAME, claude_mem.ClaudeMemReader(data), data)
            elif "obs_type" in database.columns("observations"):
                yield from self._tables(mnemos.NAME, mnemos.MnemosReader(data, self.ctx.now()), data)
            elif "memory_type" in database.columns("memories"):
                yield from self._tables(mnemonic.NAME, mnemonic.MnemonicReader(data), data)
            elif "tombstones" in data.sizes:
                raise SayonceError(f"{self.path} {_OWN_STORE}")
            else:
                raise SayonceError(
                    f"{self.path} is no database of claude-mem, mnemonic or mnemos. "
                    'Write its rows as JSON Lines of {"text": "..."}, and import those.'
                )

    def _json(self, file: BufferedReader) -> Iterator[None]:
        size = max(self.path.stat().st_size, 1)

        def progress() -> float:
            return 1.0 if file.closed else file.tell() / size

        unread = read_rows(file)
        start = list(islice(unread, _ROWS_TO_RECOGNISE))
        rows = chain(start, unread)
        objects = [row.content for row in start if isinstance(row.content, dict)]
        first = objects[0] if objects else {}
        has = Fields(first).__contains__
        if not start:
            raise SayonceError(f"{self.path} holds no rows. If it is an export, make it again.")
        if not objects and len(start) in (1, _ROWS_TO_RECOGNISE):
            raise SayonceError(
                f"{self.path} is in no format that can be imported. Line {start[0].line}: {start[0].content} "
                "`sayonce import --help` lists the formats."
            )
        if first.get("format") == FORMAT:
            yield from self._own_export(first, rows, progress)
        elif recognise(objects):
            self._transcript()
        elif has("memory_type") and has("content"):
            entries = (
                Entry(f"line {row.line}", partial(_mnemonic_row, row, self.report.unread)) for row in rows
            )
            yield from self._drafts(mnemonic.NAME, entries, progress)
        elif has("text") or not any(map(has, ("observations", "skills"))):
            yield from self._drafts(None, plain.read(rows, self.report), progress)
        else:
            for row in rows:
                yield from self._document(row)

    def _document(self, row: Row) -> Iterator[None]:
        if isinstance(row.content, SayonceError):
            self.report.fail(f"line {row.line}", row.content)
            return
        document = row.content
        if "observations" not in document:
            self._pack(document)
            return
        data = of_document(document)
        if "skills" in document and _fits(data, mnemos.WORDS):
            yield from self._tables(mnemos.NAME, mnemos.MnemosReader(data, self.ctx.now()), data)
        else:
            data = of_document({claude_mem.EXPORTED_AS.get(k, k): v for k, v in document.items()})
            if not _fits(data, claude_mem.WORDS):
                raise SayonceError(
                    f"{self.path} has `observations`, but not with the fields of claude-mem or mnemos. "
                    'Write its rows as JSON Lines of {"text": "..."}, and import those.'
                )
            yield from self._tables(claude_mem.NAME, claude_mem.ClaudeMemReader(data), data)
        for name in sorted(data.sizes.keys() - data.opened):
            self.report.unread[one_line(name, 30)] += data.sizes[name]

    def _tables(self, peer: str, drafts: Drafts, data: Tables) -> Iterator[None]:
        yield from self._drafts(peer, drafts, data.progress)
        self.report.unread.update(data.unread)

    def _own_export(self, header: Json, rows: Iterator[Row], progress: Callable[[], float]) -> Iterator[None]:
        self._only_for_the_user("An export")
        check_version(header)
        self.report.format = "a sayonce export"
        restorer = Restorer(self.ctx, self.report)
        yield from self._load((Entry(f"line {r.line}", r.value) for r in rows), restorer.keep, progress)
        restorer.note_changes()
        if not restorer.is_complete:
            self.report.fail("the end", "The file is cut short. Export it again: an import adds the rest.")

    def _transcript(self) -> None:
        self._only_for_the_user("A transcript")
        read = read_transcript(self.ctx, self.path, self.current)
        self.report.format = f"a transcript of {read.agent}"
        self.report.added.update({"events": read.added})
        self.report.known += read.unchanged
        self.report.left_out.update(read.left_out)

    def _pack(self, pack: Json) -> None:
        self.report.format = "a skill pack"
        try:
            skills = packs.read_pack(pack)
        except SayonceError as error:
            raise SayonceError(f"{self.path}: {error}") from error
        source = Fields(Fields(pack).mapping("source")).key("name") or "a skill pack"
        for stored in packs.take_in(self.ctx, skills, self.current().id, source):
            with counted(self.report, stored.memory.title):
                count(self.report, stored)

    def _claude_files(self) -> Iterator[None]:
        if not (files := claude_files.files_in(self.path)):
            raise SayonceError(f"{self.path} holds no memory files of Claude Code. Name the file to import.")
        yield from self._drafts(
            claude_files.NAME, claude_files.read(self.ctx, files, self.current), lambda: 0.0
        )

    def _drafts(self, peer: str | None, drafts: Drafts, progress: Callable[[], float]) -> Iterator[None]:
        self.report.format = peer or "rows of JSON"
        loader = DraftLoader(self.ctx, self.report, self.current, peer)
        return self._load(drafts, loader.keep, progress)

    def _load(
        self, entries: Iterable[Entry[Item]], keep: Callable[[Item], None], progress: Callable[[], float]
    ) -> Iterator[None]:
        for _ in load(self.ctx, entries, keep, self.report):
            self.report.progress = progress()
            yield

    def _only_for_the_user(self, what: str) -> None:
        if self.by_agent:
            raise NotAllowedError(
                f"{what} speaks in the user's name, so an agent cannot import it. "
                "Run this in your own terminal."
            )


def _mnemonic_row(row: Row, unread: Counter[str]) -> Draft | None:
    return converted(mnemonic.memory_of, Fields(row.value()), unread)


def _fits(data: Tables, words: Mapping[str, tuple[str, ...]]) -> bool:
    """Return whether each table keeps its words in the fields that the format has for them."""
    filled = [table for table in words if data.sizes.get(table)]
    if not filled:
        return not any(data.sizes.values())
    return all(any(name in row for row in data.each(table) for name in words[table]) for table in filled)
