"""Where on a command line the flags of a variant or a toolchain go."""

import os
import re
from collections.abc import Sequence

from phasewatch.core.config.placeholders import names_in
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.errors import MeasurementError

Argv = list[str]

_SHELLS = ("sh", "bash", "dash")
_DRIVER = re.compile(r"(?:.*-)?(?:cc|c\+\+|gcc|g\+\+|gfortran|clang|clang\+\+|flang)(?:-.*)?")


def with_placeholder(
    commands: Sequence[Argv], placeholder: str, timers: Toolchain | None
) -> list[Argv]:
    """Adds flags to the commands that start the compiler."""
    if "compiler" in names_in(*(word for words in commands for word in words)):
        takes_them = [any(word.lower() == "{compiler}" for word in words) for words in commands]
    else:
        takes_them = [os.path.basename(words[0]) not in _SHELLS for words in commands]
    if not any(takes_them):
        raise MeasurementError(
            f"It is not clear where the compiler's flags go. Put `{placeholder}` there in `run`."
        )
    return [
        with_flags(words, [placeholder], timers) if takes else words
        for words, takes in zip(commands, takes_them, strict=True)
    ]


def with_flags(words: Argv, flags: Sequence[str], timers: Toolchain | None) -> Argv:
    at = len(words)
    if timers and timers.flags_before:
        compiler = next((n for n, word in enumerate(words) if word.lower() == "{compiler}"), 0)
        arguments = range(compiler + 1, len(words))
        at = next((n for n in arguments if re.fullmatch(timers.flags_before, words[n])), at)
    return [*words[:at], *flags, *words[at:]]


def as_taken_by(argv: Argv, flags: Sequence[str], timers: Toolchain | None) -> Argv:
    """A driver hands a linker's flags on only when they are marked as such."""
    through_driver = _DRIVER.fullmatch(os.path.basename(argv[0])) or any(
        word.startswith(("-fuse-ld=", "--ld-path=")) for word in argv
    )
    prefix = timers.driver_prefix if timers and through_driver else ""
    return [prefix + flag for flag in flags]
