"""The tables of .phasewatch.toml. Their docstrings become the JSON Schema's descriptions."""

import shlex
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    FailFast,
    Field,
    field_validator,
    model_validator,
)

from phasewatch.core.config import values
from phasewatch.core.config.phases import Phases
from phasewatch.core.config.placeholders import hint, names_in
from phasewatch.core.metrics import DEFAULT_METRICS, GROWTH, METRICS

_BUILD_TIMEOUT_S = 4 * 3600
# Between nearer sizes, any unevenness would pass for a curve.
_LEAST_SIZES, _LEAST_STEP = 3, 1.2


def known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"unknown metric `{name}`. {hint(name, METRICS)}")
    return name


MetricNames = Annotated[
    tuple[Annotated[values.Keyword, AfterValidator(known_metric)], ...],
    FailFast(),
    values.ONE_OR_SEVERAL,
]
CounterName = Annotated[Literal["auto", "valgrind", "native"], BeforeValidator(values.keyword)]
TrainingMode = Annotated[Literal["shared", "per-side"], BeforeValidator(values.keyword)]


class Step(values.ConfigTable):
    run: values.Phrase
    """A shell command, run in the revision's tree."""
    env: values.Environment = {}
    """More environment variables."""
    timeout: values.Seconds = _BUILD_TIMEOUT_S
    """Seconds, or a text such as "10m"."""
    git_tag: values.TagName | None = None
    """Give the tree a .git with one empty commit, the same on every side, that has this tag."""


class Build(Step):
    """How to build the compiler."""

    run: values.Phrase = "true"
    """A shell command, run in the revision's tree."""
    compiler: values.TreePath | None = None
    """The built program. It becomes {compiler}, and its stripped size is measured."""
    artifacts: values.Globs = ()
    """What workloads use of the built tree. By default, all of it."""
    caches: Annotated[tuple[values.Identifier, ...], FailFast()] = ()
    """Folders under {caches} that last between builds, such as "ccache" or "sccache"."""
    incremental: values.Globs = ()
    """A head that only adds or edits such files is built in a copy of the base's built tree."""
    best_of: Annotated[int, Field(ge=1, le=20)] | None = None
    """Time this many clean builds of each side, and report the shortest."""
    threshold: values.Percent | None = None
    """Judge the build's time by this, such as "5%". It takes six or more clean builds a side."""

    @property
    def caches_by_date(self) -> list[str]:
        """The caches whose tool may go by dates, as cargo and make do, and not by content."""
        return [name for name in self.caches if name not in ("ccache", "sccache")]

    @property
    def is_timed(self) -> bool:
        return self.best_of is not None or self.threshold is not None

    def untimed(self) -> Self:
        return self.model_copy(update={"best_of": None, "threshold": None})


class Fetch(Step):
    """A cached step that may use the network. It runs in the base's tree, and fills {fetched}."""

    inputs: values.Globs = ()
    """What it sees of the base's tree. It runs again when one of these changes."""
    manifests: values.Globs = ()
    """Files that are taken from each side. A pull request can then run code with a network."""
    manifests_from_forks: bool = False
    """Take `manifests` from forks and from the merge queue too."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.manifests_from_forks and not self.manifests:
            raise ValueError("`manifests_from_forks` needs `manifests`, the files to take")
        return self


class Training(Step):
    """An offline step that fills {profile} for a profile-guided build."""

    mode: TrainingMode = "shared"
    """shared: the base's profile serves both builds. per-side: each side trains its own."""


class OtherRepository(values.ConfigTable):
    """Another repository, checked out beside the compiler's at one commit for all sides."""

    url: values.Phrase
    """Where to fetch it. ../NAME is relative to the compiler's repository."""
    ref: values.Phrase = "HEAD"
    """A branch, a tag or a full commit id."""
    artifacts: values.Globs = ()
    """What workloads use of it after the build. By default, all of it."""


