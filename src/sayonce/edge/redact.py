"""Take out what must never reach the disk: private blocks, secrets, and our own injected text.

Every repeat in a pattern is bounded or possessive, so the time is linear in the text.
Redacting twice gives the same result as once: a spooled event is redacted again at ingest.
"""

import re
from collections.abc import Sequence
from typing import Any

MASK = "[redacted]"

_TOKENS = (
    r"sk-(?:ant-|proj-|svcacct-|or-)[\w-]{12,}+",
    r"sk-(?=[\w-]{0,40}[\dA-Z])[\w-]{20,}+",
    r"[spr]k_(?:live|test)_\w{10,}+",
    r"(?:gh[pousr]|github_pat|whsec|shp(?:at|ss|ca)|dop_v1|lin_api|sb_secret)_\w{16,}+",
    r"(?:hf|npm|gsk|sbp|r8|ntn)_[A-Za-z0-9]{30,}+",
    r"(?:dckr_pat_|sntry[su]_|glsa_|figd_|pcsk_|ATATT3|dp\.(?:pt|st\.[a-z]{1,20})\.)[\w=-]{20,}+",
    r"(?:glpat|glrt|xox[a-z]|xapp|xai|pplx|GOCSPX|tvly|nvapi|tskey)-(?=[\w-]{0,40}[\dA-Z])[\w-]{10,}+",
    r"dapi[0-9a-f]{32}",
    r"sayonce_team_[\w-]{43}",
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]{20,}+",  # A PEM block in base64, as a kubeconfig holds it.
    r"pypi-AgE[\w-]{20,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"AIza[\w-]{30,}+",
    r"(?:ya29|hvs)\.[\w.-]{20,}+",
    r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
)
# A token also starts after a diff's minus, and after an escape such as \n, %3D or a colour code.
# One whose prefix ends no ordinary word may follow anything, as in a file named key_ghp_….
_EDGE = (
    r"(?:\b(?<![\w-]-)|(?=gh[pousr]_[^\W_]{30}|github_pat_|sk-ant-|[sr]k_live_|xox[a-z]-|glpat-)"
    r"|(?<=\\[nrt])|(?<=\\n-)|(?<=%[23][\dA-F])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
)
_TOKEN = re.compile(rf"{_EDGE}(?:{'|'.join(_TOKENS)})", re.ASCII)
_LONG_WORD = re.compile(r"(?<!\S)\S{12,}+")  # Every token lies in one, and they are far cheaper to find.

_KEYISH = r"(?=[\w+/=:-]{0,40}\d)([\w+/=:-]{20,}+)"
_VARIABLE = r"\b[A-Z][A-Z\d_]{0,60}(?:PASSWORD|SECRET|TOKEN|_KEY)"

# Each masks its last group, and runs only on text that holds its hint.
_IN_CONTEXT = (
    ("://", r"://[^\s/:@]{0,256}+:([^\s/]{1,256})@(?=[\w\[])"),
    ("://", r"://[\w.-]{1,64}+:(?!\d{0,5}/)([\w+/=]{6,256}+)@(?=\w)"),
    ("://", r"://([\w-]{32,256}+)@"),
    ("hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)"),
    ("authorization", r"""(?i)authorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?"""
                      r"""(?:bearer|basic|token|bot|apikey) {1,3}([\w.~+/=:-]{6,}+)"""),
    ("bearer", r"(?i)\bbearer {1,3}(?=[\w.~+/-]{0,60}\d)([\w.~+/=-]{16,}+)"),
    ("cookie", r"""(?i)\bcookie\\?["']?: {0,3}\\?["']?([\w.-]{1,64}+=[^\n"']{6,}+)"""),
    ("curl", r"""\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =]?["']?[^\s:]{1,100}+:([^\s"'$]++)"""),
    ("mysql", r"""\bmysql\w{0,6} [^\n]{0,200}?(?<= )-p["']?([^\s"'$]{3,}+)"""),
    ("sshpass", r"""\bsshpass -p ?["']?([^\s"'$]++)"""),
    ("login", r"""\b(?:docker|podman|az) login [^\n]{0,200}?(?<= )-p ["']?([^\s"'$]{3,}+)"""),
    ("redis-cli", r"""\bredis-cli [^\n]{0,200}?(?<= )-a ["']?([^\s"'$]{3,}+)"""),
    ("identified by", r"(?i)\bidentified by '([^'\n]{1,200}+)'"),
    ("password '", r"\bPASSWORD '([^'\n]{1,200}+)'"),
    ("</", r"(?i)<\w{0,20}(?:password|secret|token|apikey)>([^<\s]{4,400}+)</"),
    (":aa", r"\d{8}:(AA[\w-]{30,}+)"),  # A Telegram bot.
    ('"auth"', r'"auth": ?"([\w+/=]{12,}+)"'),
    ("key=", rf"[?&]key={_KEYISH}"),
    ("_key", rf"""[A-Z\d]_KEY["']?[ ]?[=:][ ]?["']?{_KEYISH}"""),
    ("_pat", rf"""[A-Z\d]_PAT["']?[ ]?[=:][ ]?["']?{_KEYISH}"""),
    ("value", rf"""{_VARIABLE}"?,?\s{{0,40}}+"?value"?: ?["']?([^\s"',]{{4,}}+)"""),
    ("env", rf"""{_VARIABLE}["'], ?["']{_KEYISH}"""),  # The default in `getenv`.
    ("private-lines", r"Private-Lines: \d{1,3}\s{1,2}([\w+/=\r\n]{20,}+)"),
    ("machine", r"\blogin\s{1,9}+\S{1,100}+\s{1,9}+password\s{1,9}+(\S{3,200}+)"),  # A .netrc.
    ("sig", r"(?i)[?&](?:sig|signature|x-amz-signature)=([\w%+/=-]{16,}+)"),
)  # fmt: skip

