"""What measuring one revision gives."""

from collections import Counter
from enum import StrEnum
from functools import lru_cache
from statistics import median
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


# The same few names fill thousands of rows.
@lru_cache(maxsize=4096)
def _storable(text: str) -> str:
    # Postgres refuses NUL, and UTF-8 has no lone surrogates. Both turn up in hostile names.
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def _with_storable_names(counts: dict[str, int]) -> dict[str, int]:
    # A compiler has thousands of functions, so their names are first looked at all at once.
    names = "".join(counts)
    if names.isascii() and "\0" not in names:
        return counts
    return {_storable(name): count for name, count in counts.items()}


Text = Annotated[str, AfterValidator(_storable)]
Number = int | float

# functions: by function-name patterns. trace: the compiler's own timers, answered with counts.
# timers: the same timers on a real clock. sections: the sections of a binary.
PhaseSource = Literal["functions", "trace", "timers", "sections"]
OTHER_PHASE = "other"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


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

    @property
    def key(self) -> SeriesKey:
        return SeriesKey(self.workload, self.variant, self.subject, self.metric, self.phase)


class Measurement(Series):
    samples: tuple[Number, ...] = Field(min_length=1)
    # The relative change that counts as a move, from the config. None: it only informs.
    threshold: float | None = None
    threshold_learned: bool = False
    # For a phase that the compiler timed several times, each run's share, in order.
    runs: tuple[Number, ...] = ()
    cached: bool = False
    summary: Literal["median", "best"] = "median"

    @property
    def value(self) -> Number:
        if self.summary == "best" or len(self.samples) == 1:
            return min(self.samples)
        middle = median(self.samples)
        return round(middle) if isinstance(self.samples[0], int) else middle


class Failure(Record):
    """Why something has no number."""

    step: Literal["config", "fetch", "build", "workload", "service"]
    message: Text
    workload: Text | None = None
    variant: Text | None = None
    log: Text = ""


class WorkloadDetails(Record):
    """What a workload's runs showed besides numbers."""

    workload: Text
    variant: Text | None = None
    # Each function's own instructions.
    functions: Annotated[dict[str, int], AfterValidator(_with_storable_names)] = {}
    # Per phase, the functions that its patterns matched.
    matched: dict[Text, list[Text]] = {}
    output_digest: str | None = None
    # A number that moves together with one of these is not the compiler's doing.
    config_digest: str | None = None
    inputs_digest: str | None = None
    # Whether the config asks to see this workload's profile, whatever moved.
    profile: bool = False

    def with_top_functions(self, count: int) -> Self:
        return self.model_copy(
            update={"functions": dict(Counter(self.functions).most_common(count))}
        )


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


class RevisionResult(Record):
    revision: RevisionInfo
    measurements: list[Measurement] = []
    details: list[WorkloadDetails] = []
    checks: list[CheckResult] = []
    failures: list[Failure] = []
    # Sentences that say how far the numbers can be trusted.
    notes: list[Text] = []
    # The variant that the others are shown against.
    reference: Text | None = None
