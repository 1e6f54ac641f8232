"""The memory files that Claude Code keeps by itself. Those that our sink wrote are never read back."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sayonce.agents import claude_memory
from sayonce.documents import read_yaml, split_front_matter
from sayonce.edge.files import decode
from sayonce.edge.trim import TEXT_LIMIT
from sayonce.errors import SayonceError
from sayonce.importers.entries import Draft, Drafts, Entry, LeftOut
from sayonce.importers.fields import Fields
from sayonce.memory.context import LocalContext
from sayonce.memory.projects.identity import IN_DOUBT
from sayonce.model import CLAUDE_MEMORY_TAG, Filter, Kind, Memory, Origin, Project, Status
from sayonce.strings import digest

NAME = "Claude Code"
DELETED = "its file no longer says it"


def files_in(path: Path) -> dict[Path, Path]:
    """Return each note with its memory folder. `path` is a note, such a folder, or a folder above one."""
    if not path.is_dir():
        return {path: next(filter(_is_project_folder, path.parents), path.parent)}
    patterns = ("memory", "*/memory", "projects/*/memory")
    folders = [path] if _is_memory_folder(path) else [one for name in patterns for one in path.glob(name)]
    return {file: folder for folder in sorted(folders) for file in sorted(claude_memory.notes_in(folder))}


def _is_project_folder(folder: Path) -> bool:
    return folder.name == "memory" and folder.parent.parent.name == "projects"


def _is_memory_folder(folder: Path) -> bool:
    is_marked = folder.name == "memory" or (folder / claude_memory.INDEX).exists()
    return is_marked or folder == claude_memory.moved_folder()


def moved_folders(ctx: LocalContext) -> dict[Path, Project | None]:
    """Return each `autoMemoryDirectory` with its project. The user's own is shared by all projects.

    A project's committed settings are not read: a cloned repository could name any folder of the user's.
    """
    settings: dict[Path | None, Project | None] = {
        Path(project.root, ".claude/settings.local.json"): project
        for project in ctx.store.projects.all()
        if project.root
    }
    settings[None] = None
    return {folder: one for file, one in settings.items() if (folder := claude_memory.moved_folder(file))}


def holds_notes(path: Path) -> bool:
    for file, folder in files_in(path).items():
        with suppress(LeftOut, SayonceError):
            if read_note(folder, file):
                return True
    return False


def read(ctx: LocalContext, files: dict[Path, Path], current: Callable[[], Project]) -> Drafts:
    def draft(folder: Path, file: Path) -> Draft | None:
        note = read_note(folder, file)
        return draft_of(ctx, file.relative_to(folder).as_posix(), note, projects[folder]) if note else None

    projects = {
        folder: project_of(ctx, folder) or (None if folder in moved_folders(ctx) else current())
        for folder in set(files.values())
    }
    return [Entry(str(file), partial(draft, folder, file)) for file, folder in files.items()]


def ref_of(name: str, note: Memory) -> str:
    return f"{name}@{digest(note.text)[:8]}"


def versions(ctx: LocalContext, name: str, project: Project | None) -> list[Memory]:
    """Return what still stands of the file of this name."""
    where = Filter(
        projects=(project.id if project else None,),
        statuses=(Status.ACTIVE, Status.CANDIDATE, Status.QUARANTINED),
        origins=(Origin.IMPORT,),
        tag=CLAUDE_MEMORY_TAG,
    )
    return [old for old in ctx.store.memories.find(where) if (old.ref or "").rpartition("@")[0] == name]


def draft_of(ctx: LocalContext, name: str, note: Memory, project: Project | None) -> Draft:
    """Return the note as the replacement of its earlier version."""
    ref, project_id = ref_of(name, note), project.id if project else None
    earlier = tuple(versions(ctx, name, project))
    # An edit may have been undone, or a deleted file put back. What the user ended stays ended.
    while (known := ctx.store.memories.by_ref(project_id, ref)) and _was_outdated(ctx, known):
        ref += "+"
    note = replace(note, ref=ref, uid=digest(CLAUDE_MEMORY_TAG, project_id, ref), project_id=project_id)
    return Draft(note, is_global=project is None, replacing=earlier)


def _was_outdated(ctx: LocalContext, version: Memory) -> bool:
    edited = any(later.origin is Origin.IMPORT for later in ctx.store.memories.replacing(version.uid))
    return version.status is Status.SUPERSEDED and (edited or version.details.get("retired") == DELETED)


def read_note(folder: Path, file: Path) -> Memory | None:
    """Return what a file says, or None for an index that only lists the others."""
    text, written = _contents(file)
    if claude_memory.is_ours(text):
        raise LeftOut("files that sayonce wrote")
    front, body = _split(text)
    if front.key("source") == "mnemonic":
        raise LeftOut("copies that mnemonic wrote: import its database")
    if not (front.key("name", "description") or _is_memory_folder(folder)):
        raise SayonceError("It is no memory file of Claude Code. `sayonce save - < FILE` keeps it as a note.")
    if file.name == claude_memory.INDEX:  # It once held the notes themselves.
        lines = [line for line in body.split("\n") if not claude_memory.INDEX_LINE.fullmatch(line)]
        if all(line.startswith("#") for line in lines if line.strip()):
            return None
        body = "\n".join(lines).strip()
    kind = (Fields(front.mapping("metadata")).key("type") or front.key("type")).lower()
    return Memory(
        kind=Kind.FEEDBACK if kind == "feedback" else Kind.NOTE,
        title=front.key("description", "name"),
        text=body or front.key("description"),
        tags=(CLAUDE_MEMORY_TAG, kind),
        origin=Origin.IMPORT,
        author=NAME,
        agent="claude-code",
        time=written,
    )


def _contents(file: Path) -> tuple[str, float]:
    try:
        status = file.stat()
        if status.st_size > 4 * TEXT_LIMIT:
            raise SayonceError(f"A memory holds up to {TEXT_LIMIT:,} characters. Split it.")
        return re.sub(r"\r\n?", "\n", decode(file.read_bytes())), round(status.st_mtime, 3)
    except OSError as error:
        raise SayonceError(f"It cannot be read ({error.strerror}). Check its permissions.") from error
    except UnicodeDecodeError as error:
        raise SayonceError("It is not UTF-8. Save it as UTF-8.") from error


def _split(text: str) -> tuple[Fields, str]:
    if not (parts := split_front_matter(text)):
        return Fields({}), text.strip()
    try:
        front = read_yaml(parts[0])
    except SayonceError:  # A model wrote it, and a description with a colon in it is not YAML.
        front = dict(re.findall(r"^[ \t]*(\w+): (.+)$", parts[0], re.MULTILINE))
    if not isinstance(front, dict):
        return Fields({}), text.strip()
    return Fields({str(key): value for key, value in front.items()}), parts[1].strip()


def project_of(ctx: LocalContext, folder: Path) -> Project | None:
    if not _is_project_folder(folder):
        return moved_folders(ctx).get(folder)
    if len(roots := _roots_of(ctx, slug := folder.parent.name)) == 1:
        return ctx.projects.at(roots[0])
    # Its folder is gone or ambiguous, and may have been in an excluded place.
    return IN_DOUBT if ctx.projects.exclusions.current.ids else ctx.projects.ensure(slug.strip("-") or "root")


def is_of_deleted_project(ctx: LocalContext, folder: Path) -> bool:
    excluded = ctx.projects.exclusions.current
    return bool(excluded.deleted) and excluded.holder(_roots_of(ctx, folder.parent.name)) in excluded.deleted


def _roots_of(ctx: LocalContext, slug: str) -> list[str]:
    roots = {p.root for p in ctx.store.projects.all() if p.root and claude_memory.slug(p.root) == slug}
    start = Path(f"{slug[0]}:\\") if re.match("[A-Za-z]--", slug) else Path("/")
    return sorted(roots) or [str(root) for root in _folders_called(slug, start)]


def _folders_called(slug: str, folder: Path) -> Iterator[Path]:
    """Yield the folders on disk with this slug, in which a dash may be a separator, dot or space."""
    own = claude_memory.slug(str(folder))
    if own == slug:
        yield folder
    elif slug.startswith(own):
        try:
            children = list(folder.iterdir())
        except OSError:
            return
        for child in children:
            if f"{slug}-".startswith(f"{claude_memory.slug(str(child))}-") and child.is_dir():
                yield from _folders_called(slug, child)
