"""What measuring one revision gives."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from statistics import fmean, median
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import Field

from phasewatch.core.calls.findings import Explanation, Timeline
from phasewatch.core.calls.growth import Curves, Growth
from phasewatch.core.metrics import Direction, is_noisy, metric_named
from phasewatch.core.profiles import Profile
from phasewatch.core.records import NoteField, Number, Record, Text, grouped

# functions: by function-name patterns. trace: the compiler's own timers, answered with counts.
# timers: the same timers on a real clock. sections: the sections of a binary.
# discovered: by functions that were chosen from the call tree.
PhaseSource = Literal["functions", "discovered", "trace", "timers", "sections"]
BY_FUNCTION: tuple[PhaseSource, ...] = ("functions", "discovered")
OTHER_PHASE = "other"
# What a measurement knows about how far it can be trusted.
EVIDENCE = ("noise", "chances", "foreign", "unmatched", "large_blocks", "runtime")
RuntimePart = Literal["collector", "jit", "loader", "allocator"]
RUNTIME_PARTS: tuple[RuntimePart, ...] = get_args(RuntimePart)
# A time is far from what the counts predict, and further rounds have shown that or left it open.
Objection = Literal["holds", "open"]
# machine: it lacks the means. runtime: the program has no such thing. one-side: only one has.
# sizes: they change nothing. clock: it goes on until its time is up.
UnmeasuredCause = Literal["machine", "runtime", "one-side", "foreign-code", "sizes", "clock"]
# A derived workload's may be negative.
_Count = Annotated[int, Field(strict=True, ge=-(2**53), le=2**53)]


class Subject(StrEnum):
    COMPILER = "compiler"
    OUTPUT = "output"
    PROGRAM = "program"


class SeriesKey(NamedTuple):
    workload: str | None
    variant: str | None
    subject: Subject
    metric: str
    phase: str | None


def usually_repeats(series: dict[str, Any]) -> bool:
    """For numbers that do not say: those of an earlier release, or of another tool."""
    return series.get("unit") in ("count", "bytes") and not is_noisy(series.get("metric", ""))


def _usual_direction(series: dict[str, Any]) -> Direction:
    return metric_named(series.get("metric", "")).better


class Series(Record):
    """What a number is about. The compiler's own size and build time have no workload."""

    workload: Text | None
    variant: Text | None = None
    subject: Subject = Subject.COMPILER
    metric: Text
    phase: Text | None = None
    phase_source: PhaseSource | None = None
    suite: Text | None = None
    # For a workload that is another one minus a third: the name of the whole.
    derived_from: Text | None = None
    testbed: Text
    unit: Text
    # Whether another run would give the same value, to within its threshold.
    repeats: bool = Field(default_factory=usually_repeats)
    better: Direction = Field(default_factory=_usual_direction)
    # A count's standard deviation from seed to seed, as a share of it. None: never measured.
    noise: float | None = None

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.workload, self.variant, self.subject, self.metric, self.phase)


class RuntimeWork(Record):
    """The instructions of one run that were not the compiler's own."""

    collector: _Count = 0
    jit: _Count = 0
    loader: _Count = 0
    allocator: _Count = 0
    # The rest is for a total. The longest collection and compilation, and all calls of realloc.
    largest: dict[RuntimePart, _Count] = {}
    # What the allocator was asked for. Freeing is a call too.
    allocator_calls: _Count = 0
    allocator_bytes: _Count = 0

    @property
    def parts(self) -> dict[RuntimePart, int]:
        return {part: getattr(self, part) for part in RUNTIME_PARTS}

    @property
    def instructions(self) -> int:
        return self.collector + self.jit + self.loader + self.allocator


