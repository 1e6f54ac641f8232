"""Split a shell line into its simple commands, following `cd` and the variables that the line itself sets.

Agents send half-written lines too: whatever cannot be read is read as far as it goes, in linear time.
"""

from __future__ import annotations

import re
from itertools import islice, product

from sayonce.toolchain.command import ROOT, START, UNKNOWN, Command, files_into, files_listed

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)

_DEEPEST = 12
_MOST_VALUES = 50
_MOST_EXPANDED = 50_000  # Characters, since variables that hold each other grow without bound.
_SHARED = r"""(?P<arithmetic>\$\(\((?:[^()]|\([^()]*\))*\)\))|(?P<substitution>\$\(|`)
    |(?P<variable>\$\w+|\$\{[^}$`]*\})"""
_PIECE = re.compile(
    rf"""(?P<space>(?:[ \t\r]|\\\n)+)|{_SHARED}
    |(?P<process>[<>]\()
    |(?P<redirect>\d?(?:<<<|<<-?|&>>?|[<>]&|>>|>\||[<>]))
    |(?P<definition>\([ \t]*\))
    |(?P<count>\(\([^()]*\)\))
    |(?P<open>\()
    |(?P<end>;;&?|;&|&&|\|[|&]?|[;&\n)])
    |\$?'(?P<single>[^']*)'?
    |(?P<double>")
    |\\(?P<escaped>.?)
    |(?P<bare>[^\s;&|()<>`'"\\$]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED_PIECE = re.compile(rf"""\\(?P<escaped>["\\$`])|{_SHARED}|[^"\\$`]+|.""", re.VERBOSE | re.DOTALL)
_BRACES = re.compile(r"([^{}]*)\{([^{},]*,[^{}]*)\}([^{}]*)")
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "}", "fi", "done"})
_DECLARATIONS = frozenset({"export", "local", "declare", "readonly"})
_KNOWN_OUTPUT = {
    "git rev-parse --show-toplevel": ROOT,
    "git branch --show-current": "HEAD",
    "git rev-parse --abbrev-ref HEAD": "HEAD",
}

Word = list[list[str]]  # Its parts, each with the values that it may take.


def parse(line: str, folder: str = START, *, expand: bool = True) -> list[Command]:
    """Return the simple commands in the order in which they run."""
    parser = _Parser(line, folder, _MOST_EXPANDED if expand else 0)
    parser.read("", 0)
    return parser.found


def joined(folder: str, path: str) -> str:
    """Return the path as seen from that folder."""
    if re.match(r"[/~$]|[A-Za-z]:[/\\]", path):
        return path
    return f"{folder}/{path}" if len(folder) < 4096 else UNKNOWN


class _Parser:
    def __init__(self, line: str, folder: str, budget: int) -> None:
        self.line = line
        self.at = 0
        self.budget = budget
        self.folders = [folder]  # The current one last.
        self.variables: dict[str, list[str]] = {}
        self.found: list[Command] = []
        self.substituted: Command | None = None  # For the command that is being read.
        self.documents: list[tuple[Command, str, bool]] = []  # Next line's, with delimiter, and if literal.

    def read(self, closer: str, depth: int) -> None:
        """Collect commands up to `closer`, which ends a subshell or a substitution."""
        command, in_pattern = Command(), False
        while self.at < len(self.line):
            words = command.words
            word, piece = self._word(closer, depth)
            kind, text = piece.lastgroup if piece else "end", piece.group() if piece else ""
            if words or word != ["esac"]:
                words += word if words or _KEYWORDS.isdisjoint(word) else []
            else:
                in_pattern = False
            if words[:1] == ["case"] and words[2:3] == ["in"]:
                command, in_pattern = Command(), True
            elif words[:1] == ["function"] and len(words) > 1:
                words.clear()
            elif in_pattern:
                command, in_pattern = Command(), text != ")"
            elif kind == "space" or (words[:1] == ["[["] and words[-1] != "]]"):
                continue
            elif kind == "definition":
                words.clear()
            elif kind == "open":
                self._subshell(")", depth)
            elif kind == "redirect":
                self._redirect(command, text.lstrip("0123456789"), closer, depth)
            elif kind != "count" and (words or command.writes or command.reads or text != "\n"):
                command.ended_by = text
                self._finish(command)
                command = Command(piped_from=command if text in ("|", "|&") else None)
                in_pattern = text in (";;", ";;&", ";&")
                if text == closer:
                    return
            if text == "\n":
                self._read_documents(depth)
        self._finish(command)

    def _word(self, closer: str, depth: int) -> tuple[list[str], re.Match[str] | None]:
        """Read one word. Return what it expands to, and the piece that ended it."""
        parts: Word = []
        while piece := _PIECE.match(self.line, self.at):
            self.at, kind, text = piece.end(), piece.lastgroup, piece.group()
            if kind == "bare" and not parts and text.startswith("#"):
                self._rest_of_line()
            elif kind == "bare" and self.budget and (braces := _BRACES.fullmatch(text)):
                parts += [[braces[1]], braces[2].split(","), [braces[3]]]
            elif kind in ("single", "escaped", "bare"):
                parts.append([piece[kind]])
            elif kind == "double":
                parts += self._quoted('"', depth)
            elif kind in ("variable", "arithmetic", "substitution", "process") and text != closer:
                values = self._expanded(piece, depth)
                whole = text == "$(" or (parts and parts[0][0].endswith("="))
                parts.append(values if whole else " ".join(values).split() or [""])
            elif kind == "open" and parts and parts[-1][0].endswith(tuple("=@!?*+")) and depth < _DEEPEST:
                parts.append([" ".join(self._listed(depth + 1))])  # An array, or a pattern's alternatives.
            else:
                break
        values = ["".join(one) for one in islice(product(*parts), _MOST_VALUES)] if parts else []
        return values, piece

    def _listed(self, depth: int) -> list[str]:
        values: list[str] = []
        while True:
            word, piece = self._word(")", depth)
            values += word
            if not piece or piece.group() == ")":
                return values

    def _quoted(self, closer: str, depth: int) -> Word:
        parts: Word = [[""]]
        while piece := _QUOTED_PIECE.match(self.line, self.at):
            self.at = piece.end()
            if piece.group() == closer:
                break
            literal = piece.lastgroup in (None, "escaped")
            parts.append([piece["escaped"] or piece.group()] if literal else self._expanded(piece, depth))
        return parts

    def _expanded(self, piece: re.Match[str], depth: int) -> list[str]:
        if piece.lastgroup == "arithmetic":
            return [UNKNOWN]
        if piece.lastgroup == "variable":
            name = re.sub(r"[${}]|\[[@*]\]|:[-?].*", "", piece.group())
            if not self.budget:
                return [piece.group()]
            values = self.folders[-1:] if name == "PWD" else self.variables.get(name)
            values = values or [piece.group().removesuffix("}").partition(":-")[2] or f"${name}"]
            values = " ".join(values).split() or [""] if "[@]" in piece.group() else values
            self.budget = max(0, self.budget - sum(map(len, values)))
            return values
        before = len(self.found)
        self._subshell("`" if piece.group() == "`" else ")", depth)
        self.substituted = self.found[-1] if len(self.found) > before else None
        match self.found[-1].words if self.budget and len(self.found) == before + 1 else []:
            case ["pwd"]:
                return self.folders[-1:]
            case ["which", program] | ["command", "-v", program]:
                return [program]
            case ["ls" | "find" | "grep" | "rg", *_] | ["git", "ls-files", *_]:
                return files_listed(self.found[-1]) or [UNKNOWN]
            case words:
                return [_KNOWN_OUTPUT.get(" ".join(words), UNKNOWN)]

    def _subshell(self, closer: str, depth: int) -> None:
        if depth < _DEEPEST:
            outside, self.folders = self.folders, self.folders[-1:]
            self.read(closer, depth + 1)
            self.folders = outside

    def _redirect(self, command: Command, operator: str, closer: str, depth: int) -> None:
        while self.line.startswith((" ", "\t"), self.at):
            self.at += 1
        start = self.at
        word, piece = self._word(closer, depth)
        self.at = piece.start() if piece else self.at
        if operator == "<<<":
            command.document = " ".join(word)
        elif operator.startswith("<<"):
            self.documents.append((command, "".join(word), self.line[start : self.at] != "".join(word)))
        elif not operator.endswith("&"):
            (command.reads if operator == "<" else command.writes).extend(word)

    def _finish(self, command: Command) -> None:
        command.folder, words = self.folders[-1], command.words
        command.substituted, self.substituted = self.substituted, None
        match words:
            case ["for" | "select", *loop]:
                if loop:
                    self.variables[loop[0]] = loop[2:]
                return
            case ["read", *_, name] | ["IFS=", "read", *_, name]:
                self.variables[name] = files_into(command)
            case ["cd" | "pushd", *arguments] if arguments != ["-"]:
                place = next((word for word in arguments if not word.startswith("-")), "~")
                self.folders.append(joined(command.folder, place))
            case ["cd" | "popd", *_]:
                self.folders = self.folders[:-1] or [UNKNOWN]
        settings = [ASSIGNMENT.match(word) for word in words]
        if all(settings) or words[0] in _DECLARATIONS:
            self.variables.update({setting[1]: [setting[2]] for setting in settings if setting})
        if words or command.writes or command.reads:
            self.found.append(command)

    def _rest_of_line(self) -> str:
        end = self.line.find("\n", self.at)
        start, self.at = self.at, len(self.line) if end < 0 else end
        return self.line[start : self.at]

    def _read_documents(self, depth: int) -> None:
        documents, self.documents = self.documents, []
        for command, delimiter, literal in documents:
            lines = []
            while self.at < len(self.line):
                text = self._rest_of_line()
                self.at = min(self.at + 1, len(self.line))
                if text.strip() == delimiter:
                    break
                lines.append(text)
            command.document = "\n".join(lines)
            if not literal and depth < _DEEPEST:  # Its substitutions are run.
                inner = _Parser(command.document, command.folder, 0)
                inner._quoted("", depth + 1)
                self.found += inner.found
