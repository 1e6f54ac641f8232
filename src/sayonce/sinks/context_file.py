"""A marked block of standing memories in a file such as CONTEXT.md, AGENTS.md or a Cursor rule."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sayonce import git
from sayonce.agents import AGENTS
from sayonce.config import SinkSettings
from sayonce.errors import SayonceError
from sayonce.language.injection import escape_tags
from sayonce.memory.delivery import render
from sayonce.memory.editing import sharing
from sayonce.memory.projects.exclusions import is_home
from sayonce.model import Memory, Origin, Project
from sayonce.sinks import files
from sayonce.sinks.snapshot import SnapshotSink, speaker
from sayonce.strings import digest, tokens

# Inside the marks, our own tag keeps the block from being captured when an agent reads the file.
_BEGIN, _END = "<!-- sayonce:begin -->", "<!-- sayonce:end -->"
_BLOCK = re.compile(rf"((?:\r?\n)?){_BEGIN}(?:(?!{_BEGIN}|{_END}).)*{_END}((?:\r?\n)?)", re.DOTALL)
_OWNER = "<!-- sayonce:store "
_TEAM = "team"  # The owner of a block that every member writes alike.
_TEAM_TOKENS = 2_000
_OWNER_KEY = "context_file_owner"
_CURSOR_RULE = "---\ndescription: Standing memories from sayonce\nalwaysApply: true\n---\n"


class ContextFile(SnapshotSink):
    name = "context_file"
    _team_places: frozenset[Path] = frozenset()

    @staticmethod
    def wanted(settings: SinkSettings) -> str:
        return os.path.expanduser(settings.context_file.strip())

    def places(self, projects: Sequence[tuple[Project, Path]]) -> dict[Path, list[Memory]]:
        """Return each file's memories. It may be committed, so global and private ones stay out."""
        owners, joined = self._owners(projects), sharing.joined_projects(self.ctx, writable=False)
        self._team_places = frozenset(place for place, owner in owners.items() if owner in joined)
        return {
            place: self._team_rules(owner) if owner in joined else self._own_rules(owner)
            for place, owner in owners.items()
        }

    def _owners(self, projects: Sequence[tuple[Project, Path]]) -> dict[Path, str | None]:
        """Return the id of each file's project."""
        file = Path(self.destination)
        projects = [(project, root) for project, root in projects if not is_home(root)]
        if file.is_absolute():
            holders = [(len(root.parts), p.id) for p, root in projects if file.resolve().is_relative_to(root)]
            if holders:
                return {file: max(holders)[1]}
            return {file: None} if self._may_hold_global(file) else {}
        if ".." in file.parts:
            raise SayonceError("sinks.context_file must lie inside a project, or be an absolute path.")
        # A cloned repository may hold a symlink of that name to any file of the user's.
        inside = [
            (p, root) for p, root in projects if Path(os.path.realpath(root / file)).is_relative_to(root)
        ]
        return {root / file: project.id for project, root in inside}

    def _may_hold_global(self, file: Path) -> bool:
        """Return whether it is an agent's own file, or lies in no repository and no excluded place."""
        if any(file.is_relative_to(agent.folder()) for agent in AGENTS.values()):
            return True
        folder = file.resolve().parent
        in_repository = (root := git.work_tree(folder)) and not is_home(root)
        return not (in_repository or self.ctx.projects.exclusions.current.holder([str(folder)]))

    def show(self, place: Path, memories: Sequence[Memory]) -> None:
        state = self.ctx.store.state
        if not state.get(_OWNER_KEY):  # Stored, so that a home that is moved still knows its blocks.
            state.set(_OWNER_KEY, digest(self.ctx.home)[:8])

        def edited(text: str, newline: str) -> str:
            own = state.get(_OWNER_KEY)
            if place not in self._team_places:
                return with_block(place, own, _listing(memories) if memories else "", text, newline)
            text = with_block(place, own, "", text, newline)
            return with_block(place, _TEAM, _team_listing(memories) if memories else "", text, newline)

        files.edit(place, edited, mode=0o644)

    def _team_rules(self, project_id: str) -> list[Memory]:
        """Return the shared rules that fit. No setting bears on this, since members' settings differ."""
        return _fitting(sharing.team_rules(self.ctx.store, project_id), _team_line, _TEAM_TOKENS)

    def _own_rules(self, project_id: str | None) -> list[Memory]:
        reader = "claude-code" if Path(self.destination).name.startswith("CLAUDE.") else None
        unknown = (memory for memory in self.standing((project_id,)) if not memory.is_kept_by(reader))
        return _fitting(unknown, _line, self.ctx.config.briefing.tokens)


def _fitting(memories: Iterable[Memory], line_of: Callable[[Memory], str], room: int) -> list[Memory]:
    """Return the memories whose lines fit in so many tokens. One that is too long stops no other."""
    fitting = []
    for memory in memories:
        if (cost := tokens(line_of(memory))) <= room:
            room -= cost
            fitting.append(memory)
    return fitting


def with_block(path: Path, writer: str, content: str, text: str, newline: str) -> str:
    """Return the text with this writer's block. A block that names none is taken for its own."""
    owner = f"{_OWNER}{writer} -->"
    blocks = list(_BLOCK.finditer(text))
    ours = [block for block in blocks if owner in block[0]] or [b for b in blocks if _OWNER not in b[0]]
    if len(ours) > 1 or not text.count(_BEGIN) == text.count(_END) == len(blocks):
        raise SayonceError(f"{path} must hold {_BEGIN} and then {_END}, once each. It was left unchanged.")
    found = ours[0] if ours else None
    before, after = (text[: found.start()], text[found.end() :]) if found else (text, "")
    opening = _CURSOR_RULE if path.suffix == ".mdc" else ""
    if not content:
        rest = before + (newline if before and after and not before.endswith("\n") else "") + after
        return "" if found and rest == opening else rest
    tag, *lines = inert(content).split("\n")
    block = newline.join([_BEGIN, tag, owner, *lines, _END])
    if found:
        return before + found[1] + block + found[2] + after
    before = before or opening
    return before + (newline if before else "") + block + newline


def _listing(memories: Sequence[Memory]) -> str:
    lines = ["", "Standing memories. sayonce rewrites this block: change them with `sayonce review NUMBER`."]
    for source in dict.fromkeys(map(speaker, memories)):
        lines += ["", f"From {source}:", *(_line(m) for m in memories if speaker(m) == source)]
    return "\n".join(["<sayonce>", *lines, "", "</sayonce>"])


def _team_listing(memories: Sequence[Memory]) -> str:
    heading = "What the team has shared. sayonce rewrites this block: change it with `sayonce review`."
    return "\n".join(["<sayonce>", "", heading, "", *sorted(map(_team_line, memories)), "", "</sayonce>"])


def _team_line(memory: Memory) -> str:
    """Return a line with nothing that differs between machines, such as an id or a title."""
    scope = f" (only for {', '.join(memory.paths)})" if memory.paths else ""
    by_agent = memory.details.get("said_by", memory.origin) == Origin.AGENT
    words = render.flat(memory.text + scope, render.WHOLE) + (" (an agent's note)" if by_agent else "")
    return f"- {memory.kind}: {inert(escape_tags(words))}"


def _line(memory: Memory) -> str:
    return f"- #{memory.id} {memory.kind}: {inert(escape_tags(render.words(memory)))}"


def inert(text: str) -> str:
    # Claude Code and Gemini CLI would read "@path" as an order to include that file.
    return re.sub(r"(?<!\S)(@[^\s`]+)", r"`\1`", text.replace("<!--", "‹!--"))
