"""Find what wastes a checkout's instruction files: repeats, contradictions, dead references, cut-off ends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sayonce import git
from sayonce.agents import AGENTS
from sayonce.language.compare import Relation
from sayonce.language.text.negation import is_negated
from sayonce.memory.context import LocalContext
from sayonce.memory.queries.instructions import related_lines
from sayonce.model import Json, Memory, Origin, Project
from sayonce.patterns import Pattern
from sayonce.sources.instructions import lines
from sayonce.sources.instructions.files import File, folders_down_to, nested_folders
from sayonce.sources.instructions.watcher import files_of
from sayonce.strings import one_line

_PATH = Pattern(
    r"(?<![\w/.~:*$>-])(?:\./)?((?:[\w.-]{1,80}/){1,12}[\w.-]{0,80}|[\w-]{1,80}\.\w{1,5})(?![\w/*{<])"
)
_SCRIPT = Pattern(r"(?:^\s*|`)(?:(?:(?:npm|bun) run|(?:pnpm|yarn)(?: run)?) |(make|just) )(\w[\w:-]{0,60})")
_MANIFESTS = {"": "package.json", "make": "Makefile", "just": "justfile"}
_SAYS_IT_IS_GONE = Pattern(r"(?i)\b(?:removed|deleted|renamed|replaced|moved|former|used to|deprecated)")
_MOST_SCRIPTS = 20  # Each costs a walk through the history.


def report(ctx: LocalContext, project: Project, cwd: str) -> Json:
    """Return the files with their numbers of rules, and the findings. Nothing is stored."""
    if project.excluded or not ctx.config.capture.instructions:
        return {"files": {}, "findings": []}
    root = ctx.projects.root_of(cwd, project) if project.id else ctx.projects.original_of(cwd)
    folders = {*nested_folders(root), *folders_down_to(root, Path(cwd).resolve())}
    at_home = Path.home().resolve().is_relative_to(root)
    own = [] if at_home else files_of(ctx, root, project, sorted(folders)).found
    files = {file.name: file for file in (*files_of(ctx, None, None).found, *own)}
    drafts = lines.drafts_of(ctx, files.values(), project.id)
    standing = ctx.standing.of(ctx.projects.scope(project))
    said = [rule for rule in standing if rule.origin is Origin.USER]
    findings = [
        *_rivals(said, [replace(draft, id=-at) for at, draft in enumerate(drafts, 1)], files),
        *(finding for file in own for finding in _cut_off(file)),
        *_dead_references(root, own),
        *(
            f"#{line.id} is still enforced, though {line.instruction_file} no longer has it. "
            f"To end that: sayonce enforce {line.id} --off"
            for line in standing
            if line.enforced and line.stale == lines.GONE
        ),
    ]
    counts = {name: sum(draft.instruction_file == name for draft in drafts) for name in files}
    return {"files": counts, "findings": findings}


def _rivals(said: Sequence[Memory], drafts: Sequence[Memory], files: dict[str, File]) -> Iterator[str]:
    seen = set()
    for rule, line, relation in related_lines([*said, *drafts[::-1]], drafts):
        if (pair := frozenset({rule.id, line.id})) in seen:
            continue
        seen.add(pair)
        readers = files[line.instruction_file].loaded_by.keys()
        if relation is Relation.CHANGE:
            yield f"{_quoted(rule)} contradicts {_quoted(line)}."
        # A copy in another agent's file is there on purpose.
        elif rule.instruction_file and readers and files[rule.instruction_file].loaded_by.keys() <= readers:
            yield f"{_quoted(rule)} repeats {_place(line)}."


def _cut_off(file: File) -> Iterator[str]:
    for name, (_, last_line) in file.loaded_by.items():
        if last_line is not None:
            part = f"{file.name} after line {last_line}" if last_line else file.name
            yield f"{AGENTS[name].title} does not load {part}: that is past its size limit."


def _dead_references(root: Path, files: Sequence[File]) -> Iterator[str]:
    """Name only what git shows to have existed: a file may well speak of what is yet to be made."""
    deleted = files and git.ask(
        root, "log", "-2000", "--format=", "--name-only", "-z", "--no-renames", "--diff-filter=D"
    )
    once = {Path(name) for name in (deleted or "").split("\0") if name}
    once |= {folder for path in once for folder in path.parents}
    asked: dict[tuple[Path, str], bool] = {}
    for file in files:
        folder = file.path.parent.relative_to(root)
        for number, line in enumerate(file.text.split("\n"), 1):
            if _SAYS_IT_IS_GONE.within(line) or is_negated(line):
                continue
            for path in dict.fromkeys(found.rstrip(".") for found in _PATH.findall(line)):
                places = {folder / path, Path(path)}
                # A bare name may be that of a file in any folder.
                is_exact = "/" in path or f"@{path}" in line
                if is_exact and places & once and not any((root / place).exists() for place in places):
                    yield f"{file.name}:{number} names {path}, which no longer exists."
            for program, script in _SCRIPT.findall(line):
                manifest = next(
                    filter(Path.is_file, (root / one / _MANIFESTS[program] for one in (folder, ""))), None
                )
                if manifest and _was_removed(manifest, f"{script}:" if program else f'"{script}":', asked):
                    yield f"{file.name}:{number} names the script {script}, gone from {manifest.name}."


def _was_removed(manifest: Path, entry: str, asked: dict[tuple[Path, str], bool]) -> bool:
    if (manifest, entry) not in asked and len(asked) < _MOST_SCRIPTS:
        if re.search(rf"(?<![\w-]){re.escape(entry[:-1])}[ :]".encode(), manifest.read_bytes()):
            return False
        found = git.ask(
            manifest.parent, "log", "-1", "--format=%h", "--no-textconv", f"-S{entry}", "--", manifest.name
        )
        asked[manifest, entry] = bool(found)
    return asked.get((manifest, entry), False)


def _place(rule: Memory) -> str:
    return (
        f"{rule.instruction_file}:{rule.details['line']}"
        if rule.instruction_file
        else f"Your rule #{rule.id}"
    )


def _quoted(rule: Memory) -> str:
    return f'{_place(rule)} "{one_line(rule.text, 70).rstrip(".")}"'
