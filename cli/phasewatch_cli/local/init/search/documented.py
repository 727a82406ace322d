"""The ways to call a compiler that its README, its usage and its Makefile tell of."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from phasewatch_cli.local.init.search.calls import Call, Places, general
from phasewatch_cli.local.init.search.runner import CallShape

_MAX_SHAPES = 8
# As in "-k, --check   Compile scripts but do not execute them". Not "do not run the linker".
_NO_RUNNING = re.compile(
    r"^[ \t]*(--?\w[\w-]*)\b.{0,120}\b(?:not|n't|without) (?:execut|run)\w*"
    r"(?: (?:it|them|(?:the )?(?:script|program|code|file)s?))? *(?:$|[(.,;])",
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)
_INPUT = r"file|input|in\b|source|src|module|script|program|path"
_OUTPUT = r"out|dest|target"
# As in <input file>, [FILE] or SOURCE. Make calls them $< and $@.
_PLACEHOLDER = r"(?:<[\w-]*?(?i:%s).*>|(?=[A-Z_-]+\b)[A-Z_-]*?(?i:%s)[A-Z_-]*)[.\w]*|\$[%s]"
_STANDS_FOR_FILE = re.compile(
    _PLACEHOLDER % (_INPUT, _INPUT, "<^")
    + r"|(?:(?:input|source|src)(?:[_-]?file)?|(?:in)?file(?:name)?)s?\.*"
)
_STANDS_FOR_OUTPUT = re.compile(_PLACEHOLDER % (_OUTPUT, _OUTPUT, "@") + r"|out(?:put)?(?:file)?")
_FILE_NAME = re.compile(r"\w[\w/-]*\.[a-z]\w{0,4}", re.ASCII)
_OPTIONAL = re.compile(r"\[([^][]*)\]")
_INTERPRETER = r"(?:(?:python[\d.]*(?: -m)?|node|npx|java -jar) +)?"
_OPTION_LINE = re.compile(
    r"^[ \t]*(?:-\w,? +)?(--?[A-Za-z][\w-]*)(.{0,160}(?:\n {10,}[^-\s].{0,160})?)",
    re.MULTILINE | re.ASCII,
)
_OPTIMISING = re.compile(
    r"--?(?:opt(?:imi[sz]\w*)?(?:-level)?|compress|mangle|minify|release)(?![\w-])", re.IGNORECASE
)
_SAYS_OPTIMISES = re.compile(r"(?i)\boptimi[sz](?:e|ations?|er)\b")
_SAYS_OTHERWISE = re.compile(
    r"(?i)\b(?:no|not|don't|disable\w*|without|skip|off|only|print|dump|show|list|stop|after"
    r"|before|trace|log|verbose|debug|stat\w*|size|O0)\b"
)
_PLAIN_WORD = re.compile(r"[\w=:,.+/-]+", re.ASCII)
_OTHER_WORK = ("run", "fmt", "format", "lint", "repl", "test", "install", "init", "new", "doc")


def shapes_in_help(text: str) -> list[CallShape]:
    """Calls with a flag that keeps an interpreter from running the file."""
    lines = "\n".join(text.splitlines())
    flags = _NO_RUNNING.findall(lines)[:_MAX_SHAPES]
    return [CallShape(f"{flag} {{file}}", only_compiles=True) for flag in flags]


def shapes_in_readme(text: str, program: str, suffix: str) -> list[CallShape]:
    """The calls that a text shows. Those that only compile come first."""
    shapes = [_shape(words, suffix) for words in _arguments(text, PurePosixPath(program).stem)]
    return sorted(dict.fromkeys(filter(None, shapes)), key=lambda each: each.may_run)[:_MAX_SHAPES]


def optimising_flags(text: str) -> list[str]:
    """The options in a --help or a README that seem to turn optimisation on."""
    flags = [
        flag
        for flag, rest in _OPTION_LINE.findall(text)
        if _OPTIMISING.fullmatch(flag)
        or (_SAYS_OPTIMISES.search(rest) and not _SAYS_OTHERWISE.search(f"{flag} {rest}"))
    ]
    in_usage = [
        found[0] for found in _OPTIMISING.finditer(text) if text[found.start() - 1] in "[ `"
    ]
    return list(dict.fromkeys([*flags, *in_usage]))[:_MAX_SHAPES]


def _arguments(text: str, name: str) -> Iterator[list[str]]:
    lines = "\n".join(text.splitlines()).replace("\\\n", " ")
    by_name = rf"(?:^[ \t]*(?:[$%>] +|@)?|`){_INTERPRETER}(?:[\w./-]{{0,80}}/)?{re.escape(name)}"
    start = rf"{by_name}(?:\.\w{{1,4}})?|(?i:usage):\s+{_INTERPRETER}\S+"
    for found in re.findall(rf"(?:{start}) +([^`\n&;#]{{1,200}})", lines, re.MULTILINE):
        line = re.sub(r"<[\w .-]+>", lambda each: each[0].replace(" ", "-"), found)
        while _OPTIONAL.search(line):
            line = _OPTIONAL.sub(_unless_optional, line)
        with suppress(ValueError):
            yield shlex.split(re.split(r" [12]?>|\|", " ".join(line.split()))[0])


def _unless_optional(bracketed: re.Match[str]) -> str:
    """A file in brackets is still wanted, since the compiler would wait for its input."""
    first = next(iter(bracketed[1].split()), "")
    is_file = _STANDS_FOR_FILE.fullmatch(first) or re.fullmatch(rf"\w*?(?:{_INPUT}).*", first)
    return "SOURCE" if is_file and not _STANDS_FOR_OUTPUT.fullmatch(first) else ""


def _shape(words: list[str], suffix: str) -> CallShape | None:
    words = [_role(word, suffix) for word in words if word != "..."]
    others = [word for word in words if word != "{file}" and not word.startswith("{out}/")]
    is_plain_call = all(map(_PLAIN_WORD.fullmatch, others))
    if words.count("{file}") != 1 or words[0] in _OTHER_WORK or not is_plain_call:
        return None
    return general(Places("/", {}).placed(Call("/", words)), "")


def _role(word: str, suffix: str) -> str:
    if "{" in word:
        return "<a placeholder of its own>"
    if _STANDS_FOR_OUTPUT.fullmatch(word):
        return "{out}/out"
    if word.endswith(suffix) or _STANDS_FOR_FILE.fullmatch(word):
        return "{file}"
    return f"{{out}}/{PurePosixPath(word).name}" if _FILE_NAME.fullmatch(word) else word
