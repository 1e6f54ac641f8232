"""Cut Markdown into its paragraphs and list items. Code, comments, tables and front matter are left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sayonce.patterns import Pattern

_FRONT_MATTER = Pattern(r"---[ \t]*\n(?=[\w-]+:|#|---)((?:.*\n){0,100}?)---[ \t]*(?:\n|\Z)")
_KEY = Pattern(r"(?m)^(\w+):(.*(?:\n[ \t-].*)*)")
_GLOB = Pattern(r"(?:[^\s,\[\]\"'{]|\{[^{}\n]{0,200}\})+")
_ALL_FILES = {"*", "**", "**/*"}
_COMMENT = Pattern(r"(?s)(`[^`\n]{1,200}`)|<!--.*?(?:-->|\Z)|<(pre|examples?)>.*?(?:</\2>|\Z)")
_FENCE = Pattern(r"[ >]*(?:(?:[-*+]|\d{1,3}\.) +)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = Pattern(r" {0,3}(#{1,6})(?: +|(?=[A-Z]))(.*)")
_UNDERLINE = Pattern(r"(?:={3,}|-{3,}) *$")
_ITEM = Pattern(r"( *(?:[-*+•]|\d{1,3}[.)]) +)(?:\[[ xX]\] )?(.*)")
_NO_PROSE = Pattern(r"$|\||[-*_= ]{3,}$|</?[\w-][^<>]*>$|!\[|\$ ")
_OWN_LINE = Pattern(r"\*\*[A-Z]|[✅❌🚫⚠]|[A-Z]{2,}\b")
_EMPHASIS = Pattern(
    r"(`[^`\n]{1,300}`)|(?<![/*])\*\*(?![/*.]\S)|(?<!\w)[*_](\w[\w ]{0,80})(?<![ _])[*_](?![\w/.]\w|\w)"
)
_IMPORT = Pattern(r"`[^`\n]{1,300}`|(?<!\S)@([\w~./-]{1,300}\.(?:md|mdc|txt))\b")


@dataclass(slots=True)
class Block:
    line: int  # Counts from 1.
    marker: str  # Of a list item, with its indentation. Empty for a paragraph.
    headings: tuple[str, ...]  # The outermost first.
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return plain(" ".join(self.lines))

    @property
    def indent(self) -> int:
        return len(self.marker) - len(self.marker.lstrip()) if self.marker else -1


def plain(text: str) -> str:
    """Return the text without emphasis, on one line."""
    return " ".join(_EMPHASIS.sub(lambda found: found[1] or found[2] or "", text).split())


def blocks_in(text: str) -> list[Block]:
    blocks: list[Block] = []
    headings: dict[int, str] = {}
    current: Block | None = None  # The one that the next line may continue.
    for number, line in enumerate(_prose_lines(text), 1):
        words, level, title = line.strip(), 0, ""
        if heading := _HEADING.match(line):
            level, title = len(heading[1]), heading[2].rstrip("# ")
        elif current and not current.marker and len(current.lines) == 1 and _UNDERLINE.match(line):
            level, title = 1 if words[0] == "=" else 2, blocks.pop().lines[0]
        if level:
            headings = {above: one for above, one in headings.items() if above < level} | {
                level: plain(title)
            }
        if level or _NO_PROSE.match(words):
            current = None
        elif item := _ITEM.match(line):
            blocks.append(current := Block(number, item[1], tuple(headings.values()), [item[2]]))
        elif current and (line[0] == " " or not _starts_anew(current.lines[-1], words)):
            current.lines.append(words)
        elif not line.startswith("    "):  # That would be a code sample.
            blocks.append(current := Block(number, "", tuple(headings.values()), [words]))
    return blocks


def imports_in(text: str) -> list[str]:
    """Return the text files that it includes with `@path`."""
    return [path for line in _prose_lines(text) if "@" in line for path in _IMPORT.findall(line) if path]


def scope_of(text: str) -> list[str] | None:
    """Return the globs to which its front matter limits it, or None if it applies only on request.

    It is not read as YAML: Cursor itself writes `globs: *.ts`, which is none.
    """
    front = _FRONT_MATTER.match(text)
    keys = {key: value.strip() for key, value in _KEY.findall(front[1] if front else "")}
    if keys.get("alwaysApply") == "true" or keys.get("trigger") == "always_on":
        return []
    listed = re.sub(
        r"(?m)(?:^|\s)(?:-\s|#.*)", " ", keys.get("paths") or keys.get("globs") or keys.get("applyTo", "")
    )
    if globs := _GLOB.findall(listed):
        return globs if _ALL_FILES.isdisjoint(globs) else []
    return None if "alwaysApply" in keys or "trigger" in keys else []


def _starts_anew(previous: str, words: str) -> bool:
    """Return whether a line is a statement of its own, and not the rest of a wrapped one."""
    is_short = len(previous) < 60 or previous.endswith((".", "!", ":", "**"))
    is_lead = words.rstrip("*").endswith(":") and not words[0].islower()
    return is_short and (is_lead or bool(_OWN_LINE.match(words)) or previous.rstrip("*").endswith(":"))


def _prose_lines(text: str) -> Iterator[str]:
    """Yield every line, without quotation marks at its start, and empty if it holds no prose."""
    front = _FRONT_MATTER.match(text)
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    fence, lines = "", []
    for line in text.expandtabs(4).replace("\u00a0", " ").split("\n"):
        mark = _FENCE.match(line)
        lines.append("" if fence or mark else line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
            fence = ""
    prose = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), "\n".join(lines))
    return (re.sub(r"^ {0,3}(?:> ?)+", "", line) for line in prose.split("\n"))
