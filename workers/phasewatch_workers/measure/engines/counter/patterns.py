"""A request's phases and globs, as the tool knows them: by number."""

import re

from phasewatch.core.config.phases import split_allocator
from phasewatch.core.errors import InputError
from phasewatch.core.results import OTHER_PHASE
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import CountRequest


@frozen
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
    try:
        glob, size_argument = split_allocator(text)
    except ValueError as error:
        raise InputError(error) from None
    return GlobOption(text, None, f"--allocator={size_argument}:{_as_argument(glob)}")


def _as_argument(glob: str) -> str:
    # A command line cannot hold these. No name holds them, or a control character either.
    return re.sub("[\0\ud800-\udfff]", "\x01", glob)
