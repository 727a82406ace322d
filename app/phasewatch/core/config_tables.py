"""The tables of .phasewatch.toml. Their docstrings become the JSON Schema's descriptions."""

import re
import shlex
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from phasewatch.core.config_values import (
    Commands,
    Environment,
    Globs,
    Identifier,
    Keyword,
    Line,
    Lines,
    Name,
    Percent,
    Seconds,
    Table,
    TreePath,
    Words,
    keyword,
    listed,
)
from phasewatch.core.metrics import DEFAULT_METRICS, METRICS
from phasewatch.core.placeholders import hint
from phasewatch.core.results import OTHER_PHASE
from phasewatch.core.toolchains import ALIASES, TOOLCHAINS, Toolchain

MAX_FUNCTION_PHASES = 200
_BUILD_TIMEOUT_S = 4 * 3600


def known_toolchain(name: str) -> str:
    if name not in TOOLCHAINS and name not in ALIASES:
        raise ValueError(f"unknown toolchain `{name}`. {hint(name, TOOLCHAINS)}")
    return ALIASES.get(name, name)


def known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"unknown metric `{name}`. {hint(name, METRICS)}")
    return name


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


ToolchainName = Annotated[Keyword, AfterValidator(known_toolchain)]
MetricNames = Annotated[
    tuple[Annotated[Keyword, AfterValidator(known_metric)], ...],
    BeforeValidator(listed, json_schema_input_type=str | list[str]),
]
Pattern = Annotated[str, AfterValidator(_regular_expression)]
CounterName = Annotated[Literal["auto", "valgrind", "native"], BeforeValidator(keyword)]
TrainingMode = Annotated[Literal["shared", "per-side"], BeforeValidator(keyword)]


class Step(Table):
    run: Line
    """A shell command, run in the revision's tree."""
    env: Environment = {}
    """More environment variables."""
    timeout: Seconds = _BUILD_TIMEOUT_S
    """Seconds, or a text such as "10m"."""


class Build(Step):
    """How to build the compiler."""

    run: Line = "true"
    """A shell command, run in the revision's tree."""
    compiler: TreePath | None = None
    """The built program. It becomes {compiler}, and its stripped size is measured."""
    artifacts: Globs = ()
    """What workloads use of the built tree. By default, all of it."""
    caches: tuple[Identifier, ...] = ()
    """Folders under {caches} that last between builds, such as "ccache" or "sccache"."""
    incremental: Globs = ()
    """A head that only adds or edits such files is built in a copy of the base's built tree."""
    best_of: Annotated[int, Field(ge=1, le=20)] | None = None
    """Time this many clean builds of each side, and report the shortest."""


class Fetch(Step):
    """A cached step that may use the network. It runs on the base alone, and fills {fetched}."""

    inputs: Globs = ()
    """What it sees of the base's tree. It runs again when one of these changes."""


class Training(Step):
    """An offline step that fills {profile} for a profile-guided build."""

    mode: TrainingMode = "shared"
    """shared: the base's profile serves both builds. per-side: each side trains its own."""


class Repository(Table):
    """Another repository, checked out beside the compiler's at one commit for all sides."""

    url: Line
    """Where to fetch it. ../NAME is relative to the compiler's repository."""
    ref: Line = "HEAD"
    """A branch, a tag or a full commit id."""
    artifacts: Globs = ()
    """What workloads use of it after the build. By default, all of it."""