class Variant(values.ConfigTable):
    """One way to build or run. Variants on different axes are combined in every way."""

    name: values.Title
    axis: values.Title | None = None
    """Variants with the same axis are alternatives."""
    flags: values.Words = ()
    """{flags} in a workload or check. A workload without {flags} gets them after its compiler's."""
    env: values.Environment = {}
    """For workloads and checks."""
    build_flags: values.Words = ()
    """{flags} in the build and in training."""
    build_env: values.Environment = {}
    """For the build and for training."""
    training: TrainingMode | None = None
    """Overrides training.mode."""
    label: values.Title | None = None
    """Only a worker with this label measures the variant."""

    @property
    def changes_build(self) -> bool:
        return bool(self.build_flags or self.build_env or self.training or self.label)


class OwnMetric(values.ConfigTable):
    """A number that a command prints about the workload's output."""

    run: values.Phrase
    """A shell command."""
    pattern: values.Regex | None = None
    """A regular expression whose first group is the number. By default, the whole output is."""
    better: Annotated[Literal["lower", "higher"], BeforeValidator(values.keyword)] = "lower"
    """Which way is an improvement."""


def _from_a_command(value: Any) -> Any:
    return {"run": value} if isinstance(value, str) else value


_OwnMetricOrCommand = Annotated[
    OwnMetric, BeforeValidator(_from_a_command, json_schema_input_type=str | OwnMetric)
]


def _several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_ExitCode = Annotated[int, Field(ge=0, le=255, strict=True)]
_ExitCodes = Annotated[
    tuple[_ExitCode, ...],
    Field(min_length=1, fail_fast=True),
    BeforeValidator(_several, json_schema_input_type=_ExitCode | list[_ExitCode]),
]


_HarnessName = Annotated[
    Literal["go", "criterion", "google-benchmark", "pytest-benchmark"],
    BeforeValidator(values.keyword),
]
# They are about a whole process, or about what it leaves behind.
_NOT_WITH_A_HARNESS = ("files", "output", "measure", "program", "best_of")


def _in_order(sizes: tuple[int, ...]) -> tuple[int, ...]:
    ordered = tuple(sorted(set(sizes)))
    if sizes and len(ordered) < _LEAST_SIZES:
        raise ValueError("a curve takes three different sizes, such as [250, 500, 1000]")
    if any(larger < _LEAST_STEP * smaller for smaller, larger in pairwise(ordered)):
        raise ValueError(f"each size must be at least {_LEAST_STEP} times the one before it")
    return ordered


_Sizes = Annotated[
    tuple[Annotated[int, Field(ge=1, le=10**12)], ...],
    Field(max_length=10, fail_fast=True),
    AfterValidator(_in_order),
]


class Task(values.ConfigTable):
    name: values.Title
    inputs: values.Globs = ()
    """What it sees of {inputs}. By default, all of it."""
    env: values.Environment = {}
    """More environment variables."""
    timeout: values.Seconds | None = None
    """For one native run. By default 10 minutes. A counted run gets longer, in proportion."""
    cwd: values.Phrase = "{out}"
    """Where it runs. A relative path starts at {inputs}."""
    variants: values.Phrases = ()
    """Keep to these variants. By default, all."""

    def texts(self) -> dict[str, list[str]]:
        """Everything in which placeholders are filled, by key."""
        return {"cwd": [self.cwd], "env": list(self.env.values())}


