"""Say which files a command reads, changes, deletes or stages."""

import posixpath
import re
from collections.abc import Sequence

from sayonce.patterns import vocabulary
from sayonce.toolchain.command import UNKNOWN, files_listed, text_into
from sayonce.toolchain.invocations import Invocation

_READERS = vocabulary(
    "cat less more head tail bat source strings cut sort uniq tac nl od xxd hexdump base64 diff paste"
)
_SCRIPTED = vocabulary("grep rg sed awk perl ruby jq yq sd")  # The first operand is a pattern or a program.
_WRITERS = vocabulary("tee touch truncate sponge ed ex vi vim nvim nano dos2unix patch")
_COPIERS = vocabulary("cp mv ln install rsync")
_FORMATTERS = vocabulary("prettier eslint biome ruff gofmt clang-format")
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O", "-P"), "sort": ("-o",)}
_PATCHED = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(\S+)", re.MULTILINE)


def read(run: Invocation) -> Sequence[str]:
    if run.program in _SCRIPTED:
        return [*run.command.reads, *_inputs(run)]
    return [*run.command.reads, *(run.words if run.program in _READERS else ())]


def staged(run: Invocation) -> Sequence[str]:
    return run.words[1:] if run.program == "git" and run.words[:1] in (("add",), ("commit",)) else ()


def deleted(run: Invocation) -> Sequence[str]:
    """Return what is removed or moved away, with all that lies below it."""
    match run.program, *run.words:
        case ("mv", *paths) | ("git", "mv", *paths):
            return paths if _target_folder(run) else paths[:-1]
    return destroyed(run)


def destroyed(run: Invocation) -> Sequence[str]:
    """Return what is removed for good, and not just moved."""
    match run.program, *run.words:
        case "rm" | "rmdir" | "unlink" | "shred" | "trash" | "rimraf", *paths:
            return paths
        case "git", "rm", *paths if "--cached" not in run.flags:
            return paths
        case "git", "clean", *paths:
            return [f"{path}/{UNKNOWN}" for path in paths]  # Only what is not tracked there.
        case "find", *_ if "-delete" in run.flags:
            return files_listed(run.command)
    return ()


def written(run: Invocation) -> Sequence[str]:
    """Return what the program itself writes. Its redirections are in `run.command.writes`."""
    program, words, flags = run.program, run.words, run.flags
    if program == "git" and words[:1] in (("mv",), ("apply",), ("restore",), ("checkout",)):
        program, words = words[0], words[1:]
    if program in ("apply_patch", "apply", "patch") and "--check" not in flags:
        patched = _PATCHED.findall(text_into(run.command) or "\n".join(words))
        return patched or words[: program == "patch"]
    if program in _COPIERS and words:
        target = _target_folder(run) or words[-1]
        into_folder = posixpath.basename(target) in ("", ".", "..")
        sources = words if _target_folder(run) else words[:-1] if into_folder else ()
        return [target, *(posixpath.join(target, posixpath.basename(source)) for source in sources)]
    if program in _SCRIPTED:
        in_place = program not in ("grep", "rg", "jq") and not flags.isdisjoint(("-i", "--inplace"))
        return _inputs(run) if in_place or program == "sd" else ()
    if program in _FORMATTERS:
        formats = words[:1] == ("format",) and program == "ruff" and flags.isdisjoint(("--check", "--diff"))
        return words if formats or not flags.isdisjoint(("--write", "--fix", "-w", "-i")) else ()
    if program == "restore":
        return words if flags.isdisjoint(("--staged", "-S")) else ()
    if program == "checkout":
        return run.words[int(run.values["--"]) :] if "--" in flags else words[1:]
    if program == "dd":
        return [word.removeprefix("of=") for word in words if word.startswith("of=")]
    outputs = [run.values[name] for name in _OUTPUT_OPTIONS.get(program, ()) if name in run.values]
    return words if program in _WRITERS else outputs


def _inputs(run: Invocation) -> Sequence[str]:
    words = [word for word in run.words if word]  # The `sed` of macOS takes `-i ''`.
    given = any(run.values.get(name) for name in ("-e", "-E", "-f", "--expression", "--regexp", "--file"))
    return words if given else words[2 if run.program == "sd" else 1 :]


def _target_folder(run: Invocation) -> str:
    return run.values.get("-t") or run.values.get("--target-directory", "")
