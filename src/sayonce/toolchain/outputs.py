"""Read a command's output for its tally and its errors, by the look of the text alone.

The command says little: `make check` and `npm test` can print any of these formats.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from sayonce.patterns import Pattern
from sayonce.strings import one_line

MAX_PROBLEMS = 5
_LINE_LIMIT = 400
_MESSAGE_LIMIT = 160
_SHORT_LOG = 15  # Lines.
_COLOUR = Pattern(r"\x1b\[[0-9;?]*[A-Za-z]")
# What Turborepo, pnpm and Bun put before each line of a package's task.
_TASK_PREFIX = Pattern(r"^(?:@?[\w/-]+:[a-z][\w:-]*|@?[\w.-]+/[\w./-]+ [a-z][\w:-]*):(?: |$)", re.MULTILINE)
_TASK_FAILED = Pattern(
    r"ELIFECYCLE|^error: script \S+ exited with|^make(?:\[\d+\])?: \*\*\* |^Failed: +\S+#|"
    r"^npm (?:error|ERR!) Lifecycle",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    place: str = ""  # A test's name, or a file and line.

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.place, self.message)))


@dataclass(frozen=True, slots=True)
class ToolReport:
    tally: str = ""  # Such as "1 failed, 12 passed".
    problems: tuple[Problem, ...] = ()
    failed: bool | None = None  # None unless the format is a known one.
    alarming: bool = False  # In an unknown format, a line calls itself an error.
    vague: bool = False  # Its problem is only the last suspicious line of a long log.


@lru_cache(maxsize=64)  # An open turn is read again each time it grows.
def read(output: str) -> ToolReport:
    text = _without_task_prefixes(_plain(output))
    readers = (_pytest, _unittest, _jest, _go, _cargo, _counts, _eslint, _biome, _diagnostics, _crash, _tasks)
    task_failed = bool(_TASK_FAILED.search(text))  # Then a tally of passes is that of another task.
    for reader in readers:
        if (report := reader(text)) and (report.failed or not task_failed):
            if report.problems or not report.failed:
                return ToolReport(report.tally, _tidied(report.problems), report.failed)
            return replace(_guessed(text), tally=report.tally, failed=True)
    return replace(_guessed(text), failed=task_failed or None)


def _guessed(text: str) -> ToolReport:
    problems = _tidied(_guess(text))
    alarming = any(_HEADED.match(p.message) or _EXCEPTION.match(p.message) for p in problems)
    return ToolReport(
        problems=problems, alarming=alarming, vague=not alarming and text.count("\n") > _SHORT_LOG
    )


def last_line(output: str) -> str:
    return one_line(_plain(output[-2 * _LINE_LIMIT :]).strip().rpartition("\n")[2], _MESSAGE_LIMIT)


def _plain(output: str) -> str:
    # Short lines keep every pattern below cheap, whatever was printed.
    return "\n".join(line[:_LINE_LIMIT].rstrip() for line in _COLOUR.sub("", output).splitlines())


def _without_task_prefixes(text: str) -> str:
    seen = Counter(prefix.rstrip() for prefix in _TASK_PREFIX.findall(text))
    return _TASK_PREFIX.sub("", text) if max(seen.values(), default=0) > 1 else text


def _tidied(problems: tuple[Problem, ...]) -> tuple[Problem, ...]:
    short = (Problem(one_line(p.message, _MESSAGE_LIMIT), one_line(p.place, 120)) for p in problems[:50])
    return tuple(dict.fromkeys(short))[:MAX_PROBLEMS]


def _lines(pattern: str) -> Pattern:
    return Pattern(pattern, re.MULTILINE)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _tests(failures: int, passes: int, problems: tuple[Problem, ...], noun: str = "") -> ToolReport:
    counts = [
        f"{_counted(count, noun) if noun else count} {word}"
        for count, word in ((failures, "failed"), (passes, "passed"))
        if count
    ]
    return ToolReport(", ".join(counts), problems, bool(failures or problems))


def _count(word: str, line: str) -> int:
    return sum(map(int, re.findall(rf"\b(\d{{1,9}}) (?:{word})", line)))


def _sections(heading: Pattern, text: str) -> Iterator[tuple[str, str]]:
    """Each heading's name, with the text up to the next one."""
    parts = heading.compiled.split(text)
    return zip(parts[1::2], parts[2::2], strict=True)


