"""What phasewatch knows about each compiler's own timers. toolchains.toml lists them."""

from collections.abc import Mapping
from dataclasses import field
from functools import cache
from typing import Literal

from phasewatch.core.config.patterns import search
from phasewatch.core.records import adapter
from phasewatch.frozen import frozen
from phasewatch.resources import table_beside


@frozen
class Toolchain:
    name: str
    # The reader for its report. None: recognise it by content.
    format: str | None
    aliases: tuple[str, ...] = ()
    # What turns the report on. {trace} is a path to write to, {granularity} the shortest span.
    flags: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    # beside-output: a trace file that the compiler names after its -o.
    report: Literal["trace", "beside-output", "stderr", "stdout"] = "trace"
    # The flags with which each source gets an output of its own, and so a trace beside that.
    per_source_flags: tuple[str, ...] = ()
    # What keeps it to one thread, so that counts repeat. Given to every run.
    serial_flags: tuple[str, ...] = ()
    serial_env: Mapping[str, str] = field(default_factory=dict)
    # Flags go before the first argument that this regular expression matches, or else last.
    flags_before: str | None = None
    # What goes before each flag when a driver such as `cc` starts this tool.
    driver_prefix: str = ""
    # (regular expression, phase): the first that matches a span's name gives its phase.
    folds: tuple[tuple[str, str], ...] = ()
    # Whether its timers give counts that repeat when the counter answers its clock.
    counted: bool = True
    # How long one count lasts on that clock. One tick of the report loses nothing to rounding,
    # and a process can run for 2**63 ns.
    ns_per_count: int = 1000
    # In instructions. Shorter spans go to their parent, which keeps the trace small.
    granularity: int = 0
    # How far its counts differ between identical runs, where that passes the usual threshold.
    threshold: float | None = None
    # For format "regex".
    pattern: str | None = None
    unit: str | None = None
    # For a serial flag that newer versions have dropped: what they take in its place.
    successors: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    # With these, it checks its flags and compiles nothing.
    dry_run_flags: tuple[str, ...] = field(default=(), repr=False)

    def fold(self, name: str) -> str:
        for pattern, phase in self.folds:
            if match := search(pattern, name, timeout_s=1, at_start=True):
                return match.expand(phase)
        return name


@cache
def toolchains() -> Mapping[str, Toolchain]:
    """By name. Few configs name one, so the file is read only then."""
    tables = {name: {"name": name, **table} for name, table in table_beside(__file__).items()}
    return adapter(dict[str, Toolchain]).validate_python(tables)
