"""The memory files that Claude Code keeps by itself. Those that our sink wrote are never read back."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from sayonce.agents import claude_memory
from sayonce.agents.claude_memory import IMPORTED_TAG
from sayonce.documents import read_yaml
from sayonce.edge.files import decode
from sayonce.edge.trim import TEXT_LIMIT
from sayonce.errors import SayonceError
from sayonce.importers.entries import Draft, Drafts, Entry, LeftOut
from sayonce.importers.fields import Fields
from sayonce.memory.core import Core
from sayonce.model import Filter, Kind, Memory, Origin, Project, digest

NAME = "Claude Code"

_FRONT_MATTER = re.compile(r"\s*---[ \t]*(\n.*?)\n---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)


def files_in(path: Path) -> list[Path]:
    """`path` is one file, a memory folder, or a folder above one, up to Claude Code's own."""
    if not path.is_dir():
        return [path]
    patterns = (
        ["*.md"] if _is_memory_folder(path) else ["memory/*.md", "*/memory/*.md", "projects/*/memory/*.md"]
    )
    return sorted({file for pattern in patterns for file in path.glob(pattern) if file.is_file()})


def _is_memory_folder(folder: Path) -> bool:
    return folder.name == "memory" or (folder / claude_memory.INDEX).exists()


def holds_notes(file: Path) -> bool:
    try:
        return _note(file) is not None
    except (LeftOut, SayonceError):
        return False


def read(core: Core, files: list[Path], current: Callable[[], Project]) -> Drafts:
    projects: dict[Path, Project] = {}
    for file in files:
        if file.parent not in projects:
            projects[file.parent] = _project_of(core, file.parent) or current()
        yield Entry(str(file), partial(_draft, core, file, projects[file.parent]))


def _draft(core: Core, file: Path, project: Project) -> Draft | None:
    if (memory := _note(file)) is None:
        return None
    # A file that was edited since the last import replaces its earlier version.
    ref = f"{file.name}@{digest(memory.text)[:8]}"
    imported = core.store.memories.find(
        Filter(projects=(project.id,), origins=(Origin.IMPORT,), tag=IMPORTED_TAG)
    )
    earlier = tuple(old for old in imported if (old.ref or "").rpartition("@")[0] == file.name)
    memory = replace(memory, ref=ref, uid=digest(IMPORTED_TAG, project.id, ref), project_id=project.id)
    return Draft(memory, replacing=earlier)


def _note(file: Path) -> Memory | None:
    text, written = _contents(file)
    if claude_memory.is_ours(text):
        raise LeftOut("files that sayonce wrote")
    front, body = _split(text)
    if front.key("source") == "mnemonic":
        raise LeftOut("copies that mnemonic wrote: import its database")
    if not (front.key("name", "description") or _is_memory_folder(file.parent)):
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
        tags=(IMPORTED_TAG, kind),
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
    if not (parts := _FRONT_MATTER.fullmatch(text)):
        return Fields({}), text.strip()
    try:
        front = read_yaml(parts[1])
    except SayonceError:  # A model wrote it, and a description with a colon in it is not YAML.
        front = dict(re.findall(r"^[ \t]*(\w+): (.+)$", parts[1], re.MULTILINE))
    if not isinstance(front, dict):
        return Fields({}), text.strip()
    return Fields({str(key): value for key, value in front.items()}), parts[2].strip()


def _project_of(core: Core, folder: Path) -> Project | None:
    if folder.name != "memory" or folder.parent.parent.name != "projects":
        return None
    slug = folder.parent.name
    roots = [p.root for p in core.store.projects.all() if p.root and claude_memory.slug(p.root) == slug]
    start = Path(f"{slug[0]}:\\") if re.match("[A-Za-z]--", slug) else Path("/")
    roots = roots or [str(root) for root in _folders_called(slug, start)]
    return core.projects.at(roots[0]) if len(roots) == 1 else core.projects.ensure(slug.strip("-") or "root")


def _folders_called(slug: str, folder: Path) -> Iterator[Path]:
    """A slug has a dash for every separator, dot and space, so only the disk can tell what it stood for."""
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