def _first(pattern: Pattern, text: str) -> str:
    found = pattern.search(text)
    return found[1].strip() if found else ""


_PYTEST_TALLY = _lines(r"^=* ?((?:\d+ [a-z]+(?: [a-z]+)?,? )+)in [\d.]+ ?s")
_PYTEST_SHORT = _lines(r"^(?:FAILED|ERROR) ([^\s\[]+(?:\[.*?\])?)(?: - (.*))?$")
_PYTEST_HEADING = _lines(r"^_{2,} (?:ERROR (?:collecting|at \w+ of) )?(.+?) _{2,}$")
_PYTEST_CAUSE = _lines(r"^E {3,}(\S.*)")


def _pytest(text: str) -> ToolReport | None:
    if not (tallies := _PYTEST_TALLY.findall(text)):
        return None
    causes = {name: _first(_PYTEST_CAUSE, body) for name, body in _sections(_PYTEST_HEADING, text)}
    # The short summary is cut to the terminal's width, so the section's own line is preferred.
    problems = tuple(
        Problem(causes.get(".".join(name.split("::")[1:]) or name) or message, name)
        for name, message in _PYTEST_SHORT.findall(text)
    ) or tuple(Problem(cause, name) for name, cause in causes.items() if cause)
    failures = _count("failed|error", tallies[-1])
    return _tests(failures, _count("passed", tallies[-1]), problems if failures else ())


_UNITTEST_TALLY = _lines(r"^Ran (\d{1,9}) tests? in .*\n\n(OK|FAILED)(.*)")
_UNITTEST_HEADING = _lines(r"^(?:FAIL|ERROR): (\S+).*$")
_EXCEPTION = _lines(r"^(?:Uncaught )?((?:\w+\.)*\w*(?:Error|Exception)\b(?: \[\w+\])?(?::.*)?)$")


def _unittest(text: str) -> ToolReport | None:
    if not (tally := _UNITTEST_TALLY.search(text)):
        return None
    counts = {word: int(count) for word, count in re.findall(r"[(,] ?(\w+)=(\d{1,9})", tally[3])}
    failures = counts.get("failures", 0) + counts.get("errors", 0)
    problems = (Problem(_first(_EXCEPTION, body), name) for name, body in _sections(_UNITTEST_HEADING, text))
    passes = max(0, int(tally[1]) - failures - counts.get("skipped", 0))
    return _tests(failures, passes, tuple(problems) if failures else ())


_JEST_TALLY = _lines(r"^ *Tests:? +(\d+ (?:failed|passed|skipped|todo|total).*|no tests)")
_JEST_HEADING = _lines(r"^ *(?:● (?!Console$)|FAIL  (?=.*(?: > | \[ )))(.+?)(?: \[ .{0,300} \])?$")
_JEST_VALUES = _lines(r"^ *((?:Expected|Received)[\w ]*: .+)")
_ANY_LINE = _lines(r"^ *(\S.*)")


def _jest(text: str) -> ToolReport | None:
    """Vitest too."""
    if not (tallies := _JEST_TALLY.findall(text)):
        return None
    problems = tuple(
        Problem(", ".join(_JEST_VALUES.findall(body)[:2]) or _first(_ANY_LINE, body), name)
        for name, body in _sections(_JEST_HEADING, text)
    )
    tally = " ".join(tallies)  # One for each package.
    return _tests(_count("failed", tally), _count("passed", tally), problems)


_COUNT = _lines(r"^ *(\d{1,9} (?:pass|fail)(?:ed|ing)?)(?: \(.{1,12}\))?$")
_BUN_FAILED = _lines(r"^(?:\(fail\)|✗) (.+?)(?: \[[\d.]+m?s\])?$")
_BUN_CAUSE = _lines(r"^((?:error|\w*Error): (?!script ).+)")


