"""Follow Claude Code's memory files as they are added, edited and deleted, so that other agents learn too.

A note is one memory, and an edit replaces it. Notes older than sayonce are left to `import`, which asks.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sayonce.agents import claude_code, claude_memory
from sayonce.edge.redact import redact
from sayonce.errors import SayonceError
from sayonce.importers import claude_files
from sayonce.importers.entries import LeftOut
from sayonce.memory import ingest
from sayonce.memory.context import LocalContext
from sayonce.memory.ingest.forgotten import text_without_forgotten
from sayonce.memory.ingest.gate import is_captured
from sayonce.model import Memory, Project
from sayonce.sources.polling import Poller
from sayonce.sources.transcripts import places
from sayonce.strings import digest, text_digest

_CURSORS = "claude_memory:"


@dataclass(frozen=True, slots=True)
class _Cursor:
    """A file as it was last read. It holds digests, and none of its words."""

    folder: str
    stamp: str = ""
    ref: str = ""
    lines: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # Lines that were forgotten, or written in a pause.


class ClaudeMemoryWatcher(Poller[_Cursor]):
    def __init__(self, ctx: LocalContext, unchosen: Callable[[], list[str]] = list) -> None:
        super().__init__(ctx, "transcripts", shortest_rest=4.0)
        self._unchosen = unchosen
        self._cursors = {Path(path): _Cursor(**row) for path, row in ctx.store.state.under(_CURSORS).items()}

    def _changed(self) -> dict[Path, _Cursor]:
        if claude_code.AGENT.name in self._unchosen():
            return {}
        folders = list(claude_files.moved_folders(self._ctx))
        for settings in places.folders_of(self._ctx, claude_code.AGENT.name):
            folders += Path(settings).glob("projects/*/memory")
        cursors = {file: _Cursor(str(one)) for one in folders for file in claude_memory.notes_in(one)}
        changed = {}
        for path, cursor in (cursors | self._cursors).items():
            stamp = ""  # Of a deleted file.
            with suppress(OSError):
                status = path.stat()
                stamp = f"{status.st_mtime_ns}:{status.st_size}"
            if stamp != cursor.stamp:
                changed[path] = replace(cursor, stamp=stamp)
        return changed

    def _handle(self, path: Path, cursor: _Cursor) -> None:
        ctx, folder = self._ctx, Path(cursor.folder)
        name, note = path.relative_to(folder).as_posix(), None
        with suppress(LeftOut, SayonceError):  # What can no longer be read counts as deleted.
            note = claude_files.read_note(folder, path)
        is_new = bool(cursor.ref) or bool(note and note.time >= ctx.installed_at)
        # Before the transaction, since it may run git.
        project = claude_files.project_of(ctx, folder) if is_new else None
        with ctx.store.write():
            if cursor.ref and ctx.store.tombstones.matching("", None, digest(cursor.ref)):
                cursor = replace(cursor, withheld=sorted({*cursor.withheld, *cursor.lines}))
            lines = [] if note is None else list(map(_line_digest, note.full_text.splitlines()))
            if note and is_new and not self._was_capturing(project, note.time):
                cursor = replace(cursor, withheld=sorted({*cursor.withheld, *(set(lines) - {*cursor.lines})}))
            note = note and _without(note, cursor.withheld)
            ref = claude_files.ref_of(name, note) if note else ""
            if ref != cursor.ref.rstrip("+"):
                cursor = replace(cursor, ref=self._store(name, note, project) if is_new else ref)
            cursor = replace(cursor, lines=lines)
            if cursor.stamp and not claude_files.is_of_deleted_project(ctx, folder):
                ctx.store.state.set(f"{_CURSORS}{path}", asdict(cursor))
            else:
                ctx.store.state.delete(f"{_CURSORS}{path}")
        self._cursors.pop(path, None)
        self._cursors |= {path: cursor} if cursor.stamp else {}

    def _was_capturing(self, project: Project | None, time: float) -> bool:
        """Return whether capture was on then: in every project, for a folder that they all share."""
        ctx = self._ctx
        if project is None and ctx.store.projects.was_paused(None, time, ctx.now()):
            return False
        projects = [project] if project else ctx.store.projects.all()
        return self._switch.was_on(time) and all(is_captured(ctx, one, time) for one in projects)

    def _store(self, name: str, note: Memory | None, project: Project | None) -> str:
        """Make the store say what the file now says. Returns the note's ref."""
        ctx = self._ctx
        if note is None or ctx.store.tombstones.matching("", text_digest(note.text), None):
            for version in claude_files.versions(ctx, name, project):
                ingest.retire(ctx, version, claude_files.DELETED)
            return ""
        draft = claude_files.draft_of(ctx, name, note, project)
        text = text_without_forgotten(ctx.store, note.text, draft.memory.project_id)
        memory = replace(draft.memory, text=text)
        if not (project and project.excluded):
            with suppress(SayonceError):  # All of it is private, or it is too long for a memory.
                ingest.remember(ctx, memory, replacing=draft.replacing)
        return memory.ref or ""


def _line_digest(line: str) -> str:
    return text_digest(redact(line))[:8]  # Redacted, since the digest of a short secret could be reversed.


def _without(note: Memory, withheld: list[str]) -> Memory | None:
    def kept(text: str) -> str:
        return "\n".join(line for line in text.split("\n") if _line_digest(line) not in withheld).strip()

    return replace(note, text=text, title=kept(note.title)) if (text := kept(note.text)) else None
