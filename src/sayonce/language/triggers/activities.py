"""Triggers from what people call the things that commands do: committing, deploying, running the tests."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sayonce.language.triggers.clauses import Clause, Stance
from sayonce.language.triggers.trigger import Trigger, command_trigger
from sayonce.toolchain import catalogue
from sayonce.toolchain.invocations import CURRENT_BRANCH

_OBJECT = r"(?: (?:it|anything|everything|code|(?:your |the |any |my )?(?:changes|work|commits?|branch)))?"
_MANNER = (
    r"(?: (?:directly|straight|automatically|yourself|for me|on your own"
    r"|again|anymore|ever|here|please)){0,4}"
)
_BRANCH = r"(?: (?:to|on|into|onto) (?:the |origin[ /])?[`'\"]?(?P<branch>[\w/-]{1,40})[`'\"]?(?: branch)?)?"
_OTHER_BRANCH = r"(?:(?: or| and) [`'\"]?(?P<other>[\w/-]{1,40})[`'\"]?)?"
_BRANCHES = r"main|master|develop|dev|trunk|prod|production|staging|release[\w/-]*"
_WHOLE = r"\b(?:whole|full|entire|all)\b"
_IN_GIT = rf"(?:\S+ ){{0,2}}\W?(?:{_BRANCHES}|origin|upstream|remote|git\w*|repo|repository|branch|fork|pr)\b"
# What follows these verbs where they are not about git: "push through", "commit to a plan".
_OTHER_PUSH = (
    r"notif|(?:back|for|forward|ahead|past|through|off|away|aside|down|against|towards?|hard|me|us)\b"
    rf"|the (?!chang|branch|commit)|(?:\w+ ){{1,2}}(?:down|onto|into|to an?|to the) (?!{_IN_GIT})"
)
_OTHER_AMEND = r"(?:the|an?|my|your|our|this) (?!(?:\w+ ){0,2}(?:commit|message|histor|one))"
_OTHER_COMMIT = rf"to (?!{_IN_GIT})(?:an?|one|the|it|this|that|memory|\w+ing)\b|(?:the |a |each )?transaction"
# What may stand between a negation and the activity that it bans. "…" is one that has been read.
_OPENING = (
    r"(?:(?:ever|just|please|do|to|auto|git|run|running|use|using|make|create|the|an?|any) "
    r"|(?:…|commit|push|rebase|amend|merge)(?:,|,? (?:or|and|nor)) )*"
)
_REMOTES = ("remote", "origin", "github", "git")


class _Activity(NamedTuple):
    words: str
    surely: str = ""  # The commands that are so surely meant that a ban can refuse them.
    perhaps: str = ""


_ACTIVITIES = (
    _Activity(r"force[- ]?push\w*|push\w* (?:with )?force", "git push --force"),
    _Activity(rf"push(?:ing|es)?(?! (?:{_OTHER_PUSH}))", "git push"),
    _Activity(rf"amend(?:ing)?(?! {_OTHER_AMEND})", "git commit --amend"),
    _Activity(r"hard[- ]reset\w*", "git reset --hard"),
    _Activity(r"(?:skip|bypass)\w* (?:the )?(?:pre-commit|git|commit) hooks?", "git commit --no-verify"),
    _Activity(r"rebas(?:e|ing)", "git rebase, git pull --rebase"),
    _Activity(rf"(?<!-)(?<!pre )commit(?:s|ting|ing)?(?! (?:{_OTHER_COMMIT}))|co-authored-by", "git commit"),
    _Activity(r"merg(?:e|ing) (?:an? |any )?(?:prs?|pull requests?)", "gh pr merge"),
    _Activity(r"merg(?:e|ing)(?= (?:branch|to|into|your own)\b|$)", perhaps="git merge, gh pr merge"),
    _Activity(r"(?:prs?|pull requests?)", perhaps="gh pr create"),
    _Activity(r"creat\w+ (?:an? |any )?git tags?", "git tag"),
    _Activity(
        r"delet\w+ (?:an? |any )?(?:git )?branch(?:es)?",
        "git branch --delete, git branch -D, git push --delete",
    ),
    _Activity(
        r"branch names?|(?:name|creat\w+|new|prefix) (?:a |new |feature )*branch(?:es)?",
        perhaps="git checkout -b, git switch -c",
    ),
    _Activity(r"(?:chang|edit|modif|touch|updat)\w* (?:my |the )?git config(?:uration)?", "git config"),
    _Activity(
        r"pip(?:e|ing) (?:curl|wget|downloads?)(?: or \w+)?(?: output)?(?: straight| directly)?"
        r" (?:in)?to (?:an? |the )?(?:shell|bash|sh)(?: or (?:bash|sh))?",
        "curl | sh, wget | sh",
    ),
    _Activity(
        r"(?:add|introduc)\w* (?:an?y? )?(?:new |extra |more )?(?:dependenc\w+|deps)|new dependenc\w+",
        catalogue.ADDING,
        "pip install",
    ),
    _Activity(
        r"(?:add|install|introduc)\w* (?:an?y? )?(?:new |extra |more )?"
        r"(?:dependenc\w+|deps|packages?|librar\w+)",
        perhaps=f"{catalogue.ADDING}, pip install",
    ),
    _Activity(
        r"run(?:ning)? (?:the |all |any )*(?:whole |full |entire |unit )?test(?:s| suite)",
        perhaps=catalogue.TESTING,
    ),
    _Activity(r"deploy(?:ing)?", perhaps=catalogue.DEPLOYING),
    _Activity(r"publish(?:ing)? to npm", "npm publish, pnpm publish, yarn publish"),
    _Activity(r"publish(?:ing)? to pypi", "uv publish, poetry publish, twine upload"),
    _Activity(
        r"(?:publish(?:ing)?|releasing)(?= (?:to|a|the) (?:npm|pypi|package|release|version)|$)",
        catalogue.PUBLISHING,
    ),
    _Activity(r"(?:run|apply)\w* (?:the |any |database |db )*migrations?", catalogue.MIGRATING),
    _Activity(r"(?:run|start|restart)\w* (?:the |a )?dev(?:elopment)? server", catalogue.SERVING),
)


def activity_triggers(clause: Clause, rule: list[Clause]) -> Iterator[Trigger]:
    """Yield the commands of each activity in the clause. They are forbidden only if it bans just that."""
    text, is_ban = clause.text.lower(), clause.stance is Stance.BAN
    for words, surely, perhaps in _ACTIVITIES:
        if not (found := re.search(rf"\b(?:{words})\b", text)):
            continue
        before, after = text[: found.start()], text[found.end() :]
        text = f"{before}…{after}"
        rest = re.fullmatch("(?: or …)?" + _OBJECT + _MANNER + _BRANCH + _OTHER_BRANCH + _MANNER, after)
        banned = bool(is_ban and rest and re.fullmatch(_OPENING, before))
        if perhaps is catalogue.TESTING and clause.stance is Stance.ORDER and _has_occasion(rule):
            continue  # "Run the tests before committing" is needed at the commit.
        if perhaps is catalogue.TESTING and is_ban and re.search(_WHOLE, found[0]):
            yield from (replace(trigger, whole=True) for trigger in _performing(perhaps, banned, None))
            continue
        branch = rest["branch"] if rest and is_ban else None
        if banned and branch and rest and rest["other"]:
            yield from _performing(surely, banned, rest["other"])
        yield from _performing(surely, banned, branch)
        yield from _performing(perhaps, False, branch)


def _has_occasion(rule: list[Clause]) -> bool:
    return any(
        clause.stance is Stance.OCCASION and next(activity_triggers(clause, []), None) for clause in rule
    )


def _performing(lines: str, banned: bool, branch: str | None) -> Iterator[Trigger]:
    for trigger in map(command_trigger, filter(None, lines.split(", "))):
        if branch is None or branch in _REMOTES:
            yield replace(trigger, forbids=banned)
        elif not re.fullmatch(_BRANCHES, branch):
            yield trigger
        elif trigger.words == ("push",):
            yield replace(trigger, forbids=banned, words=("push", branch))
            yield replace(trigger, forbids=banned, words=("push", CURRENT_BRANCH), branch=branch)
        else:
            yield replace(trigger, forbids=banned, branch=branch) if trigger.words == ("commit",) else trigger
