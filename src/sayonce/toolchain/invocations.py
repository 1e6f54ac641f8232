"""Read each command of a shell line into its program, operands and flags, however they were spelled."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sayonce.toolchain.catalogue import PACKAGE_QUERIES
from sayonce.toolchain.command import Command
from sayonce.toolchain.options import split
from sayonce.toolchain.shell import processes, script_source
from sayonce.toolchain.syntax import joined

CURRENT_BRANCH = "(current branch)"  # Stands for the branch of a `git push` that names none.
INTO_SHELL = "| sh"  # Counts as a flag of a download that is run as shell code.

_PROGRAMS = {"gsed": "sed", "gawk": "awk", "egrep": "grep", "fgrep": "grep", ".": "source"}
_SCRIPTS = (".js", ".mjs", ".ts", ".tsx", ".py", ".sh")  # Options after one are its own.
_DOWNLOADERS = (["curl"], ["wget"])
_QUERIES = ("list", "ls", "show", "status", "view", "get", "diff")
_SUBCOMMANDS = {
    ("npm", "i"): "install",
    ("npm", "add"): "install",
    ("pnpm", "i"): "install",
    ("npm", "t"): "test",
}
_SAME_FLAGS = {
    "git push": (("--force", "-f"), ("--dry-run", "-n"), ("--delete", "-d")),
    "git commit": (("--no-verify", "-n"), ("--all", "-a"), ("--signoff", "-s")),
    "git add": (("--all", "-A"), ("--force", "-f"), ("--dry-run", "-n")),
    "git clean": (("--force", "-f"), ("--dry-run", "-n")),
    "git branch": (("--force", "-f"), ("--delete", "-d")),
    "git tag": (("--list", "-l"), ("--delete", "-d")),
    "git pull": (("--rebase", "-r"),),
    "docker compose": (("--volumes", "-v"),),
    "rm": (("--recursive", "-r", "-R"), ("--force", "-f")),
    "npm": (("--global", "-g"),),
    "sed": (("--in-place", "-i"), ("--expression", "-e"), ("--file", "-f")),
}


@dataclass(frozen=True, slots=True)
class Invocation:
    program: str
    words: tuple[str, ...]
    flags: frozenset[str]  # One that has a value is here twice: as "-X", and as "-X POST".
    values: dict[str, str] = field(compare=False)  # Of the flags.
    folder: str = field(compare=False)  # Where it acts.
    command: Command = field(compare=False)

    @property
    def only_informs(self) -> bool:
        """Whether it just prints the program's help or version."""
        last = self.command.words[-1:]
        return not any(word.endswith(_SCRIPTS) for word in self.words[:2]) and (
            "--help" in self.flags
            or self.words[:1] == ("help",)
            or last == ["--version"]
            or (last == ["-h"] and len(self.words) < 2)
            or (last in (["-v"], ["-V"]) and not self.words and not self.program.endswith("test"))
        )

    @property
    def only_queries_packages(self) -> bool:
        """Whether a package manager just looks something up, as `npm view` and `pip list` do."""
        return any(self.words[: len(query)] == query for query in PACKAGE_QUERIES.get(self.program, ()))

    @property
    def is_dry_run(self) -> bool:
        return "--dry-run" in self.flags and self.values.get("--dry-run") not in ("none", "false")

    def only_looks_at(self, subcommand: tuple[str, ...]) -> bool:
        """Return whether it leaves the work of this subcommand undone, as `git stash list` does."""
        rest = self.words[len(subcommand) :]
        match self.program, *subcommand:
            case "git", "tag" | "branch":
                return not rest or not self.flags.isdisjoint(
                    ("--list", "--contains", "--merged", "--points-at")
                )
            case "git", "config":
                return "--unset" not in self.flags and (len(rest) < 2 or rest[0] in _QUERIES)
        return "--abort" in self.flags or (bool(rest) and rest[0] in _QUERIES)


@lru_cache(maxsize=16)
def invocations(line: str) -> tuple[Invocation, ...]:
    """Return the commands of a line, and those that they start in turn, as `uv run pytest` does."""
    runs: list[Invocation] = []
    for command in processes(line):
        runs += _parsed(command)
        if (source := script_source(command)) and source.words[:1] in _DOWNLOADERS:
            runs += (replace(run, flags=run.flags | {INTO_SHELL}) for run in _parsed(source))
    return tuple(runs)


def _parsed(command: Command) -> list[Invocation]:
    written, *arguments = command.words or [""]
    program = re.sub(r"^(pip)[\d.]+$", r"\1", _PROGRAMS.get(written, written))
    words, values = split(program, [] if program in ("echo", "printf") else arguments)
    flags = {*values, *(f"{flag} {value}" for flag, value in values.items() if value)}
    folder = command.folder
    if words:
        words[0] = _SUBCOMMANDS.get((program, words[0]), words[0])
    if program == "git":
        general = split(program, arguments, until_operand=True)[1]
        folder = joined(folder, general["-C"]) if "-C" in general else folder
        flags -= general.keys() - {"--help"}
        if general.get("-c", "").lower().startswith("core.hookspath="):
            flags.add("--no-verify")
    if program == "git" and words[:1] == ["push"]:
        if "--mirror" in flags or any(word.startswith("+") for word in words):
            flags.add("--force")
        words = [word.rpartition(":")[2].removeprefix("+").removeprefix("refs/heads/") for word in words]
        if (len(words) < 3 and "--tags" not in flags) or "HEAD" in words or "@" in words:
            words.append(CURRENT_BRANCH)
    for spellings in _SAME_FLAGS.get(" ".join([program, *words[:1]])) or _SAME_FLAGS.get(program, ()):
        flags |= set() if flags.isdisjoint(spellings) else set(spellings)
    if words[:1] == ["branch"] and flags >= {"--force", "--delete"}:
        flags.add("-D")
    if program == "npm" and words[:1] == ["install"] and words[1:] and flags.isdisjoint(("-g", "--no-save")):
        flags.add("--save")
    run = Invocation(program, tuple(words), frozenset(flags), values, folder, command)
    if program == "docker-compose":  # It is also `docker compose`.
        return [run, *_parsed(Command(["docker", "compose", *arguments], folder))]
    return [run]
