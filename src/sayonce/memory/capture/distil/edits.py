"""Say which files, symbols and dependencies a run of tool calls changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sayonce.language.excerpts import listed
from sayonce.model import Action, Event
from sayonce.patterns import Pattern
from sayonce.toolchain.catalogue import INSTALLERS
from sayonce.toolchain.manifests import is_manifest
from sayonce.toolchain.runs import ShellRun, operands

_MAX_FILES = 6
_MAX_SYMBOLS = 3
_DEFINITION = Pattern(
    r"\s*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|abstract|final) )*"
    r"(?:(?:def|class|function\*?|fn|struct|enum|trait|interface|fun|module|func(?: \([^()]*\))?) (\w+)"
    r"\s*(?:[(<:{\[]|$|extends|implements)"
    r"|type (\w+) (?:=|struct|interface)"
    r"|(?:const|let) (\w+) = (?:async )?(?:\([^()]*\)|\w+) =>)"
)
_PROSE = (".md", ".mdx", ".txt", ".rst")
_REQUIREMENT = Pattern(
    r"""\s*(?:require |gem )?["']?(@?[A-Za-z][\w./-]*)(?:\[[\w,-]*\])?"""
    r"""(?:["']?\s*[:=,]\s*(?:\{ *version *= *)?["'][\^~>= ]*|\s*[=~>]=\s*| (?=v\d))(v?\d[\w.+-]*)"""
)
_NOT_PACKAGES = frozenset({"version", "edition", "rust-version", "requires-python", "python_version"})
_MOVES = dict.fromkeys(("add", "install", "i", "get", "require"), "added") | dict.fromkeys(
    ("remove", "uninstall", "rm"), "removed"
)


@dataclass(slots=True)
class FileChange:
    path: str
    created: bool = False
    symbols: dict[str, None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.path} ({listed(self.symbols, _MAX_SYMBOLS)})" if self.symbols else self.path


def is_edit(event: Event) -> bool:
    call = event.tool
    return call is not None and call.action is Action.EDIT and not (call.failed or call.rejected)


def changes(events: Iterable[Event], runs: Iterable[ShellRun]) -> list[FileChange]:
    """Files outside the project, such as an agent's plans and scratch files, are left out."""
    found: dict[str, FileChange] = {}
    for call in (event.tool for event in events if event.tool and is_edit(event)):
        for path in filter(in_project, call.files):
            change = found.setdefault(path, FileChange(path, call.created))
            if len(call.files) == 1 and not path.endswith(_PROSE):
                change.symbols |= dict.fromkeys(_symbols(call.diff))
    for path in (path for run in runs if not run.failed for path in run.written):
        found.setdefault(path, FileChange(path))
    return list(found.values())


def changed_paths(events: Iterable[Event], runs: Iterable[ShellRun]) -> list[str]:
    """Return the paths of `changes`, without the cost of reading the diffs."""
    edited = (path for event in events if event.tool and is_edit(event) for path in event.tool.files)
    written = (path for run in runs if not run.failed for path in run.written)
    return list(dict.fromkeys([*filter(in_project, edited), *written]))


def in_project(path: str) -> bool:
    return not re.match(r"[/\\~]|\w:[/\\]", path)


def described(files: Sequence[FileChange]) -> str:
    """Such as "Edited cart.py (total); created tax.py"."""
    groups = {
        verb: [str(f) for f in files if f.created is new]
        for verb, new in (("edited", False), ("created", True))
    }
    line = "; ".join(f"{verb} {listed(names, _MAX_FILES)}" for verb, names in groups.items() if names)
    return line[:1].upper() + line[1:]


def dependencies(events: Iterable[Event], runs: Iterable[ShellRun]) -> list[str]:
    """Such as "added zod 3.22.4", from edits of manifests and from package managers' commands."""
    moves = [move for run in runs if not run.failed for move in installed(run)]
    for call in (event.tool for event in events if event.tool and is_edit(event)):
        if len(call.files) == 1 and is_manifest(call.files[0]):
            old, new = _versions(call.diff, "-"), _versions(call.diff, "+")
            moves += [f"removed {name}" for name in old if name not in new]
            moves += [
                f"{name} {old[name]} → {version}" if name in old else f"added {name} {version}"
                for name, version in new.items()
                if old.get(name) != version
            ]
    return list(dict.fromkeys(moves))


def installed(run: ShellRun) -> Iterator[str]:
    for words in run.steps:
        words = words[words.index("pip") :] if "pip" in words[:3] else words
        verb, *names = operands(words) or [""]
        if words[0] in INSTALLERS and verb in _MOVES and not {"-r", "-e"} & set(words):
            yield from (f"{_MOVES[verb]} {name}" for name in names if re.match(r"@?\w", name))


def _versions(diff: str, sign: str) -> dict[str, str]:
    found = (_REQUIREMENT.match(line[1:200]) for line in diff.splitlines() if line.startswith(sign))
    return {match[1]: match[2] for match in found if match and match[1] not in _NOT_PACKAGES}


def _symbols(diff: str) -> Iterator[str]:
    """The definitions that a changed line starts or lies in, as far as the diff shows them."""
    enclosing, depth = "", 0
    for line in diff.splitlines():
        if line.startswith("@@"):
            enclosing, line = "", " " + line.rpartition("@@")[2].strip()
        code = line[1:200]
        indent = len(code) - len(code.lstrip())
        if definition := _DEFINITION.match(code):
            enclosing, depth = definition[definition.lastindex or 0], indent
        elif code.strip() and indent <= depth:
            enclosing = ""
        if enclosing and code.strip() and line.startswith(("+", "-")):
            yield enclosing
