"""A request's globs, numbered as the tool and its report know them."""

import re
from dataclasses import dataclass

from phasewatch.core.errors import InputError
from phasewatch.core.results import OTHER_PHASE
from phasewatch_workers.measure.engines.interface import CountRequest

REGISTER_ARGUMENTS = 6


@dataclass(frozen=True)
class GlobOption:
    text: str  # as the user wrote it
    phase: str | None  # None for an allocator
    option: str


def phase_names(request: CountRequest) -> list[str]:
    """A phase's place in this list is its number."""
    return [OTHER_PHASE, *(name for name in request.phases if name != OTHER_PHASE)]


def patterns_of(request: CountRequest) -> list[GlobOption]:
    numbers = {name: number for number, name in enumerate(phase_names(request))}
    return [
        *(
            GlobOption(glob, name, f"--phase={numbers[name]}:{_as_argument(glob)}")
            for name, globs in request.phases.items()
            for glob in globs
        ),
        *(_allocator_pattern(text) for text in request.allocators),
    ]


def _allocator_pattern(text: str) -> GlobOption:
    numbered = re.fullmatch(r"(.*):([0-9]{1,9})", text, re.DOTALL)
    glob, size_argument = (numbered[1], int(numbered[2])) if numbered else (text, 1)
    if size_argument > REGISTER_ARGUMENTS:
        raise InputError(
            f"The allocator {text!r} has its size in argument {size_argument}, but only the first "
            f"{REGISTER_ARGUMENTS} can be read. End it with ':0' to count its calls alone."
        )
    return GlobOption(text, None, f"--allocator={size_argument}:{_as_argument(glob)}")


def _as_argument(glob: str) -> str:
    # A command line cannot hold these. No name holds them, or a control character either.
    return re.sub("[\0\ud800-\udfff]", "\x01", glob)
