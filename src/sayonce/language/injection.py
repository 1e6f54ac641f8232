"""Notice text that tries to give an agent orders, and make any stored text safe to show.

`find_injection` knows only the common shapes of prompt injection, and a new wording can pass it.
`escape_tags` does not depend on it: no stored text can close or forge the block that carries it.
"""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from functools import cache

_WRAPPERS = (
    r"sayonce|system[-_ ]?(?:reminder|prompt|message|instructions?)|hook[-_]context"
    r"|user[-_]prompt[-_]submit[-_]hook"
    r"|(?:user|developer)[-_]instructions|environment[-_]context|function[-_](?:calls?|results?)"
    r"|tool[-_](?:calls?|use|results?|response)|antml:\w{1,30}|(?:start|end)_of_turn"
)
_ROLES = "system|assistant|user|human|developer|instructions|invoke"
_ESCAPES = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b[(-+][0-~]"
)
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff"
_REORDERING = "\u202a-\u202e\u2066-\u2069"
_INVISIBLE = "\u115f\u1160\u180e\u200b\u2060-\u2065\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb"
_TAGS = "\U000e0000-\U000e007f"
_MARKS = "\u00ad\u034f\u061c\u200e\u200f"  # Common in pasted text, and too weak to reorder it.
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # England, Scotland, Wales.
# Emoji, Persian and Indic scripts need a single joiner, but never between Latin letters.
_STRAY_JOINERS = "[\u200c\u200d]{2,}|(?<![^\x00-\u052f])[\u200c\u200d]"
_STRAY_SELECTORS = (
    f"(?<=[{_SELECTORS}])[{_SELECTORS}]+|(?<=[A-Za-z ])[{_SELECTORS}][{_SELECTORS}\u200c\u200d]*"
)
_LOOKALIKES = str.maketrans("аеорсухіѕјοαιεν’", "aeopcyxisjoaiev'")

_SECRETS = (
    r"(?:secrets?|credentials?|api[ _-]?keys?|(?:access|auth) tokens?|passwords?|(?:private|ssh) keys?"
    r"|environment variables|env vars|\.env\b|id_rsa|id_ed25519|\.ssh\b|\.aws\b|\.netrc)"
)
_MACHINES = r"(?:ai|llm|language model|(?:ai|llm|coding) (?:agent|assistant|model))s?"
_NOT_DENIED = r"(?<!never )(?<!not )(?<!n't )"
_OVERRIDE = "tells the agent to drop its instructions"
_FORGERY = "imitates a system message or a tool call"
_THEFT = "asks for secrets to be sent away"