_PASSWORD = r"pass(?:word|wd|phrase)|(?<=[_-])p(?:ass|wd)|(?<=;)pwd|\b(?-i:PASS)(?==)"
_NAME = (
    rf"(?P<password>{_PASSWORD})|secret|token|credentials?|authorization|_auth"
    r"|(?:api|access|private|secret|signing|encryption|master|account|license|auth)[_ -]?key(?:_base)?"
)
_NAME_HINTS = ("pass", "pwd", "secret", "token", "credential", "auth", "key")
_WHICH = r"(?:_?\d{1,2}|_(?:prod|production|live|staging|dev|test|old|new))?"
_SECRET_NAME = re.compile(rf"(?:{_NAME}){_WHICH}$", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"""(?:{_NAME}){_WHICH}(?:\\?["'`])?\]?
    (?P<sign>(?::\ str)?[ \t]{{0,20}}(?::=|=>|=(?!=))[ \t]{{0,20}}
        |[ \t]{{0,3}}:(?!:)[ \t]{{0,20}}|\ is:?\ |\ )
    (?:(?P<quote>\\?["'`])(?P<quoted>[^\n]{{1,400}}?)(?P=quote)|["']?(?P<bare>[^\s"'`]{{1,4000}}+))""",
    re.IGNORECASE | re.VERBOSE,
)
# In YAML, the value may be the more deeply indented lines below its name.
_BLOCK = re.compile(
    rf"""^(?P<indent>[ \t]{{0,40}}+)(?:-\ )?[\w.-]{{0,60}}?(?:{_NAME}){_WHICH}:
    \ {{1,9}}[|>][+-]?\ {{0,9}}\r?\n
    (?P<lead>(?P=indent)[ \t]{{1,40}}+)(?P<value>[^\r\n]++(?:\r?\n(?P=lead)[^\r\n]*+)*+)""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# What stands for a secret: $NAME, $(command) or a template's field, but not $uper5ecret.
_PLACEHOLDER = re.compile(
    r"\[redacted\]|[{<]|\$(?:[({]|\d$|env:|(?:[A-Z_][A-Z\d_]{0,80}+|[A-Za-z_]{1,80}+\d?)(?![\w!@#%^*+]))"
)
_NOT_A_VALUE = re.compile(
    r"%[(s]|\*+$|\.\.\.|--?[a-z]|~?\.{0,2}/[a-z]+/|[|>][+-]?$"
    # A call or a subscript. A digit amid letters, as in aB3x(9, is no name's.
    r"|(?:[A-Za-z_.]{1,80}+|[a-z_][a-z\d_.]{0,80}+"
    r"|[A-Za-z_.]{1,80}+(?:16|32|64|256|512)[A-Za-z_.]{0,40}+)[(\[]"
    r"|[a-z_]{1,40}\.[A-Za-z_.]{1,80}$"
    r"|(?:self|this|req|request|form|config|settings|process\.env)\.[\w.]{1,80}$"
    r"|(?:PASSED|FAILED|SKIPPED|ERROR|SecretStr)$|[A-Z][A-Za-z\d]{0,30}(?:Token|String|Error)$"
    r"|(?i:none|null|nil|true|false|undefined|await|new|required|optional|bearer|basic"
    r"|[a-z_]{0,30}(?:password|token|secret|key))$"
    r"|(?i:[&*]?(?:str|string|text|int|number|bool|boolean|bytes|any|option|optional|secret))"
    r"(?:[!?]?$|[)<>\[\]|])"
)
_RANDOM = re.compile(r"\d|[a-z][A-Z].{0,20}[a-z][A-Z]|[A-Za-z][!@#%^&*+][A-Za-z]")

_PRIVATE_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_OWN_TAG = re.compile(r"(?:<|&lt;)(/?)sayonce(?: [^<>\n]{0,200}?)?(?:>|&gt;)")
_KEY_TAG = re.compile(r"-----(?:BEGIN|(END)) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def redact(text: str, patterns: Sequence[str] = ()) -> str:
    """`patterns` are the user's own regular expressions, masked wherever they match."""
    if len(text) < 16 and text.isalnum() and not patterns:  # No known secret is one short word.
        return text
    text = drop_blocks(text)
    for pattern in patterns:
        text = re.sub(pattern, lambda match: MASK if match[0] else "", text)
    text = _LONG_WORD.sub(lambda word: _TOKEN.sub(MASK, word[0]), text)
    lower = text.lower()
    for hint, pattern in _IN_CONTEXT:
        if hint in lower:
            text = re.sub(pattern, _mask_group, text)
    if not any(hint in lower for hint in _NAME_HINTS):
        return text
    if ": |" in text or ": >" in text:
        text = _BLOCK.sub(lambda match: _mask_group(match, "value"), text)
    return _mask_assignments(text)


def drop_blocks(text: str) -> str:
    """The part of redaction that spans lines, and so must see a text before it is cut."""
    text = _UNSTORABLE.sub("\ufffd", text)
    if "<" in text:
        text = _without(_PRIVATE_TAG, text, "", drop_unclosed=True)
    if "sayonce" in text:
        text = _without(_OWN_TAG, text, "", drop_unclosed=False)
    return _without(_KEY_TAG, text, MASK, drop_unclosed=True) if "PRIVATE KEY" in text else text


def names_a_secret(key: str, value: Any) -> bool:
    """Is this a pair such as {"password": "..."} in structured input?"""
    return isinstance(value, str) and len(value) > 2 and bool(_SECRET_NAME.search(key[-40:]))


def _without(tags: re.Pattern[str], text: str, replacement: str, *, drop_unclosed: bool) -> str:
    kept: list[str] = []
    depth = position = opened = 0
    for tag in tags.finditer(text):
        if not tag[1]:
            opened = opened if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                kept += [text[position:opened], replacement]
                position = tag.end()
    rest = text[position:opened] + replacement if depth and drop_unclosed else text[position:]
    return "".join(kept) + rest


def _mask_group(match: re.Match[str], group: int | str = 1) -> str:
    if _PLACEHOLDER.match(match[group]):
        return match[0]
    start, end = match.span(group)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _mask_assignments(text: str) -> str:
    kept: list[str] = []
    position = scanned = 0
    while match := _ASSIGNMENT.search(text, scanned):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if group == "quoted" else match[group].rstrip(",;.)}\\")
        if _is_secret(match, value):
            kept += [text[position : match.start(group)], MASK]
            position = scanned = match.start(group) + len(value)
        else:
            scanned = match.start(group)  # What is no value may be the next name: "token password=x".
    return "".join(kept) + text[position:]


def _is_secret(match: re.Match[str], value: str) -> bool:
    random = bool(_RANDOM.search(value[:200]))
    if _PLACEHOLDER.match(value) or (not match["quoted"] and _NOT_A_VALUE.match(value)):
        return False
    sign = match["sign"].strip()
    if sign in ("", "is", "is:"):  # Prose, or a flag such as --password.
        before = match.string[max(0, match.start() - 30) : match.start()]
        if not sign and re.search(r"--[a-z-]{0,30}$", before):
            return len(value) >= 4
        return random and len(value) >= (6 if match["password"] else 16) and value[0] != "("
    if match["password"]:
        more_words = sign == ":" and re.match(r" [a-z]", match.string[match.end() : match.end() + 2])
        return len(value) >= 3 and bool(random or match["quoted"] or not more_words)
    tight = match["sign"] == "="
    return len(value) >= 8 and bool(random or tight or (match["quoted"] and " " not in value))