class Phases(Table):
    """How to split counts by phase."""

    functions: Annotated[dict[Name, Lines], Field(max_length=MAX_FUNCTION_PHASES)] = {}
    """Each phase's globs on demangled function names."""
    toolchain: ToolchainName | None = None
    """A compiler whose own timers phasewatch knows."""
    flags: Words = ()
    """For another compiler: flags that make it report its phases, to {trace} or to a stream."""
    env: Environment = {}
    """Environment variables that do the same."""
    report: Annotated[Literal["trace", "stderr", "stdout"], BeforeValidator(keyword)] | None = None
    """Where the report goes. By default {trace} if flags or env name it, else stderr."""
    pattern: Pattern | None = None
    """A regular expression with the groups `phase` and `value`, for a report in no known format."""
    unit: Annotated[Literal["s", "ms", "us", "ns"], BeforeValidator(keyword)] = "s"
    """The unit of the pattern's `value`."""
    fold: dict[Name, Pattern] = {}
    """Phase = regular expression: the report's names that it matches are added up."""
    counted: bool | None = None
    """false: leave the compiler's clock alone, and report its phases as times."""
    granularity: Annotated[int, Field(ge=0)] | None = None
    """Spans of fewer instructions go to their parent."""
    ns_per_count: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """How long one count lasts on the compiler's clock. Best is one tick of its report."""
    allocators: Lines = ()
    """Globs that name the compiler's own allocator. GLOB:N takes the size from argument N."""

    @field_validator("functions")
    @classmethod
    def _are_usable(cls, functions: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        if OTHER_PHASE in functions:
            raise ValueError(f"`{OTHER_PHASE}` holds what no pattern matches. Use another name")
        if empty := [name for name, globs in functions.items() if not globs]:
            raise ValueError(f"phase `{empty[0]}` has no pattern")
        return functions

    @field_validator("pattern")
    @classmethod
    def _has_both_groups(cls, pattern: str | None) -> str | None:
        if pattern and not {"phase", "value"} <= set(re.compile(pattern).groupindex):
            raise ValueError("it needs the groups (?P<phase>...) and (?P<value>...)")
        return pattern

    def timers(self) -> Toolchain | None:
        """The named toolchain with this table's changes, or one made of the table alone."""
        if self.toolchain:
            known = TOOLCHAINS[self.toolchain]
        elif self.flags or self.env or self.pattern or self.report:
            to_file = any("{trace}" in word for word in (*self.flags, *self.env.values()))
            known = Toolchain("custom", None, report="trace" if to_file else "stderr")
        else:
            return None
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


class Variant(Table):
    """One way to build or run. Variants on different axes are combined in every way."""

    name: Name
    axis: Name | None = None
    """Variants with the same axis are alternatives."""
    flags: Words = ()
    """{flags} in a workload or check. A workload without {flags} gets them after its compiler's."""
    env: Environment = {}
    """For workloads and checks."""
    build_flags: Words = ()
    """{flags} in the build and in training."""
    build_env: Environment = {}
    """For the build and for training."""
    training: TrainingMode | None = None
    """Overrides training.mode."""
    label: Name | None = None
    """Only a worker with this label measures the variant."""

    @property
    def changes_build(self) -> bool:
        return bool(self.build_flags or self.build_env or self.training or self.label)


class OwnMetric(Table):
    """A number that a command prints about the workload's output."""

    run: Line
    """A shell command."""
    pattern: Pattern | None = None
    """A regular expression whose first group is the number. By default, the whole output is."""


def _from_a_command(value: Any) -> Any:
    return {"run": value} if isinstance(value, str) else value


_OwnMetricOrCommand = Annotated[
    OwnMetric, BeforeValidator(_from_a_command, json_schema_input_type=str | OwnMetric)
]


class Task(Table):
    name: Name
    inputs: Globs = ()
    """What it sees of {inputs}. By default, all of it."""
    env: Environment = {}
    """More environment variables."""
    timeout: Seconds | None = None
    """For one native run. By default 10 minutes. A counted run gets longer, in proportion."""
    cwd: Line = "{out}"
    """Where it runs. A relative path starts at {inputs}."""
    variants: Lines = ()
    """Keep to these variants. By default, all."""


class Workload(Task):
    """Something for the compiler to do."""

    run: Annotated[Commands, Field(min_length=1)]
    """A command, or a list whose costs are added up. Split like a shell line, run without one."""
    setup: Commands = ()
    """Unmeasured commands before each run."""
    warm: bool = False
    """Run once unmeasured first, and keep its caches, to measure an incremental build."""
    edit: Commands = ()
    """Unmeasured commands between the warming run and the measured one."""
    after: Commands = ()
    """Unmeasured commands that finish the output, such as linking it."""
    output: Line | None = None
    """A file under {out}. Its size is measured."""
    sections: bool = False
    """Also measure each section of the output."""
    measure: dict[Keyword, _OwnMetricOrCommand] = {}
    """Your own metrics: name = command."""
    program: Commands = ()
    """Runs what the compiler made. Measured as the subject `program`."""
    files: Globs = ()
    """One workload for each file of {inputs} that matches, as {file} and {stem}."""
    suite: Name | None = None
    """Workloads of one suite share a table with a geometric mean."""
    metrics: MetricNames = DEFAULT_METRICS
    """What to measure of the compiler and its output."""
    program_metrics: MetricNames = ("instructions", "code-pages", "wall", "cpu", "page-faults")
    """What to measure of the program."""
    thresholds: dict[Keyword, Percent] = {}
    """Per metric, the change in percent that counts as a move."""
    best_of: Annotated[int, Field(ge=1, le=100)] | None = None
    """Time this many runs, and report the shortest in place of the median."""
    phases: Phases | None = None
    """Replaces [phases] for this workload."""
    profile: bool = False
    """Also report where the head spends its time, allocations and heap."""
    on_request: bool = False
    """Measure it only when it is asked for by name."""

    @field_validator("output")
    @classmethod
    def _is_under_out(cls, output: str | None) -> str | None:
        if output and output.removeprefix("{out}/").startswith(("/", "{out}", "{src}", "{inputs}")):
            raise ValueError("it must be a file under {out}")
        return output

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if taken := set(self.measure) & set(METRICS):
            raise ValueError(f"`{min(taken)}` is a built-in metric. Give yours another name")
        if self.edit and not self.warm:
            raise ValueError("`edit` needs warm = true")
        if self.sections and not self.output:
            raise ValueError("`sections` needs an `output`")
        return self

    def texts(self) -> dict[str, list[str]]:
        """Everything in which placeholders are filled, by key."""
        commands = {
            key: [word for line in getattr(self, key) for word in shlex.split(line)]
            for key in ("run", "setup", "edit", "after", "program")
        }
        return commands | {
            "output": [self.output or ""],
            "cwd": [self.cwd],
            "env": list(self.env.values()),
            "measure": [metric.run for metric in self.measure.values()],
        }


class Check(Task):
    """Something that must hold."""

    run: Line
    """A shell command that must succeed."""
    expect: str | None = None
    """What it must print, apart from spaces at the ends of lines."""


class Derived(Table):
    """The counts of one workload minus those of another."""

    name: Name
    workload: Name
    minus: Name
