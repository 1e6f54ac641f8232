"""Show that redaction and every regular expression in the package take time in step with their input.

    python benchmarks/patterns.py

Patterns are found in the modules' variables and in their calls of `re`; one that is put together at run
time is not. Each is used as the package uses it, on texts made from its own parse tree: the way to a
repeat, that repeat many times, and an ending that fails. Exits 1 if any grows faster than its input.
"""

import ast
import importlib
import pkgutil
import re
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path
from re import _parser

import sayonce
from sayonce.edge import redact

SMALL, LARGE = 2_000, 16_000
MOST_GROWTH = 24  # Linear is 8, and quadratic 64.
NOISE = 0.01  # Seconds of processor time.
GIVE_UP = 2.0
ANCHORED = {"match", "fullmatch"}
METHODS = {*ANCHORED, "search", "findall", "finditer", "sub", "subn", "split"}
LETTERS = "a 1A.-_/\n\t:\"'<(=`*#@\0"
CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def found():
    """(where, pattern, the method that costs most among those it is used with)."""
    names = [m.name for m in pkgutil.walk_packages(sayonce.__path__, "sayonce.") if "__main__" not in m.name]
    modules = [importlib.import_module(name) for name in names if not name.startswith("sayonce.tray.")]
    trees = {module: ast.parse(Path(module.__file__).read_text("utf-8")) for module in modules}
    patterns, uses = {}, defaultdict(set)
    for module, tree in trees.items():
        for name, value in vars(module).items():
            for pattern in patterns_in(value) if name.isupper() else ():
                patterns.setdefault(pattern, f"{module.__name__}.{name}")
        for node in ast.walk(tree):
            for pattern, method in uses_at(node, vars(module)):
                patterns.setdefault(pattern, f"{module.__name__}:{node.lineno}")
                uses[pattern].add(method)
    for hint, source in redact._IN_CONTEXT:
        patterns[re.compile(source)] = f"sayonce.edge.redact, at {hint}"
    for pattern, where in patterns.items():
        yield where, pattern, min(uses[pattern]) if set() < uses[pattern] <= ANCHORED else "findall"


def patterns_in(value):
    if isinstance(value, dict | list | tuple):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from patterns_in(item)
    elif isinstance(value, re.Pattern):
        yield value
    elif isinstance(source := getattr(value, "_source", None), str):  # One that is compiled at first use.
        yield re.compile(source, value._flags)


def uses_at(node, variables):
    def value_of(expression):
        if any(isinstance(part, ast.Call) for part in ast.walk(expression)):
            return None
        try:
            return eval(ast.unparse(expression), dict(variables))
        except (NameError, AttributeError):  # It depends on a local variable.
            return None

    match node:
        case ast.Call(ast.Attribute(ast.Name("re"), method), [source, *_]) if method in METHODS:
            flags = [flag for part in [*node.args[1:], *node.keywords] if (flag := flag_in(part))]
            if isinstance(text := value_of(source), str | bytes):
                yield re.compile(text, sum(flags)), method
        case ast.Attribute(ast.Attribute(owner, "compiled") | owner, method) if method in {
            *METHODS,
            "within",
        }:
            for pattern in patterns_in(value_of(owner)):
                yield pattern, method


def flag_in(node):
    return sum(getattr(re, name) for name in re.findall(r"\bre\.([A-Z]+)\b", ast.unparse(node)))


def letters_of(operation, argument):
    """Some characters that this one-character item matches."""
    match operation.name:
        case "LITERAL":
            return [chr(argument)]
        case "NOT_LITERAL":
            return [letter for letter in LETTERS if letter != chr(argument)]
        case "ANY":
            return list(LETTERS.replace("\n", ""))
        case "RANGE":
            return [
                chr(argument[0]),
                *(letter for letter in LETTERS if argument[0] <= ord(letter) <= argument[1]),
            ]
        case "CATEGORY":
            kind = CATEGORIES[argument.name.rpartition("_")[2]]
            return [letter for letter in LETTERS if bool(re.match(kind, letter)) != ("NOT" in argument.name)]
        case "IN":
            listed = [letter for item in argument for letter in letters_of(*item)]
            negated = argument[0][0].name == "NEGATE"
            return [letter for letter in LETTERS if letter not in listed] if negated else listed
    return []


def walk(items, before, repeats):
    """Return a text that these items match, and note each long repeat with the way to it."""
    text = ""
    for operation, argument in items:
        match operation.name:
            case "BRANCH":
                text += [walk(branch, before + text, repeats) for branch in argument[1]][0]  # noqa: RUF015
            case "SUBPATTERN":
                text += walk(argument[3], before + text, repeats)
            case "ATOMIC_GROUP":
                text += walk(argument, before + text, repeats)
            case "ASSERT" | "ASSERT_NOT":
                walk(argument[1], before + text, repeats)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, body = argument
                once = walk(body, before + text, repeats)
                if most > 8:
                    units = letters_of(*body[0])[:12] if len(body) == 1 else []
                    repeats.update((before + text, unit) for unit in [once, *units] if unit)
                text += once * least
            case _:
                text += "".join(letters_of(operation, argument)[:1])
    return text


def attacks(pattern):
    """Texts as (start, what is repeated)."""
    repeats = set()
    walk(_parser.parse(pattern.pattern, pattern.flags), "", repeats)
    for way, unit in sorted(repeats):
        yield from [
            (way, unit),
            (way, f"{unit}."),
            (way, f"{unit} "),
            ("", way + unit),
            ("", f"{way}{unit} "),
        ]


def seconds(run, text):
    signal.setitimer(signal.ITIMER_VIRTUAL, GIVE_UP)
    start = time.thread_time()
    try:
        run(text)
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - start


def too_slow(run, texts, binary=False):
    """What to say of the first text on which the time outgrows the input, if there is one."""
    for start, unit in dict.fromkeys(texts):
        small, large = (f"{start}{unit * (size // len(unit))}\x01!" for size in (SMALL, LARGE))
        if binary:
            small, large = small.encode(), large.encode()
        # Three tries, since a garbage collection may fall into one.
        if all(
            (cost := seconds(run, large)) > NOISE and cost > MOST_GROWTH * seconds(run, small)
            for _ in range(3)
        ):
            return f"{start!r} + {unit!r} * n takes {cost * 1000:,.0f} ms for {LARGE:,} characters"
    return None


def give_up(*_):
    raise TimeoutError


def main():
    signal.signal(signal.SIGVTALRM, give_up)
    patterns = list(found())
    verdicts = [
        (where, too_slow(getattr(pattern, method), attacks(pattern), isinstance(pattern.pattern, bytes)))
        for where, pattern, method in patterns
    ]
    at_redaction = [text for where, pattern, _ in patterns if ".redact" in where for text in attacks(pattern)]
    verdicts.append(("redaction as a whole", too_slow(redact.redact, at_redaction)))
    slow = [f"{where}: {verdict}" for where, verdict in verdicts if verdict]
    print(
        *slow, f"{len(patterns)} patterns and redaction as a whole: {len(slow)} worse than linear.", sep="\n"
    )
    return bool(slow)


if __name__ == "__main__":
    sys.exit(main())
