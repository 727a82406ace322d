"""Finds the /perf command in a comment."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import Any

from markdown_it import MarkdownIt
from pydantic import ValidationError

from phasewatch.core.config.selection import RunOptions, Selection
from phasewatch.frozen import frozen
from phasewatch.github.comments import MARKER_START
from phasewatch.github.events import Commented
from phasewatch.github.resources import Comment


@frozen
class Run:
    options: RunOptions


@frozen
class Cancel:
    pass


@frozen
class Status:
    pass


@frozen
class Accept:
    reason: str


@frozen
class Bisect:
    # A good commit and a bad one. None: around the newest slowdown that has no culprit yet.
    ends: tuple[str, str] | None


@frozen
class Help:
    pass


@frozen
class Mistake:
    reply: str
    # The commenter's own words, to be shown harmlessly in place of {} in the reply.
    typed: str = ""


PerfCommand = Run | Cancel | Status | Accept | Bisect | Help | Mistake


@frozen
class Verb:
    usage: str
    meaning: str
    parse: Callable[[str], PerfCommand]


@frozen
class Option:
    value: str
    meaning: str


OPTIONS = {
    "workload": Option("NAME,...", "only these workloads, including those on request"),
    "suite": Option("NAME,...", "only the workloads of these suites"),
    "variant": Option("NAME,...", "only these variants"),
    "metric": Option("NAME,...", "only these metrics"),
    "training": Option("MODE", "how profile-guided builds are trained"),
    "base": Option("REF", "compare with this branch, tag or commit, not the merge-base"),
    "config": Option("head", "try the pull request's own config"),
}
_MAX_LINE_LENGTH = 1000
_MISSPELLINGS = ("/pref", "/prf", "/pefr", "/perff", "/pef", "/eprf")
_PLEASANTRIES = re.compile(
    r"(?:[\s,.!?]|\b(?:please|pls|again|now|thanks|thank you)\b)*", re.IGNORECASE
)
_ADDRESS = re.compile(r"(?<!\S)/perf(?![^\s,.!?:]|[.:]\S)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
_ARGUMENT = re.compile(
    r"""(?:(?P<key>[\w-]+)\s*=\s*)?"""
    r"""(?:["“](?P<a>[^"“”]*)["”]|'(?P<b>[^']*)'|`(?P<c>[^`]*)`|(?P<d>[^\s,"“”`=]+))"""
    r"""(?P<comma>\s*,)?\s*"""
)
_REF = re.compile(r"\w[\w./+-]{0,199}", re.ASCII)


def command_of(event: Commented) -> PerfCommand | None:
    is_new_on_a_pull_request = event.action in event.ACTIONS and event.issue.pull_request
    return command_in(event.comment) if is_new_on_a_pull_request else None


def command_in(comment: Comment) -> PerfCommand | None:
    """The bot's own comments may quote a command, and may be written with a person's token."""
    body = comment.body or ""
    is_ours = any(line.startswith(MARKER_START) for line in body.splitlines())
    return None if is_ours or comment.user is None or comment.user.is_bot else parse_comment(body)


def parse_comment(body: str) -> PerfCommand | None:
    """The comment's first command. None if it is not addressed to us."""
    body = body.removeprefix("\ufeff")
    if not any(word in body.lower() for word in ("/perf", *_MISSPELLINGS)):
        return None
    return next(filter(None, map(_parse_line, _prose_lines(body))), None)


def _prose_lines(body: str) -> Iterator[str]:
    """Leaves out quotes, code blocks and HTML, as GitHub renders them."""
    quote_depth = 0
    for token in MarkdownIt("commonmark").disable("inline").parse(body):
        if token.tag == "blockquote":
            quote_depth += token.nesting
        elif token.type == "inline" and not quote_depth:
            yield from token.content.splitlines()


def _parse_line(line: str) -> PerfCommand | None:
    line = " ".join(line.split())
    first_word = line.partition(" ")[0]
    if first_word.lower() in _MISSPELLINGS:
        return Mistake("{} is not a command. Did you mean `/perf`?", first_word)
    if len(line) > _MAX_LINE_LENGTH:
        too_long = Mistake(f"A command can have at most {_MAX_LINE_LENGTH:,} characters.")
        return too_long if _ADDRESS.match(line) else None
    address = _ADDRESS.search(_CODE_SPAN.sub(lambda code: "_" * len(code[0]), line))
    if address is None:
        return None
    command = _parse_words(line[address.end() :].lstrip(": "))
    # Inside a sentence, "/perf" is more often talked about than meant.
    if address.start() > 0 and isinstance(command, Mistake | Accept):
        return None
    return command


def _parse_words(text: str) -> PerfCommand:
    if _PLEASANTRIES.fullmatch(text):
        return Run(RunOptions())
    word, _, rest = text.partition(" ")
    if verb := VERBS.get(word.lower().rstrip(",.!?:")):
        return verb.parse(rest)
    if "=" in word:
        return _parse_run(text)
    return Mistake("There is no command {}. " + _hint(word, VERBS, "/perf {}"), word)


def _hint(word: str, known: dict[str, Any], shape: str) -> str:
    for match in get_close_matches(word.lower(), known, n=1):
        return f"Did you mean `{shape.format(match)}`?"
    return "`/perf help` lists what there is."


def _parse_run(text: str) -> PerfCommand:
    if _PLEASANTRIES.fullmatch(text):
        return Run(RunOptions())
    given: dict[str, list[str]] = {name: [] for name in OPTIONS}
    position, key = 0, "workload"
    while position < len(text):
        argument = _ARGUMENT.match(text, position)
        if argument is None:
            return Mistake(
                "I cannot read {}. "
                'Write options as `metric=wall`, and names with spaces as `"compile big.c"`.',
                text[position:],
            )
        if typed := argument["key"]:
            key = typed.lower().removesuffix("s")
            if key not in OPTIONS:
                hint = _hint(typed, OPTIONS, "{}=")
                return Mistake("There is no option {}. " + hint, typed)
        given[key].append(next(filter(None, argument.group("a", "b", "c", "d")), ""))
        position, key = argument.end(), key if argument["comma"] else "workload"
    return _run_with(given)


def _run_with(given: dict[str, list[str]]) -> PerfCommand:
    for key in ("training", "base", "config"):
        if len(given[key]) > 1:
            return Mistake(f"Give `{key}=` only one value.")
    base = next(iter(given["base"]), None)
    if base is not None and (not _REF.fullmatch(base) or ".." in base):
        return Mistake("{} is not the name of a branch, a tag or a commit.", base)
    config = next(iter(given["config"]), "base").lower()
    if config not in ("head", "base"):
        return Mistake("The config comes from the base branch, unless you write `config=head`.")
    chosen = {f"{key}s": given[key] for key in ("workload", "suite", "variant", "metric")}
    training = next((mode.lower() for mode in given["training"]), None)
    try:
        selection = Selection.model_validate(chosen | {"training": training})
    except ValidationError as error:
        return Mistake(f"That is not a mode for `training=`. {error.errors()[0]['msg']}.")
    return Run(RunOptions(selection=selection, base=base, head_config=config == "head"))


def _parse_accept(reason: str) -> PerfCommand:
    if not reason:
        return Mistake("Say why the regression is meant: `/perf accept REASON`.")
    return Accept(reason)


def _parse_bisect(text: str) -> PerfCommand:
    if _PLEASANTRIES.fullmatch(text):
        return Bisect(None)
    names = re.sub(r"`|\.{2,3}|\b(?:good|bad) ?=", " ", text, flags=re.IGNORECASE).split()
    if len(names) != 2 or not all(map(_REF.fullmatch, names)):
        return Mistake("I cannot read {}. Name two commits: `/perf bisect GOOD..BAD`.", text)
    return Bisect((names[0], names[1]))


def _alone(command: PerfCommand) -> Callable[[str], PerfCommand]:
    def parse(rest: str) -> PerfCommand:
        if _PLEASANTRIES.fullmatch(rest):
            return command
        return Mistake("That command takes no arguments, so leave out {}.", rest)

    return parse


VERBS = {
    "run": Verb("run [WORKLOAD ...] [OPTION=VALUE ...]", "measures what you choose", _parse_run),
    "cancel": Verb("cancel", "stops this pull request's jobs", _alone(Cancel())),
    "status": Verb("status", "says what is queued or running", _alone(Status())),
    "accept": Verb(
        "accept REASON", "lets a regression that is meant pass the check", _parse_accept
    ),
    "bisect": Verb(
        "bisect [GOOD..BAD]", "finds the default branch's commit that made it slower", _parse_bisect
    ),
    "help": Verb("help", "lists the commands", _alone(Help())),
}