def _counts(text: str) -> ToolReport | None:
    """Read a tally that has a line for each count: Bun, Mocha and Playwright."""
    if not (tally := " ".join(_COUNT.findall(text))):
        return None
    failures, problems = _count("fail", tally), dict[str, Problem]()
    parts = _BUN_FAILED.compiled.split(text)  # A test's error comes before its name.
    for before, name in zip(parts[:-1:2], parts[1::2], strict=True):
        cause = ", ".join(_JEST_VALUES.findall(before)[-2:]) or "".join(_BUN_CAUSE.findall(before)[-1:])
        problems.setdefault(name, Problem(cause, name))
    return _tests(failures, _count("pass", tally), tuple(problems.values()) if failures else ())


_GO_PACKAGE = _lines(r"^(ok|FAIL) *\t\S+[\t ]+(?:[\d.]+s|\(cached\)|\[\w+ failed\])")
_GO_HEADING = _lines(r"^ *(?:--- (?=FAIL)|=== RUN +)(?:FAIL: )?(\S+).*$")
_GO_FAILED = _lines(r"^ *--- FAIL: (\S+)")
_GO_CAUSE = _lines(r"^(?: +\w+\.go:\d+: |(?=panic: ))(.+)")


def _go(text: str) -> ToolReport | None:
    if not (packages := _GO_PACKAGE.findall(text)):
        return None
    causes = {
        name: cause for name, body in _sections(_GO_HEADING, text) if (cause := _first(_GO_CAUSE, body))
    }
    names = _GO_FAILED.findall(text)[:50]
    leaves = [name for name in names if not any(other.startswith(f"{name}/") for other in names)]
    problems = tuple(Problem(causes.get(name, ""), name) for name in leaves)
    failures = packages.count("FAIL")
    return _tests(failures, packages.count("ok"), problems or (_located(text) if failures else ()), "package")


_CARGO_TALLY = _lines(r"^test result: (.*)")
_CARGO_PANIC = _lines(
    r"^thread '(.{1,300}?)'(?: \(\d+\))? panicked at .*\n(.*)(?:\n +(left: .*)\n +(right: .*))?"
)
_RUSTC_ERROR = _lines(r"^error(?:\[(\w+)\])?: (.+)\n +--> (\S+?:\d+)")


def _cargo(text: str) -> ToolReport | None:
    if errors := _RUSTC_ERROR.findall(text):
        problems = tuple(Problem(f"{code} {message}".strip(), place) for code, message, place in errors)
        return ToolReport(_counted(len(problems), "error"), problems, True)
    if not (tally := " ".join(_CARGO_TALLY.findall(text))):
        return None
    failures = _count("failed", tally)
    panics = (Problem(", ".join(filter(None, why)), name) for name, *why in _CARGO_PANIC.findall(text))
    return _tests(failures, _count("passed", tally), tuple(panics) if failures else ())


_ESLINT_TALLY = _lines(r"^✖ \d+ problems? \(((\d+) errors?, \d+ warnings?)\)")
_ESLINT_FILE = _lines(r"^(\S.*\.\w+)$")
_ESLINT_ERROR = _lines(r"^ +(\d+):\d+ +error +(.+)")


def _eslint(text: str) -> ToolReport | None:
    if not (tally := _ESLINT_TALLY.search(text)):
        return None
    problems = tuple(
        Problem(re.sub(r" {2,}(\S+)$", r" (\1)", message), f"{file}:{line}")
        for file, body in _sections(_ESLINT_FILE, text)
        for line, message in _ESLINT_ERROR.findall(body)
    )
    return ToolReport(tally[1].removesuffix(", 0 warnings"), problems, tally[2] != "0")


_BIOME_TALLY = _lines(r"^Checked \d+ files? in .*(?:\nFound (\d+ errors?))?")
_BIOME_ERROR = _lines(r"^(\S+?\.\w+(?::\d+)?)(?::\d+)? (\S+) .*━\n+ +[×✖] (.+)")
_TURBO_TALLY = _lines(r"^ *Tasks: +(\d+) successful, \1 total$")


