"""The words of a statement: which carry nothing, which mean the same, and which give it its shape."""

from __future__ import annotations

import re
import unicodedata

from sayonce.language.compare.families import FAMILIES
from sayonce.language.text import negation
from sayonce.language.text.stems import stem
from sayonce.patterns import Pattern

# The first of each line stands for the rest. An underscore joins the words of a phrase. The verbs after
# "switch" and "skip" play one part in a sentence, but keep their own meaning: see `sense`.
_SYNONYMS = """
use utilise adopt choose chose chosen pick prefer go_with going_with went_with stick_to stick_with
use favor favour rely_on settled_on decided_on standardize_on default_to
switch migrate move swap convert change update bump raise increase decrease reduce rename upgrade downgrade
switch lowered extended went_up went_down
skip omit disable turn_off
id ids identifier
is are be been being am was were become becomes became remain
prefix start begin
suffix end
function func fn
argument arg parameter param
attribute attr
variable var
constant const
directory folder dir
repository repo codebase code_base
dependency dep
documentation doc
docstring doc_string
annotation type_hint type_annotation
configuration config
database db
production prod
development dev
environment env
envvar env_var environment_variable
pr prs pull_request merge_request
test test_suite
lint linter
format formatter
delete remove drop
edit modify touch alter hand_edit
answer reply respond response
ask check_with
secret credential
error exception
about regarding
with against
character char
max maximum at_most no_more_than up_to limit cap no_longer_than
min minimum at_least no_less_than no_fewer_than
before prior_to ahead_of
frontend front_end client_side
backend back_end server_side
e2e end_to_end
ci ci_box ci_machine ci_runner continuous_integration
license licence
postgres postgresql pg
mongodb mongo
kubernetes k8s
javascript js
typescript ts
node nodejs node.js
moment moment.js momentjs
dayjs day.js
react react.js reactjs
vue vue.js vuejs
tailwind tailwindcss tailwind_css
yaml yml
sass scss
pip pip3
maven mvn
gcp google_cloud
githubactions github_actions
githubissues github_issues
gitlabci gitlab_ci
cssmodules css_modules
styledcomponents styled_components
snakecase snake_case
camelcase camel_case lowercamelcase lower_camel_case
pascalcase pascal_case uppercamelcase upper_camel_case capwords
kebabcase kebab_case
screamingcase screaming_snake_case upper_snake_case
uppercase upper_case all_caps capital_letters
lowercase lower_case
titlecase title_case
sentencecase sentence_case
singlequote single_quote
doublequote double_quote
mergecommit merge_commit
esm es_modules
commonjs cjs
namedexport named_export
defaultexport default_export
functioncomponent function_component functional_component
classcomponent class_component
googlestyle google_style
numpystyle numpy_style
sphinxstyle sphinx_style
pasttense past_tense
presenttense present_tense
localtime local_time
concise short brief
verbose detailed
parallel concurrently
serial serially sequentially one_at_a_time
casual informal
manage management
cease deprecated is_gone are_gone forget_the forget_about
infavorof in_favor_of in_favour_of
formerly been_using so_far previously used_to earlier until_now last_time in_the_past
afterall change_of_plan changed_my_mind on_second_thought
now anymore any_more these_days ahora agora maintenant désormais jetzt теперь
use usa usar utiliser verwende benutze nutze используй
always siempre toujours immer sempre всегда
always a_partir_de à_partir_de de_ahora_en_adelante ab_jetzt ab_sofort von_nun_an
also too as_well additionally in_addition
because since so_that cause otherwise in_order_to due_to which_means that_way this_way
when whenever if while during once every_time each_time any_time
unless except apart_from other_than
always from_now_on going_forward moving_forward from_here_on from_this_point henceforth
always in_the_future in_future make_sure be_sure don't_forget never_forget not_forget at_all_times
always without_exception starting_today
always keep_in_mind no_matter_what no_exceptions
please by_the_way heads_up for_now right_now as_usual once_again once_more one_more_thing
please thank_you no_worries no_problem don't_hesitate feel_free how_many_times not_only after_all as_i_said
please you_were_right on_another_note
please like_i_said as_of new_plan for_the_last_time last_week last_month this_week this_morning yesterday
send sent
write written
build built
keep kept
from off
always don't_forget_the don't_forget_about
"""

_FILLER = """
a an the this that these those it its it's they them their there here we we're we'll we've we'd us our ours
i i'm i'd i'll i've me my you you're you'll you've you'd your yours he she his her that's there's here's let
let's lets do does did done have has had having will would shall should must can could may might need ought
got get gonna always please pls plz just really very so then ok okay alright yes yeah yep oh ah hey hi hello
well um hm hmm sorry thanks great good perfect excellent cool nice sure right actually basically simply
honestly seriously again still already ever even only all every each any some both such of about what how
who why wait btw fyi nit ugh anyway want like love expect require ask_you remember remind reminder note
mention tell told say said know think important crucial essential mandatory necessary strictly consistently
definitely absolutely kindly try ensure thing stuff way rule guideline convention policy standard practice
preference requirement approach style habit follow apply decide decision agree today forward onwards
immediately effective quick small little bit new general team company everyone everybody guys folks
consistency consistent better reason allow fine permitted enable turn_on continue going go_ahead whatever
entire whole own one time_being bitte
por favor el la los las le les der die das de du des un una une ein eine ne
introduce implement suggest recommend forgot matter standardize standardise however finally where other
specifically likewise similarly firstly secondly lastly
"""

