"""Short forms of a function's name."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from phasewatch.core.results import OTHER_PHASE

_READABLE_LENGTH = 40
_MAX_NESTING = 32
_ARGUMENTS = re.compile(r"(?<=\w)(<[^<>]*>|!\([^()]*\)|\[[^\[\]]*\])")
_FILE = re.compile(r"^\*[^:]*:")
_RUST_TRAIT = re.compile(r"^<([^ ]+)(?: as [^ ]+)?>")


def last_word(bare_name: str) -> str:
    """What the source calls it where it is defined."""
    return "".join(re.findall(r"\w+", plain_name(bare_name))[-1:])


def phase_names(bare_names: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """As short as they can be while they still differ."""
    short = [_shortened(name) for name in bare_names]
    uses = Counter([*short, OTHER_PHASE])
    words = Counter(word for name in bare_names for word in set(re.findall(r"\w+", name)))
    names: list[str] = []
    for brief, name in zip(short, bare_names, strict=True):
        if uses[brief] > 1:
            telling = min(re.findall(r"\w+", name), key=words.__getitem__, default="")
            brief = name.lstrip("*") if len(name) <= _READABLE_LENGTH else f"{brief} ({telling})"
        names.append(unused_name(brief, [*names, *taken]))
    return names


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in (*taken, OTHER_PHASE):
        name += "'"
    return name


def without_file(bare_name: str) -> str:
    """A script's function has its file in its name where it has namesakes."""
    return _FILE.sub("", bare_name)


def _shortened(name: str) -> str:
    name = without_file(name)
    if len(name) <= _READABLE_LENGTH:
        return name
    owner_and_own = re.search(r"([\w$]+\)?(::|\.))?[\w$]+$", plain_name(name))
    return owner_and_own[0].replace(")", "") if owner_and_own else name[:_READABLE_LENGTH]


def plain_name(name: str) -> str:
    for _ in range(_MAX_NESTING):
        name, removed = _ARGUMENTS.subn("", name)
        if not removed:
            break
    return _RUST_TRAIT.sub(r"\1", name)