def _biome(text: str) -> ToolReport | None:
    if not (tally := "".join(filter(None, _BIOME_TALLY.findall(text)[-1:]))):
        return None
    problems = (Problem(f"{message} ({rule})", place) for place, rule, message in _BIOME_ERROR.findall(text))
    return ToolReport(tally, tuple(problems), True)


def _tasks(text: str) -> ToolReport | None:
    """Read the closing line by which a tool that runs no tests says that all went well."""
    return ToolReport(failed=False) if _TURBO_TALLY.search(text) or _BIOME_TALLY.search(text) else None


# tsc in both of its styles, mypy, gcc, javac, go build, flake8 and ruff.
_DIAGNOSTIC = _lines(
    r"^ *([^\s:(]+\.\w+)[:(](\d+)(?:[:,]\d+)?\)?(?::| -) "
    r"(?:(?:fatal )?error:? (.+)|((?:[A-Z]+\d{3,4} |undefined: |cannot |syntax error).+))"
)
_RUFF_ERROR = _lines(r"^([A-Z]+\d{3,4} .+)\n +--> (\S+?:\d+)")


def _located(text: str) -> tuple[Problem, ...]:
    return (
        *(
            Problem(error or other, f"{file}:{line}")
            for file, line, error, other in _DIAGNOSTIC.findall(text)
        ),
        *(Problem(message, place) for message, place in _RUFF_ERROR.findall(text)),
    )


def _diagnostics(text: str) -> ToolReport | None:
    problems = _located(text)
    return ToolReport(_counted(len(problems), "error"), problems, True) if problems else None


_NOT_FOUND = _lines(r"(?:^|: )([^\s:]+: (?:command )?not found|command not found: \S+)$")


def _crash(text: str) -> ToolReport | None:
    """An output that ends in an exception, or in a program that is not there."""
    ending = "\n".join(text.rstrip().rsplit("\n", 2)[-2:])
    if missing := _first(_NOT_FOUND, ending):
        return ToolReport(problems=(Problem(missing),), failed=True)
    traced = "Traceback (most recent call last)" in text and _EXCEPTION.search(ending)
    if (traced or ending.lstrip().startswith("Node.js v")) and (raised := _EXCEPTION.findall(text)):
        return ToolReport(problems=(Problem(raised[-1]),), failed=True)
    return None


_SIGN = Pattern(
    r"error|fatal|panic|exception|failed|cannot|can't|could not|unable to|denied|refused|not found|"
    r"no such|no module|missing|invalid|unknown|unrecogni[sz]ed|timed out|not set|rejected|conflict",
    re.IGNORECASE,
)
_HEADED = Pattern(r"(?:\S+ )?(?:error|fatal|panic|ERR_\w+)\b", re.IGNORECASE)
# A wrapper's report that its child failed says nothing about why.
_ECHO = Pattern(
    r"^\s*(?:at |File \"|raise |throw |> |warn|hint:|note:|make(?:\[\d+\])?: \*\*\* \[)|ELIFECYCLE|"
    r"exit(?:ed)? (?:with )?(?:code|status)|complete log of|\b(?:0|no) (?:errors|failed)|"
    r"npm \S+ (?:code|errno|path) |exited \(\d+\)|failed to push some refs|some errors were|"
    r"^(?:found )?\d+ errors?\b|^npm \S+$|^failed: +\S+#|:$|"
    r"\b\d+ (?:passed|failed)\b|\bwarn(?:ing)?\b|script failed \(code|^error context:",
    re.IGNORECASE,
)
_PASSING_TEST = Pattern(r"\(pass\)|[✓✔√]|ok |PASS")


def _guess(text: str) -> tuple[Problem, ...]:
    if raised := _EXCEPTION.findall(text):
        return (Problem(raised[-1]),)
    lines = [line.strip() for line in text.split("\n") if _SIGN.search(line)]
    lines = [line for line in lines if " " in line and not (_ECHO.search(line) or _PASSING_TEST.match(line))]
    return tuple(map(Problem, [line for line in lines if _HEADED.match(line)][:2] or lines[-1:]))
