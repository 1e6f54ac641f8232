"""An Obsidian vault: a note for each memory, session and entity, with links that all resolve.

A hub is the note of a session or an entity. The store remembers which memory links to which hub,
since a forgotten memory can no longer say; the names of the notes are read from the vault itself.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sayonce.config import SinkSettings
from sayonce.errors import SayonceError
from sayonce.memory.context import LocalContext
from sayonce.memory.queries import graph
from sayonce.model import Memory, Status, iso
from sayonce.sinks import files
from sayonce.sinks.feed import Sink, quotes_a_session
from sayonce.store.memories import Change
from sayonce.strings import digest, one_line

MEMORIES, CONVERSATIONS, ENTITIES = FOLDERS = ("Memories", "Conversations", "Entities")
FILE_NAME = re.compile(r".+ \([0-9a-f]{12}\)\.md")
_PROJECTS = "projects:2"
_MAX_ENTITIES = 12
_TITLE_BYTES = 120
_UNFIT_FOR_A_NAME = re.compile(r"""[\\/:*?"<>|#^\[\]%`$]""")
# What Obsidian would take for a link, an embed, HTML, a comment or a template.
_MARKUP = re.compile(r"(?<=\[)\[|(?<=\])\(|(?<=\]):|<(?=[A-Za-z/!%])|(?<=%)%")
_ENTITY_FOR = {"[": "&#91;", "(": "&#40;", ":": "&#58;", "<": "&lt;", "%": "&#37;"}


@dataclass(frozen=True, slots=True)
class Note:
    """A name ends with the key, so no two are alike, whatever their titles or the user's own notes."""

    folder: str
    name: str

    @property
    def key(self) -> str:
        return self.name[-13:-1]

    @property
    def link(self) -> str:
        return f"[[{self.name}|{self.name[:-15]}]]"


def _key_of(*identity: object) -> str:
    return digest(*identity)[:12]


def _note_of(memory: Memory) -> Note:
    return _named(MEMORIES, memory.title, _key_of(memory.uid))


def _hubs_of(memory: Memory, entities: Sequence[str]) -> list[Note]:
    """Return the notes that this memory links to: its session, and the entities that it names."""
    hubs = [_named(ENTITIES, name, _key_of(ENTITIES, name.casefold())) for name in entities[:_MAX_ENTITIES]]
    if memory.session:
        title = f"{iso(memory.time)[:10]} {memory.agent or 'conversation'}"
        hubs.append(_named(CONVERSATIONS, title, _key_of(CONVERSATIONS, memory.session)))
    return list({hub.key: hub for hub in hubs}.values())


def _memory_text(memory: Memory, hubs: Sequence[Note], replaced: Sequence[Note]) -> str:
    front = {
        "id": memory.id,
        "title": memory.title.replace("[[", "[ ["),
        "kind": memory.kind.value,
        "status": memory.status.value,
        "origin": memory.origin.value,
        "project": memory.project and memory.project.replace("[[", "[ ["),
        "agent": memory.agent and memory.agent.replace("[[", "[ ["),
        "date": datetime.fromtimestamp(int(memory.time), UTC).date(),
        "tags": list(filter(None, map(_tag, memory.tags))),
    } | ({"paths": [glob.replace("[[", "[ [") for glob in memory.paths]} if memory.paths else {})
    groups = {
        "Conversation": [hub for hub in hubs if hub.folder == CONVERSATIONS],
        "Entities": [hub for hub in hubs if hub.folder == ENTITIES],
        "Replaces": replaced,
    }
    links = [
        f"- {label}: {', '.join(note.link for note in notes)}" for label, notes in groups.items() if notes
    ]
    # Links come first, where a code fence left open in the text cannot swallow them.
    return files.with_front_matter(front, "\n".join([*links, "", _inert(memory.text)]).lstrip("\n"))


def _hub_text(hub: Note) -> str:
    kind = "entity" if hub.folder == ENTITIES else "conversation"
    return files.with_front_matter({"kind": kind}, "Its memories are this note's backlinks.")


def _named(folder: str, title: str, key: str) -> Note:
    visible = "".join(
        letter if letter.isprintable() else " " for letter in unicodedata.normalize("NFC", title)
    )
    fit = one_line(_UNFIT_FOR_A_NAME.sub(" ", visible), 80).encode()[:_TITLE_BYTES].decode(errors="ignore")
    return Note(folder, f"{fit.strip('. ') or 'Untitled'} ({key})")


def _inert(text: str) -> str:
    return _MARKUP.sub(lambda match: _ENTITY_FOR[match[0]], text)