class Workload(Task):
    """Something for the compiler to do."""

    run: Annotated[values.Commands, Field(min_length=1)]
    """A command, or a list whose costs are added up. Split like a shell line, run without one."""
    stdin: values.Phrase | None = None
    """A file that each command of `run` reads as its input. A relative path starts at {inputs}."""
    exit_code: _ExitCodes = (0,)
    """The status with which each command of `run` must exit, or a list of those allowed."""
    setup: values.Commands = ()
    """Unmeasured commands before each run."""
    warm: bool = False
    """Run once unmeasured first, and keep its caches, to measure an incremental build."""
    edit: values.Commands = ()
    """Unmeasured commands between the warming run and the measured one."""
    after: values.Commands = ()
    """Unmeasured commands that finish the output, such as linking it."""
    output: values.Phrase | None = None
    """A file under {out}. Its size is measured."""
    sections: bool = False
    """Also measure each section of the output."""
    measure: dict[values.Keyword, _OwnMetricOrCommand] = {}
    """Your own metrics: name = command."""
    program: values.Commands = ()
    """Runs what the compiler made. Measured as the subject `program`."""
    files: values.Globs = ()
    """One workload for each file of {inputs} that matches, as {file} and {stem}."""
    harness: _HarnessName | None = None
    """`run` starts a benchmark program of this kind. Each of its benchmarks becomes a case."""
    benchmarks: values.Phrases = ()
    """Keep to the harness's benchmarks whose names match these globs."""
    sizes: _Sizes = ()
    """It runs at each, as {n}, and gains the metric `growth`. Its other rows are the largest's."""
    max_growth: Annotated[float, Field(ge=1)] | None = None
    """A check fails if a function's exponent is above this."""
    suite: values.Title | None = None
    """Workloads of one suite share a table with a geometric mean."""
    metrics: MetricNames = DEFAULT_METRICS
    """What to measure of the compiler and its output."""
    program_metrics: MetricNames = ("instructions", "code-pages", "wall", "cpu", "page-faults")
    """What to measure of the program."""
    thresholds: dict[values.Keyword, values.Percent] = {}
    """Per metric, the change in percent that counts as a move."""
    best_of: Annotated[int, Field(ge=1, le=100)] | None = None
    """Time this many runs, and report the shortest in place of the median."""
    phases: Phases | None = None
    """Replaces [phases] for this workload."""
    cores: Annotated[int, Field(ge=1, le=256)] | None = None
    """How many cores its counted runs see, and may use at once. It is also its {jobs}."""
    repeatable: bool | None = None
    """Replaces the top-level `repeatable` for this workload."""
    profile: bool = False
    """Also report where the head spends its time, allocations and heap."""
    on_request: bool = False
    """Measure it only when it is asked for by name."""
    headline: bool = True
    """false: it is only there for a [[derived]], so its own verdicts decide nothing."""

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
        if not self.sizes and (self.max_growth or GROWTH in self.metrics):
            raise ValueError(f"`{'max_growth' if self.max_growth else GROWTH}` needs `sizes`")
        if self.sizes and "n" not in names_in(*chain(*self.texts().values())):
            raise ValueError("`sizes` needs `{n}` in a command, such as the one in `setup`")
        if self.benchmarks and not self.harness:
            raise ValueError("`benchmarks` needs a `harness`")
        for problem in self._harness_problems() if self.harness else ():
            raise ValueError(f"with a `harness`, {problem}")
        return self

    def _harness_problems(self) -> Iterator[str]:
        if len(self.run) > 1:
            yield "`run` must be one command. Give each benchmark program a workload"
        yield from (f"there is no `{key}`" for key in _NOT_WITH_A_HARNESS if getattr(self, key))
        if self.phases and self.phases.has_timers:
            yield "phases go by function, and not by a compiler's timers"

    @property
    def stdin_path(self) -> str | None:
        if self.stdin is None or self.stdin.startswith("/"):
            return self.stdin
        first = self.stdin.partition("/")[0]
        # A stem and a size are part of a name. Any other placeholder here is a whole path.
        is_placed = first.startswith("{") and not names_in(first) <= {"stem", "n"}
        return self.stdin if is_placed else f"{{inputs}}/{self.stdin.removeprefix('./')}"

    def texts(self) -> dict[str, list[str]]:
        commands = {
            key: [word for line in getattr(self, key) for word in shlex.split(line)]
            for key in ("run", "setup", "edit", "after", "program")
        }
        return commands | {
            "output": [self.output or ""],
            "stdin": [self.stdin_path] if self.stdin_path else [],
            **super().texts(),
            "measure": [metric.run for metric in self.measure.values()],
        }


class Check(Task):
    """Something that must hold."""

    run: values.Phrase
    """A shell command that must succeed."""
    expect: str | None = None
    """What it must print, apart from spaces at the ends of lines."""

    def texts(self) -> dict[str, list[str]]:
        return {"run": [self.run], **super().texts()}


class Derived(values.ConfigTable):
    """The counts of one workload minus those of another."""

    name: values.Title
    workload: values.Title
    minus: values.Title


class ReportSettings(values.ConfigTable):
    """What reports leave out."""

    silence: values.Keywords = ()
    """Kinds of note to leave out where they hold for both sides. A report names each kind."""