class Measurement(Series):
    samples: tuple[Number, ...] = Field(min_length=1)
    # The relative change that counts as a move, from the config. None: it only informs.
    threshold: float | None = None
    # The config's own, where history has taught a wider one.
    configured_threshold: float | None = Field(None, exclude=True)
    threshold_learned: bool = False
    # For a phase that the compiler timed several times, each run's share, in order.
    runs: tuple[Number, ...] = ()
    cached: bool = False
    summary: Literal["median", "best"] = "median"
    # How it was measured, where releases differ. History blames nobody for a step between two.
    method: Text | None = None
    # What the program used that can make a count vary.
    chances: tuple[Text, ...] = ()
    # The workload used nothing of its side's own, so this is not about that side.
    foreign: bool = False
    # The allocator patterns that bear on it and matched nothing.
    unmatched: tuple[Text, ...] = ()
    # How many large allocations had each size, for a number of bytes.
    large_blocks: dict[int, int] = Field(default_factory=dict)
    # For instructions, the runtime's part of each sample. A phase also gets that of its total.
    runtime: tuple[RuntimeWork, ...] = ()
    runtime_of_total: tuple[RuntimeWork, ...] = Field((), exclude=True)
    # On a head whose samples have been cleared of it, by part: see runtime/luck.py.
    luck: dict[RuntimePart, Number] = Field(default_factory=dict, exclude=True)
    # On a head's time, which is then judged: see clock/objections.py.
    objection: Objection | None = None

    @property
    def value(self) -> Number:
        return self.summed_up(self.samples)

    @property
    def runtime_parts(self) -> dict[RuntimePart, Number] | None:
        """Of its value. None where the runtime's work was not told apart."""
        if len(self.runtime) != len(self.samples):
            return None
        parts = [each.parts for each in self.runtime]
        return {name: self.summed_up([each[name] for each in parts]) for name in parts[0]}

    def summed_up(self, samples: Sequence[Number]) -> Number:
        if self.summary == "best" or len(samples) == 1:
            return min(samples)
        if self.noise is not None and self.repeats:
            # The other seeds only confirm the first, whose phases and functions add up to it.
            return samples[0]
        middle = median(samples) if self.noise is None else fmean(samples)
        return round(middle) if isinstance(samples[0], int) else middle

    def evidence(self) -> dict[str, Any]:
        """Those fields of EVIDENCE that say something."""
        found = {name: value for name in EVIDENCE if (value := getattr(self, name))}
        if self.runtime:
            found["runtime"] = [each.model_dump(exclude_defaults=True) for each in self.runtime]
        return found if self.noise is None else found | {"noise": self.noise}


class Unmeasured(Record):
    """A total that the config asks to have judged, and for which there is no usable number."""

    workload: Text
    variant: Text | None = None
    subject: Subject = Subject.COMPILER
    metric: Text
    cause: UnmeasuredCause

    @property
    def is_natural(self) -> bool:
        return self.cause == "runtime"


class Failure(Record):
    """Why something has no number."""

    step: Literal["config", "fetch", "build", "workload", "service"]
    message: Text
    workload: Text | None = None
    variant: Text | None = None
    log: Text = ""


class LeftOut(Record):
    """A file that the head edits, and that the head was nevertheless measured without."""

    file: Text
    # fetch: a manifest of dependencies. config: how to build. input: what a workload compiles.
    # library: any other file that a workload reads from {inputs}. checkout: the user's own copy.
    cause: Literal["fetch", "config", "input", "library", "checkout"]
    workload: Text | None = None

    @property
    def may_matter(self) -> bool:
        """Both sides must compile the same file, so an edit to that changes nothing of theirs."""
        return self.cause != "input"


class ListedBenchmark(Record):
    """One that a side's harness has, whether or not the other side has it too."""

    workload: Text
    variant: Text | None = None
    # The name of the config's workload.
    suite: Text
    # Of its own code.
    digest: str


class EditedFunction(Record):
    """A function of the compiler that the head adds or changes."""

    file: Text
    function: Text
    # Whether any workload ran it. None: that cannot be told.
    ran: bool | None

    @staticmethod
    def merged(edits: Iterable["EditedFunction"]) -> list["EditedFunction"]:
        """Each function once. It ran if it ran anywhere, and did not only if all agree."""
        return [
            max(own, key=lambda each: (False, None, True).index(each.ran))
            for own in grouped(edits, lambda each: (each.file, each.function)).values()
        ]


