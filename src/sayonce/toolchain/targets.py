"""Name what a command ran, whatever its flags and launcher, so that a pass can be matched to a failure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sayonce.patterns import Pattern, vocabulary
from sayonce.strings import one_line
from sayonce.toolchain.catalogue import LAUNCHERS, TOOL_FAMILIES

_LAUNCHER = Pattern(
    rf"(?:{'|'.join(sorted(LAUNCHERS))}|python[\d.]* -m) (?:(?:--(?:with|extra|group|python) \S+|-\S+) )*"
)
_SCRIPT_RUNNERS = vocabulary(TOOL_FAMILIES["node packages"].members)
_WITH_TASKS = _SCRIPT_RUNNERS | vocabulary("go cargo make just mvn gradle gradlew dotnet mix deno swift ruff")
_TESTS = r"tests?|pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|nox|ctest"
_OTHER_CHECKS = (
    r"lint|eslint|ruff|flake8|pylint|mypy|pyright|tsc|typecheck|check|clippy|vet|build|compile|verify"
)
_TEST = Pattern(rf"(?:^|[ :_./-])(?:{_TESTS})(?:$|[ :_.-])")
_CHECK = Pattern(rf"(?:^|[ :_./-])(?:{_TESTS}|{_OTHER_CHECKS})(?:$|[ :_.-])|^make$")
_FILE_TOOLS = vocabulary("git rm mv cp ln chmod curl open")  # `rm -r build` is no build.
_EVERYTHING = vocabulary(". ... run tests test")
_SELECTORS = vocabulary(
    "-k -m -t -run --testNamePattern --grep --filter -F --workspace --prefix -C --deselect --ignore"
)
_KINDS = {
    "test": _TEST,
    "lint": Pattern(r"lint|ruff|flake8|biome|clippy|vet"),
    "types": Pattern(r"type|tsc|mypy|pyright"),
    "build": Pattern(r"build|compile"),
}
_LISTINGS = vocabulary("--collect-only --co --listTests --no-run")
_WITH_VALUE = vocabulary("--tb -n -j -W --maxfail --reporter --timeout -count --color --config --durations")


@dataclass(frozen=True, slots=True)
class Target:
    program: str
    selector: str = ""  # Flags that pick some of the tests.
    paths: Sequence[str] = ()
    failing: Sequence[str] = field(default=(), compare=False)  # The tests that failed, if all are known.

    @property
    def is_check(self) -> bool:
        return _names_a_check(self.program)

    @property
    def is_test(self) -> bool:
        return bool(_TEST.search(self.program))

    @property
    def kind(self) -> str:
        """What it checks. Empty for one that may check anything, such as `make check`."""
        return next((kind for kind, names in _KINDS.items() if names.search(self.program)), "")

    def covers(self, other: Target) -> bool:
        """Return whether a pass of this shows that the other passes. One test says nothing of the suite."""
        return self.program == other.program and self._reaches(other)

    def may_cover(self, other: Target) -> bool:
        """Return whether it may be the same check under another name, as `npm test` and `jest` may."""
        alike = self.kind == other.kind or not (self.kind and other.kind)
        return self.covers(other) or (self.is_check and other.is_check and alike and self._reaches(other))

    def _reaches(self, other: Target) -> bool:
        if self.selector not in ("", other.selector):
            return False
        return not self.paths or self._includes(other.paths) or self._includes(other.failing)

    def _includes(self, paths: Sequence[str]) -> bool:
        parents = tuple(own + joint for own in self.paths for joint in ("/", "::", "[", " > "))
        return bool(paths) and all(one in self.paths or one.startswith(parents) for one in paths)


def settles(passed: Sequence[Target], failed: Sequence[Target]) -> bool:
    return bool(failed) and all(any(own.covers(target) for own in passed) for target in failed)


def outdates(later: Sequence[Target], failed: Sequence[Target]) -> bool:
    """Return whether, after a run of `later`, nobody can say that `failed` still fails."""
    return bool(failed) and all(any(own.may_cover(target) for own in later) for target in failed)


def target_of(words: Sequence[str]) -> Target:
    for _ in range(3):  # Such as `uv run python -m pytest`.
        launcher = _LAUNCHER.match(" ".join(words[:12]) + " ")
        words = words[launcher[0].count(" ") if launcher else 0 :] or words
    program = re.sub(r"(?<=[a-z])[\d.]+$", "", posixpath.basename(words[0]))
    selector, operands = _arguments(words[1:40])
    if program == "npm" and "-w" in words[1:-1]:
        workspace = words[words.index("-w") + 1]
        selector, operands = f"--workspace {workspace}", [one for one in operands if one != workspace]
    if program in _SCRIPT_RUNNERS:
        program, operands = "npm", operands[1:] if operands[:1] == ["run"] else operands
    if operands and (program in _WITH_TASKS or not _names_a_check(program)):
        program = f"{program} {operands.pop(0)}"
    if not _names_a_check(program):  # Other operands are other work, not a part of the same work.
        return Target(one_line(" ".join([program, *operands]), 200), selector)
    paths = (posixpath.normpath(one).removesuffix("/...") for one in operands)
    return Target(program, selector, tuple(path for path in paths if path not in _EVERYTHING))


def _names_a_check(program: str) -> bool:
    words = program.split()[:2]
    return bool(_CHECK.search(" ".join(words))) and _FILE_TOOLS.isdisjoint(words[:1]) and "(" not in program


def _arguments(arguments: Iterable[str]) -> tuple[str, list[str]]:
    selector: list[str] = []
    operands: list[str] = []
    remaining = iter(arguments)
    for word in remaining:
        flag, _, value = word.partition("=")
        if flag in _SELECTORS:
            selector += [flag, value or next(remaining, "")]
        elif word in _LISTINGS:
            selector.append(word)
        elif word in _WITH_VALUE:
            next(remaining, "")
        elif not word.startswith("-"):
            operands.append(word)
    return one_line(" ".join(selector), 200), operands
