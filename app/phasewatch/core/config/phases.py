"""The config's [phases] table: how counts are split by phase."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from phasewatch.core.config import values
from phasewatch.core.config.patterns import compile_regex
from phasewatch.core.config.placeholders import hint
from phasewatch.core.config.toolchains import Toolchain, toolchains
from phasewatch.core.results import OTHER_PHASE

MAX_FUNCTION_PHASES = 200
# So many arguments are passed in registers.
REGISTER_ARGUMENTS = 6


def known_toolchain(name: str) -> str:
    for known in toolchains().values():
        if name in (known.name, *known.aliases):
            return known.name
    raise ValueError(f"unknown toolchain `{name}`. {hint(name, toolchains())}")


def split_allocator(text: str) -> tuple[str, int]:
    """The glob of "GLOB:N", and which argument is the size."""
    numbered = re.fullmatch(r"(.*):([0-9]{1,9})", text, re.DOTALL)
    glob, size_argument = (numbered[1], int(numbered[2])) if numbered else (text, 1)
    if size_argument > REGISTER_ARGUMENTS:
        raise ValueError(
            f"The allocator {text!r} has its size in argument {size_argument}, but only the first "
            f"{REGISTER_ARGUMENTS} can be read. End it with ':0' to count its calls alone."
        )
    return glob, size_argument


ToolchainName = Annotated[values.Keyword, AfterValidator(known_toolchain)]


class Phases(values.ConfigTable):
    """How to split counts by phase."""

    functions: Annotated[
        dict[values.Title, values.Phrases], Field(max_length=MAX_FUNCTION_PHASES)
    ] = {}
    """Each phase's globs on demangled function names."""
    discover: bool = False
    """Find phases in the call tree, unless other keys give them. It is on without this table."""
    toolchain: ToolchainName | None = None
    """A compiler whose own timers phasewatch knows."""
    flags: values.Words = ()
    """For another compiler: flags that make it report its phases, to {trace} or to a stream."""
    env: values.Environment = {}
    """Environment variables that do the same."""
    report: (
        Annotated[Literal["trace", "stderr", "stdout"], BeforeValidator(values.keyword)] | None
    ) = None
    """Where the report goes. By default {trace} if flags or env name it, else stderr."""
    pattern: values.Regex | None = None
    """A regular expression with the groups `phase` and `value`, for a report in no known format."""
    unit: Annotated[Literal["s", "ms", "us", "ns"], BeforeValidator(values.keyword)] = "s"
    """The unit of the pattern's `value`."""
    fold: dict[values.Title, values.Regex] = {}
    """Phase = regular expression: the report's names that it matches are added up."""
    counted: bool | None = None
    """false: leave the compiler's clock alone, and report its phases as times."""
    times: bool = False
    """Also run the compiler's timers on a real clock, and show those times beside the counts."""
    granularity: Annotated[int, Field(ge=0)] | None = None
    """Spans of fewer instructions go to their parent."""
    ns_per_count: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """How long one count lasts on the compiler's clock. Best is one tick of its report."""
    allocators: values.Phrases = ()
    """Globs that name the compiler's own allocator. GLOB:N takes the size from argument N."""

    @field_validator("functions")
    @classmethod
    def _are_usable(cls, functions: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        if OTHER_PHASE in functions:
            raise ValueError(f"`{OTHER_PHASE}` holds what no pattern matches. Use another name")
        if empty := [name for name, globs in functions.items() if not globs]:
            raise ValueError(f"phase `{empty[0]}` has no pattern")
        return functions

    @field_validator("allocators")
    @classmethod
    def _have_readable_sizes(cls, allocators: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in allocators if split_allocator(text))

    @field_validator("pattern")
    @classmethod
    def _has_both_groups(cls, pattern: str | None) -> str | None:
        if pattern and not {"phase", "value"} <= set(compile_regex(pattern).groupindex):
            raise ValueError("it needs the groups (?P<phase>...) and (?P<value>...)")
        return pattern

    @property
    def has_timers(self) -> bool:
        return bool(self.toolchain or self.flags or self.env or self.pattern or self.report)

    def timers(self) -> Toolchain | None:
        """The named toolchain with this table's changes, or one made of the table alone."""
        if not self.has_timers:
            return None
        if self.toolchain:
            known = toolchains()[self.toolchain]
        else:
            to_file = any("{trace}" in word for word in (*self.flags, *self.env.values()))
            known = Toolchain("custom", None, report="trace" if to_file else "stderr")
        if self.pattern:
            known = replace(known, format="regex", pattern=self.pattern, unit=self.unit)
        folds = [(pattern, phase.replace("\\", r"\\")) for phase, pattern in self.fold.items()]
        return replace(
            known,
            flags=(*known.flags, *self.flags),
            env={**known.env, **self.env},
            report=self.report or known.report,
            folds=(*folds, *known.folds),
            counted=known.counted if self.counted is None else self.counted,
            granularity=known.granularity if self.granularity is None else self.granularity,
            ns_per_count=self.ns_per_count or known.ns_per_count,
        )