class Produced(Record):
    """What one run of a compiler gave."""

    # None: the workload has no `output`.
    output_bytes: int | None
    printed_bytes: int
    # Whether a line that it printed looks like an error.
    has_errors: bool


class WorkloadDetails(Record):
    """What a workload's runs showed besides numbers."""

    workload: Text
    variant: Text | None = None
    # Each function's own instructions, as JSON format 1 has them. Code reads `calls`.
    functions: dict[Text, int] = {}
    # Per phase, the functions that its patterns matched.
    matched: dict[Text, list[Text]] = {}
    # Per phase, its patterns that matched nothing.
    unmatched: dict[Text, list[Text]] = {}
    # Where the config names no phases, those that were found, each with its patterns.
    discovered: dict[Text, list[Text]] = {}
    output_digest: str | None = None
    produced: Produced | None = None
    # A number that moves together with one of these is not the compiler's doing.
    config_digest: str | None = None
    inputs_digest: str | None = None
    # The config's key, and what the seed changed in each subject's run. None: before seeds.
    repeatable: bool | None = None
    setup: dict[Subject, list[Text]] = {}
    # Whether the config asks to see this workload's profile, whatever moved.
    profile: bool = False
    # False: it is only there for a derived workload, and its verdicts decide nothing.
    headline: bool = True
    # Set where `functions` does not tell all of it.
    tree: Profile | None = Field(None, exclude=True)
    # For a profile, where more than one thread or process works.
    timeline: Timeline | None = None
    # For a workload with `sizes`. The exponents are in `head`.
    growth: list[Growth] = []
    curves: Curves | None = None
    # On a head, where something moved.
    explanation: Explanation | None = None

    @property
    def calls(self) -> Profile:
        return self.tree or Profile.flat(self.functions)

    def with_calls(self, calls: Profile) -> Self:
        is_plain = calls.complete and len(calls.costs) < 2 and set(calls.callers) <= {None}
        tree = None if is_plain and not calls.is_tree else calls
        return self.model_copy(update={"functions": dict(calls.by_function()), "tree": tree})

    def with_top_functions(self, count: int) -> Self:
        return self.with_calls(Profile.flat(dict(self.calls.by_function().most_common(count))))


class CheckResult(Record):
    name: Text
    variant: Text | None = None
    passed: bool
    log: Text = ""


class RevisionInfo(Record):
    # An installed compiler has no sha.
    sha: str | None = None
    label: Text = ""
    # The commit of each repository that was checked out beside this one.
    repositories: dict[Text, str] = {}

    @property
    def short_name(self) -> str:
        return self.sha[:7] if self.sha else self.label


class TestbedInfo(Record):
    __test__ = False

    id: Text
    # Of the whole machine, with the tools that nothing used. Release 0.1 went by this one.
    former_id: str
    facts: dict[str, str] = {}


class RevisionResult(Record):
    revision: RevisionInfo
    measurements: list[Measurement] = []
    details: list[WorkloadDetails] = []
    checks: list[CheckResult] = []
    failures: list[Failure] = []
    unmeasured: list[Unmeasured] = []
    left_out: list[LeftOut] = []
    benchmarks: list[ListedBenchmark] = []
    edits: list[EditedFunction] = []
    # Whether the head may also change the compiler outside those functions.
    has_other_edits: bool = False
    notes: list[NoteField] = []
    # The kinds of note that the config does not want to see in every report.
    silenced: list[Text] = []
    # The variant that the others are shown against.
    reference: Text | None = None
    testbed: TestbedInfo | None = None
    # For history: digests of the files that the build used, and that no package answers for.
    tools: dict[Text, Text] = {}

    def with_profiles(self, profiles: Iterable[Profile]) -> Self:
        details = [
            each.with_calls(calls) for each, calls in zip(self.details, profiles, strict=True)
        ]
        return self.model_copy(update={"details": details})