# These neither tie two statements together nor set them apart.
_WEAK = """
name naming code coding project repository write written wrote make made create define declare add put
include run execute keep set give call work tool library framework manage handle string word value number
port version max under below within per long first exactly default file message listen serve live stay store
place save contain command app application directly manually by_hand yourself around across throughout
everywhere anywhere everything anything something need provide leave out up over back module package wide
belong reside sit happen cut scheme pattern letter come down
"""

# A difference in one of these is a difference of scope, wherever it stands.
_QUALIFIERS = """
frontend backend staging production development local ci test unit integration e2e public private internal
external mobile desktop web ios android windows linux macos legacy admin client server function method class
variable argument attribute constant interface prefix suffix min before after unless
"""


def _phrases() -> dict[tuple[str, ...], str]:
    table = {}
    for line in _SYNONYMS.strip().splitlines():
        head, *others = line.split()
        for phrase in others:
            table[tuple(map(stem, phrase.split("_")))] = stem(head)
    for head, phrases in (
        ("not", (*negation.PLAIN, *negation.AVOIDING, *negation.FORBIDDEN, "nor")),
        ("cease", negation.CEASING),
        ("insteadof", negation.CONTRASTS),
    ):
        table |= {tuple(map(stem, re.split("[ -]", phrase))): stem(head) for phrase in phrases}
    for phrase in f"{_FILLER} {_WEAK}".split():
        if "_" in phrase:
            table[tuple(map(stem, phrase.split("_")))] = stem("please")
    return table


PHRASES = _phrases()
PHRASE_STARTS = frozenset(phrase[0] for phrase in PHRASES if len(phrase) > 1)
ROLES = ("switch", "skip")
LONGEST_PHRASE = max(map(len, PHRASES))


def key(word: str) -> str:
    root = stem(word)
    return PHRASES.get((root,), root)


def sense(word: str) -> str:
    """Return its key, except that "upgrade" and "downgrade" are not both a "switch"."""
    return stem(word) if key(word) in ROLES else key(word)


def keys(words: str) -> frozenset[str]:
    return frozenset(map(key, words.split()))


FILLER = frozenset(map(stem, _FILLER.split()))
WEAK = keys(_WEAK)
QUALIFIERS = keys(_QUALIFIERS)
FAMILY_OF = {key(member): name for name, family in FAMILIES.items() for member in family.members.split()}
TOPICS = {name: keys(family.topic) for name, family in FAMILIES.items()}

# Weak nouns, which do tell two statements apart when each has its own.
THINGS = keys("file message command app application module package string value project repository tool")
# Weak verbs, each with the first of its synonyms: "add tests" and "run tests" are two rules.
ACTIONS = {
    key(verb): verbs.split()[0]
    for verbs in (
        "write add create make define declare include put provide",
        "run execute call",
        "store save",
    )
    for verb in verbs.split()
}
AFFIXES = keys("prefix suffix")
CONDITIONS = keys("when unless before after until")
# Where these always live, so that to say it narrows nothing.
HOMES = {
    key(thing): keys(homes)
    for things, homes in (("method attribute property", "class object"), ("argument", "function"))
    for thing in things.split()
}
# After one of these, "in", "on" and "to" give the value. Elsewhere they give the scope.
PLACING = keys(
    "is switch put keep store live go goes stay write written listen deploy host save log place"
    " belong send set come read load ship"
    " cut answer point publish serve track report file define reside sit happen branch target base"
)
# There is room for several of these at once, so a second does not displace the first.
ADDITIVE = keys(
    "add include import contain decorate decorator annotation tag label support install ignore cc notify"
    " flag header plugin extension hook middleware depend work compatible attach pass check mock cover"
)
# A thing has one of each of these.
SETTINGS = keys(
    "port version timeout max min size length width level default name owner lead branch region zone url host"
    " address path directory format language theme color colour model provider channel bucket threshold ttl"
    " interval count coverage license contact maintainer reviewer manager engine target database node indent"
    " domain endpoint schema strategy algorithm encoding font currency timezone mode editor shell"
)
# Verbs that open an order, and so a new clause after "and" or a comma.
ORDERS = keys(
    "use switch always not cease skip add put include run keep write make prefix suffix name indent"
    " commit push ask"
    " delete edit format lint sort store log return throw wrap check deploy answer sign squash rebase create"
    " give set retry target document explain open send validate mock pin prefer install import call tag leave"
)

_PLAIN = str.maketrans("‘’‚“”„«»–—", '\'\'\'""""";;')


def plain(text: str) -> str:
    """Return it with straight quotes and ordinary forms of letters. A dash becomes a semicolon."""
    return unicodedata.normalize("NFKC", text).translate(_PLAIN)


_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W{_UNSPACED}]"
TOKEN = Pattern(
    rf"""(?P<quoted>(?<!{_LETTER})'[^'\n]{{1,80}}'(?!{_LETTER})|"[^"\n]{{1,80}}"|`[^`\n]{{1,120}}`)
    |(?P<unspaced>[{_UNSPACED}]+)
    |(?P<word>(?:--?|[@#$.*~/]{{1,3}})?{_LETTER}+(?:(?:://|[-./:@'*=]{{1,2}}){_LETTER}+)*(?:\+\+|[#/%]|\(\))?)
    |(?P<mark>[.!?;:,()\n。、]|\s-\s)""",
    re.VERBOSE,
)
