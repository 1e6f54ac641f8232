"""Standing memories as Claude Code's own memory files. An entry that is not ours is never touched."""

import re
from collections.abc import Sequence
from pathlib import Path

from sayonce.agents import claude_memory
from sayonce.config import SinkSettings
from sayonce.language.injection import escape_tags
from sayonce.memory.delivery import render
from sayonce.model import Kind, Memory, Project, iso
from sayonce.sinks import files
from sayonce.sinks.snapshot import SnapshotSink, speaker
from sayonce.strings import one_line

_MAX_ENTRIES = 100  # Claude Code loads 200 lines of the index, and the others are its own.
_LONGEST_SLUG = 200  # It shortens longer ones in a way of its own.
_OUR_NAME = re.compile(rf"{claude_memory.OUR_PREFIX}\d+\.md")


class ClaudeFiles(SnapshotSink):
    name = "claude_memory"

    @staticmethod
    def wanted(settings: SinkSettings) -> str:
        return str(claude_memory.projects_folder()) if settings.claude_memory else ""

    def places(self, projects: Sequence[tuple[Project, Path]]) -> dict[Path, list[Memory]]:
        places: dict[Path, list[Memory]] = {}
        for project, root in projects:
            if len(slug := claude_memory.slug(str(root))) <= _LONGEST_SLUG:
                memories = self.standing(self.ctx.projects.scope(project))
                # What came from these files is there already.
                new = [memory for memory in memories if not memory.is_kept_by("claude-code")]
                places.setdefault(Path(self.destination, slug, "memory"), new[:_MAX_ENTRIES])
        return places

    def show(self, place: Path, memories: Sequence[Memory]) -> None:
        present = {path.name for path in place.glob("*.md") if _OUR_NAME.fullmatch(path.name)}
        foreign = {
            name
            for name in present
            if not claude_memory.is_ours((place / name).read_text("utf-8", "replace"))
        }
        wanted = {f"{claude_memory.OUR_PREFIX}{memory.id}.md": memory for memory in memories}
        wanted = {name: memory for name, memory in wanted.items() if name not in foreign}
        for name, memory in wanted.items():
            files.write(place / name, _file(name, memory))

        def is_our_entry(line: str) -> bool:
            entry = claude_memory.INDEX_LINE.fullmatch(line.rstrip())
            return bool(entry and _OUR_NAME.fullmatch(entry[1]) and entry[1] not in foreign)

        def index(text: str, newline: str) -> str:
            kept = "".join(line for line in text.splitlines(keepends=True) if not is_our_entry(line))
            ours = "".join(_entry(name, memory) + newline for name, memory in wanted.items())
            return kept + (newline if ours and kept and not kept.endswith("\n") else "") + ours

        files.edit(place / claude_memory.INDEX, index)
        for name in present - foreign - set(wanted):
            (place / name).unlink(missing_ok=True)


def _file(name: str, memory: Memory) -> str:
    front = {
        "name": name.removesuffix(".md"),
        "description": escape_tags(memory.title),
        "metadata": {"type": "feedback" if memory.kind in (Kind.RULE, Kind.FEEDBACK) else "project"},
    }
    source = (
        f"From {speaker(memory)}, {iso(memory.time)[:10]}. A copy of sayonce's #{memory.id}: change it there."
    )
    return files.with_front_matter(
        front, f"{escape_tags(render.only_for(memory) + memory.full_text)}\n\n{source}"
    )


def _entry(name: str, memory: Memory) -> str:
    label = f"{memory.kind.capitalize()} from {speaker(memory)}"
    return f"- [{label}]({name}) — {one_line(escape_tags(render.words(memory)), 150)}"