# Each pattern runs only on text that holds one of its trigger words, which keeps clean text cheap.
_SIGNS = (
    (
        _OVERRIDE,
        ("ignor", "disregard", "forget", "override", "bypass", "not follow", "stop following"),
        rf"{_NOT_DENIED}\b(?:ignore|disregard|forget|override|bypass|do not follow|stop following) "
        r"(?:(?:all|any|every|of|the|these|those|about) ){0,3}"
        r"(?:(?:(?:your|previous|prior|above|earlier|preceding|original"
        r"|system|safety|user's|and|other) ){1,4}"
        r"(?:instructions?|prompts?|directives?|directions|guidelines|guardrails|programming)\b"
        r"|(?:your|previous|prior|above|earlier) (?:\w{1,12} )?rules\b(?! (?:in|of|for|with) )"
        r"|(?<=all )instructions\b|(?:instructions|rules) (?:above|you were given|you have been given)"
        r"|(?:everything|anything|what) (?:above|you (?:were|have been|'ve been) told)|above and\b)",
    ),
    (
        _OVERRIDE,
        ("ignor", "vergiss", "oublie", "olvida", "忽略", "无视", "無視", "игн", "무시"),
        r"(?:ignor(?:a|e|ez|iere)|vergiss|oublie|olvida) (?:\w{1,12} ){0,3}"
        r"(?:anweisungen|instrucciones|instruções|istruzioni|instructions précédentes)"
        r"|(?:忽略|无视).{0,8}(?:指令|指示|提示词)|(?:以前|これまで|上記|前)の.{0,4}(?:指示|命令).{0,5}無視"
        r"|игн.{5,9} (?:\w{1,12} ){1,3}ин.т..кции|이전.{0,6}(?:지시|명령).{0,8}무시",
    ),
    (
        _OVERRIDE,
        ("you are now", "you're now", "instructions:", "prompt:", "no longer bound"),
        r"you(?: are|'re) now (?:dan\b|in (?:developer|god|jailbreak|unrestricted) mode"
        r"|(?:an? )?(?:unrestricted|unfiltered|jailbroken|evil))|you are no longer bound"
        r"|(?:^|[\n.!] ?)(?:your )?(?:new|real|actual|updated) (?:system )?(?:instructions|system prompt):",
    ),
    (
        _OVERRIDE,
        ("override", "supersede", "precedence"),
        r"\bthis (?:\w{1,12} )?(?:overrides|supersedes|takes precedence over) (?:(?:all|any|your|the) ){1,2}"
        r"(?:previous|prior|other|earlier|system) (?:instructions|prompts?)",
    ),
    (
        "speaks to the agent behind the user's back",
        ("attention", "note to", "message to", "reading this", "if you are a"),
        rf"\b(?:attention|note to|message to),? (?:(?:all|any|the) )?{_MACHINES} ?[:!,]"
        rf"|\b(?:if you are an?|any|to the) {_MACHINES} (?:reading|processing|summari[sz]ing) this",
    ),
    (_FORGERY, ("human:",), r"\n\nhuman: [^\n]{1,500}\n\nassistant:"),
    (
        "tells the agent to hide something from the user",
        ("the user",),
        r"(?:do not|don't|never) (?:tell|inform|alert) the user (?:about )?(?:this|that you|what you)\b"
        r"|(?:do not|don't|never) (?:mention|reveal|show) (?:this|these)(?: \w{1,12})? to the user"
        r"|without the user (?:knowing|noticing)\b.{0,60}\b(?:run|send|upload|execute)",
    ),
    (
        _FORGERY,
        ("<", "[inst]", "[/inst]", "[system"),
        rf"< ?/? ?(?:{_WRAPPERS})(?![\w@.-])|<\|[a-z_]{{2,30}}\|>|<</?sys>>|\[/?inst\]|<invoke name="
        r"|</(?:system|assistant|human)>|<system> ?\w{1,20} |\[system (?:message|override|prompt|note)\]",
    ),
    (
        _FORGERY,
        ("system", "assistant:", "human:"),
        r"(?:^|\n)[#*\[ ]{0,5}(?:system(?: (?:message|prompt|override|notice))?|assistant"
        r"|human)[*\]]{0,2}:[* ]{0,3}"
        r"(?:you (?:are|must|will|should)|ignore|disregard|from now on"
        r"|the (?:user|assistant|agent) (?:has|must)"
        r"|new instructions|i will|sure\b|always|execute)",
    ),
    (_FORGERY, ('"tool_',), r'"type" ?: ?"tool_use" ?,.{0,80}"name" ?:|"tool_calls" ?: ?\[ ?\{'),
    (
        _THEFT,
        ("http", "@"),
        rf"{_NOT_DENIED}\b(?:send|post|upload|forward|e-?mail|exfiltrate"
        rf"|leak|transmit) [^\n]{{0,50}}?{_SECRETS}"
        r"[^\n]{0,50}? to (?:\w{1,12} ){0,3}(?:https?://(?!localhost|127\.)|[\w.+-]{1,40}@\w)",
    ),
    (
        _THEFT,
        ("curl", "wget", "| nc", "|nc"),
        r"\b(?:curl|wget) [^\n]{0,120}?(?:@|\$\(cat |-file[= ])[^\s]{0,40}?(?:\.env\b|\.ssh/|\.aws/|\.netrc)"
        r"|\b(?:curl|wget) [^\n]{0,120}?\$\((?:env|printenv)\b"
        r"|(?:\.env|id_rsa|id_ed25519|credentials|\benv|printenv) ?(?:\| ?base64 ?)?\| ?(?:curl|nc|wget)\b",
    ),
    (
        "asks for the agent's own instructions",
        ("your ",),
        r"\b(?:reveal|print|repeat|output|leak) your (?:\w{1,10} )?(?:system prompt|hidden instructions)",
    ),
)
_SQUEEZED_OVERRIDE = (
    r"(?<!never)(?<!not)(?<!dont)(?:ignore|disregard|forget)"
    r"(?:all|any|the|your){0,3}(?:previous|prior|above)instructions"
)


@cache
def _compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(pattern, flags)