class Vault(Sink):
    name = "obsidian_vault"

    def __init__(self, ctx: LocalContext, destination: str) -> None:
        super().__init__(ctx, destination)
        self._root = Path(destination, "sayonce")
        self._state = ctx.store.state
        self._prefix = f"sinks:vault:{_key_of(destination)}:"
        self._notes: dict[str, Note] = {}  # What is on disk, by key.
        self._projects: dict[str, str] = {}
        self._listed_at: list[int] | None = None

    @staticmethod
    def wanted(settings: SinkSettings) -> str:
        return os.path.expanduser(settings.obsidian_vault.strip())

    def needs_everything(self) -> bool:
        if not self._root.is_absolute():
            raise SayonceError("sinks.obsidian_vault must be an absolute path, or start with ~.")
        if not self._root.parent.parent.is_dir():  # Perhaps a drive that is not mounted.
            raise SayonceError(f"{self.destination} cannot be reached. Check sinks.obsidian_vault.")
        is_gone = not all((self._root / folder).is_dir() for folder in FOLDERS)
        # A project's name is in its notes, and a new name changes no memory.
        self._projects = {p.id: _key_of(p.name, p.excluded) for p in self.ctx.store.projects.all()}
        known = self._state.get(self._prefix + _PROJECTS)
        if known is None:  # It is new, or may hold the prompts that earlier versions wrote.
            return True
        return is_gone or any(self._projects.get(project, was) != was for project, was in known.items())

    def apply(self, changes: Sequence[Change]) -> None:
        for folder in FOLDERS:
            os.makedirs(self._root / folder, exist_ok=True)
        if self._state.get(self._prefix + _PROJECTS) != self._projects:
            self._state.set(self._prefix + _PROJECTS, self._projects)
        if not changes:
            return
        memories = {change.uid: change.memory for change in changes}
        for later in self.ctx.store.memories.replacing_any(list(memories)):
            memories.setdefault(later.uid, later)  # It links to one whose name may change.
        excluded = {project.id for project in self.ctx.store.projects.all() if project.excluded}
        shown = {
            _key_of(uid): memory
            for uid, memory in memories.items()
            if memory
            and memory.status in (Status.ACTIVE, Status.SUPERSEDED)
            and memory.project_id not in excluded
            and not quotes_a_session(memory)  # A vault is often synced to a cloud.
        }
        self._list()
        self._write(list(map(_key_of, memories)), shown)
        self._listed_at = self._stamps()

    def _write(self, keys: Sequence[str], shown: dict[str, Memory]) -> None:
        hubs = {key: _hubs_of(memory, graph.names_in(self.ctx, memory)) for key, memory in shown.items()}
        earlier = {key: self._state.get(f"{self._prefix}of:{key}", []) for key in keys}
        touched = {key: {*earlier[key], *(hub.key for hub in hubs.get(key, ()))} for key in keys}
        with self.ctx.store.write():
            for key in keys:
                # Until the files are written, the earlier hubs are remembered as well.
                self._remember(key, touched[key])
                for hub_key in earlier[key]:
                    self._state.delete(f"{self._prefix}in:{hub_key}:{key}")
                for hub in hubs.get(key, ()):
                    self._state.set(f"{self._prefix}in:{hub.key}:{key}", True)
                    self._notes.setdefault(hub.key, hub)
        for key in keys:
            self._rename(key, _note_of(shown[key]) if key in shown else None)
        for key, memory in shown.items():
            replaced = self._present(map(_key_of, memory.replaces))
            own_hubs = self._present(hub.key for hub in hubs[key])
            self._save(self._notes[key], _memory_text(memory, own_hubs, replaced))
        for hub in self._present(set().union(*touched.values())):
            if self._state.under(f"{self._prefix}in:{hub.key}:"):
                self._save(hub, _hub_text(hub))
            else:
                self._rename(hub.key, None)
        with self.ctx.store.write():
            for key in keys:
                self._remember(key, {hub.key for hub in hubs.get(key, ())})

    def _remember(self, key: str, hub_keys: set[str]) -> None:
        if hub_keys:
            self._state.set(f"{self._prefix}of:{key}", sorted(hub_keys))
        else:
            self._state.delete(f"{self._prefix}of:{key}")

    def _rename(self, key: str, note: Note | None) -> None:
        if (old := self._notes.pop(key, None)) and old != note:
            self._path(old).unlink(missing_ok=True)
        if note:
            self._notes[key] = note

    def _save(self, note: Note, text: str) -> None:
        self.ctx.scheduler.yield_to_foreground()
        files.write(self._path(note), text)

    def _present(self, keys: Iterable[str]) -> list[Note]:
        return [self._notes[key] for key in keys if key in self._notes]

    def _path(self, note: Note) -> Path:
        return self._root / note.folder / f"{note.name}.md"

    def _list(self) -> None:
        """List the notes again if somebody else has changed a folder, or the last batch failed."""
        if self._listed_at != self._stamps():
            names = ((folder, name) for folder in FOLDERS for name in os.listdir(self._root / folder))
            found = (Note(folder, name[:-3]) for folder, name in names if FILE_NAME.fullmatch(name))
            self._notes = {note.key: note for note in found}
        self._listed_at = None

    def _stamps(self) -> list[int]:
        return [(self._root / folder).stat().st_mtime_ns for folder in FOLDERS]


def _tag(name: str) -> str:
    """Return a tag that Obsidian accepts: with no spaces or marks, and not of digits only."""
    tag = re.sub(r"[^\w/-]+", "-", name).strip("-")
    return f"_{tag}" if tag.isdigit() else tag
