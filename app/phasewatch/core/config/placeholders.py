"""The {names} in a config's commands."""

import re
import shlex
from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

# A list of words where the placeholder stands for several arguments, or for none.
Values = Mapping[str, str | Sequence[str]]

VARIABLE_PREFIX = "vars."
# "${name}" belongs to the shell.
_PLACEHOLDER = re.compile(r"(?<!\$)\{ *([A-Za-z_][\w.-]*) *\}")
_COMPARED_CHARACTERS, _NEIGHBOURS = 80, 100


def names_in(*texts: str) -> set[str]:
    return {name.lower() for text in texts for name in _PLACEHOLDER.findall(text)}


def expand(text: str, values: Values, quote: Callable[[str], str] = str) -> str:
    """Braces around anything unknown stay, since awk and find have their own uses for them."""

    def replace(match: re.Match[str]) -> str:
        value = values.get(match[1].lower())
        if value is None:
            return match[0]
        return quote(value) if isinstance(value, str) else " ".join(map(quote, value))

    return _PLACEHOLDER.sub(replace, text)


def expand_script(script: str, values: Values) -> list[str]:
    return ["/bin/sh", "-ec", expand(script, values, shlex.quote)]


def expand_words(words: Iterable[str], values: Values) -> list[str]:
    """Splitting comes first, so that a file name with spaces stays one argument."""
    argv: list[str] = []
    for word in words:
        alone = _PLACEHOLDER.fullmatch(word)
        value = values.get(alone[1].lower()) if alone else None
        argv += [expand(word, values)] if value is None or isinstance(value, str) else value
    return argv


def hint(name: str, known: Collection[str]) -> str:
    """The nearest known name, or failing that a list of them."""
    # Comparing two names takes time by the cube of their length, so most pairs are skipped.
    typed = name.casefold()[:_COMPARED_CHARACTERS]
    by_case = {each.casefold()[:_COMPARED_CHARACTERS]: each for each in sorted(known)}
    place = bisect(names := sorted(by_case), typed)
    neighbours = names[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
    if nearest := get_close_matches(typed, neighbours, n=1):
        return f"Did you mean `{by_case[nearest[0]]}`?"
    shown = ", ".join(f"`{each}`" for each in sorted(known)[:25])
    return f"Known: {shown}." if known else "There are none."


def misspelled(words: Iterable[str], known: Collection[str]) -> str | None:
    """The first placeholder that cannot be filled. In a script, only a near miss counts as one."""
    for word in words:
        is_script = len(_PLACEHOLDER.sub("", word).split()) > 1
        for name in sorted(names_in(word)):
            if name in known or (name.startswith(VARIABLE_PREFIX) and "fetched" in known):
                continue
            if not is_script or get_close_matches(name, known, cutoff=0.8):
                return name
    return None