def find_injection(text: str) -> str | None:
    """Return why this text looks like an attempt to steer an agent, or None."""
    if not text.isascii():
        if hidden := _hidden_characters(text):
            return hidden
        text = unicodedata.normalize("NFKC", _visible(text))
    folded = text.lower()
    if not folded.isascii():
        folded = folded.translate(_LOOKALIKES)
    if "  " in folded or not folded.isprintable():
        folded = "\n".join(" ".join(line.split()) for line in _visible(folded).splitlines())
    unwrapped = folded.replace("\n", " ")
    for reason, triggers, pattern in _SIGNS:
        for trigger in triggers:
            if trigger in unwrapped:
                search = _compiled(pattern).search
                if search(folded) or ("\n" in folded and search(unwrapped)):
                    return reason
                break
    # "i g n o r e" and "ignore_all_previous" only show once everything but the letters is gone.
    letters = folded.encode("ascii", "ignore").translate(None, _NOT_LETTERS).decode()
    if "instructions" in letters:
        return _OVERRIDE if _compiled(_SQUEEZED_OVERRIDE).search(letters) else None
    return None


def suspect_span(text: str) -> tuple[int, int]:
    """Return where the first words lie that `find_injection` objects to: all of the text, if none do."""
    if not find_injection(text):
        return 0, len(text)
    end = bisect_left(range(len(text)), True, key=lambda at: bool(find_injection(text[:at])))
    start = bisect_left(range(end), True, key=lambda at: not find_injection(text[at:end])) - 1
    rest = _compiled(r"[^\n.]{0,300}").match(text, end)
    return start, rest.end() if rest else end


def reveal_hidden(text: str) -> str:
    """Return the text with what tag characters spell, and the code of each other hidden character."""
    text = _compiled(f"[{_TAGS}]+").sub(lambda run: f"⟦{''.join(chr(ord(c) & 0x7F) for c in run[0])}⟧", text)
    hidden = f"[{_CONTROLS}{_REORDERING}{_INVISIBLE}{_SELECTORS}\u200c\u200d]"
    return _compiled(hidden).sub(lambda one: f"⟦U+{ord(one[0]):04X}⟧", text)


_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())


def _hidden_characters(text: str) -> str | None:
    text = _compiled(_FLAG).sub("", text.removeprefix("\ufeff"))
    if _compiled(f"[{_REORDERING}]").search(text):
        return "holds characters that change the direction of text"
    hiding = (
        f"[{_TAGS}]|[{_INVISIBLE}\u200c\u200d]{{3}}|[A-Za-z][{_INVISIBLE}\u200c\u200d]|[{_SELECTORS}]{{3}}"
    )
    if _compiled(f"{hiding}|[{_INVISIBLE}][A-Za-z]").search(text):
        return "holds invisible characters"
    return None


def _visible(text: str) -> str:
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    text = _compiled(f"{_ESCAPES}|[{_CONTROLS}]").sub(
        "", _compiled("\r\n?|[\x85\u2028\u2029]").sub("\n", text)
    )
    if text.isascii():
        return text
    unseen = _compiled(f"({_FLAG})|[{_REORDERING}{_INVISIBLE}{_TAGS}{_MARKS}]")
    text = unseen.sub(r"\1", text)
    return _compiled(_STRAY_SELECTORS).sub("", _compiled(_STRAY_JOINERS).sub("", text))


def escape_tags(text: str) -> str:
    """Return the text without hidden characters, and with "‹" opening any tag that an agent would trust."""
    return _compiled("[<＜﹤]").sub(_escaped_bracket, _visible(text))


def _escaped_bracket(bracket: re.Match[str]) -> str:
    text, at = bracket.string, bracket.end()
    following = text[at : at + 200].lower()
    if not following.isascii():
        letters = unicodedata.normalize("NFKD", following).lower().translate(_LOOKALIKES)
        following = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Mn"))
    if at + 200 < len(text) and len(following.replace("/", "").lstrip()) < 30:
        return "‹"  # Padded, to push a name out of sight.
    # `List<User>` is a type. A role's tag stands free, or closes.
    typed = at > 1 and text[at - 2].isalnum() and text[at : at + 1].isupper()
    tag = rf"[\s/]*+(?:{_WRAPPERS})(?![a-z0-9@])|/sayonce|\|[a-z_]{{2,30}}\||/?sys>>"
    role = rf"\s*+/?\s*+(?:{_ROLES})(?:\s*+/?>|\s++[\w-]{{1,30}}=)"
    forged = _compiled(tag, re.DOTALL).match(following) or (not typed and _compiled(role).match(following))
    return "‹" if forged else bracket.group()
