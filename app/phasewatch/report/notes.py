"""Every kind of note and warning, with its words."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum

from phasewatch.core.records import Note

_WORKLOADS_NAMED = 2
_LOCATED = re.compile(r"(.{1,2000}?\.) \((`.{1,2000})\)")


class Wording(Enum):
    """Each member is a kind of note, and its value has the words."""

    @property
    def kind(self) -> str:
        return self.name.lower().replace("_", "-")

    def note(self, **facts: object) -> Note:
        return Note(self.value.format(**facts), self.kind)


class NoteKind(Wording):
    # The machine.
    SANDBOX_OFF = "The sandbox is turned off, so the sides took turns at one path."
    NO_SANDBOX = "There was no sandbox, since {cause}. The sides took turns at one path."
    NO_LAUNCHER = "Peak memory is not measured, since there is no working C compiler."
    WEAK_LIMITS = "This kernel does not list a process's children, so limits are weaker."
    # The engine.
    NO_VALGRIND = "Valgrind is not installed, so nothing was counted. Install `valgrind`."
    CACHEGRIND_STANDS_IN = (
        "Instructions were counted by cachegrind, without phases or allocations. "
        "The counter could not be built: {cause}."
    )
    SLOW_COUNTER = "The counter is exact but slow, since its speed-ups could not be built: {cause}."
    NO_NATIVE_ENGINE = "The native counter cannot be built here, so it was not used."
    NO_HARDWARE = "The CPU offers no instruction counter here, so only allocations are counted."
    RANDOM_ADDRESSES = (
        "Address randomisation cannot be turned off here, so native counts may not repeat. "
        'Set `counter = "valgrind"`, or widen `thresholds`.'
    )
    # The config.
    BROKEN_HEAD_CONFIG = (
        "The base branch's config was used. The one in this pull request is broken, "
        "and would stop the bot once merged: {error}"
    )
    UNKNOWN_KIND = "`report.silence` names `{kind}`, which is no kind of note. {hint}"
    PER_SIDE_TRAINING = (
        "With per-side training each side has its own PGO profile, which adds some noise."
    )
    UNMATCHED_PATTERN = (
        "The pattern `{glob}` matches no function that ran. It may be renamed, inlined or stripped."
    )
    MOSTLY_OTHER = "More than half of the instructions are in `other`, outside every pattern."
    # A counted run.
    NO_ALLOCATOR = (
        "Allocations are unavailable: no allocator was found. Name it in `phases.allocators`."
    )
    HELPER_WITHOUT_ALLOCATOR = (
        "A short process had no allocator that the counter can find. "
        "Its instructions are counted, but not its allocations."
    )
    UNSIZED_ALLOCATOR = (
        "The optimiser changed the arguments of a copy of {name!r}, "
        "so that copy's calls are counted but their bytes are not."
    )
    OPEN_PHASE = (
        "The phase {name!r} was still running at exit, so it includes the program's "
        "shutdown. If it looks too large, one of its functions never returns."
    )
    CAUGHT_FAULT = (
        "A signal handler caught a fault, such as a bad memory access. Counts are not "
        "exact around it, and a program that resumes there may do other work than usual."
    )
    THREADS = (
        "A process ran several threads, so its counts may not repeat exactly. "
        "Keep the compiler to one, if it can be."
    )
    WAITED = (
        "The program slept or timed out, which added {counts:,} to the counts of the timers "
        "that were running then."
    )
    FORKS_COUNTED_TWICE = (
        "Several processes ran one command line. If they were forks, cachegrind counted "
        "the work before each fork again, and the total is too high."
    )
    OUTPUT_VARIES = "The output differs from run to run, so a change in it cannot be told."
    COUNTED_OUTPUT_DIFFERS = (
        "The counted run wrote another output than the native run, so it may have done other "
        "work. Valgrind rounds `long double`, and shows `-march=native` another CPU."
    )
    # Phases from the compiler's own timers.
    PHASES_ARE_TIMES = "Phases are times from one run, which are noisy and not judged: {cause}."
    NO_PHASES = "There are no phases: {cause}. Add the metric `wall` to get them as times."
    NO_PEAKS_BY_PHASE = (
        "The peak heap is not split by phase: the compiler's report does not tell when each one "
        "ran. Phases by function name have it."
    )
    TRACED_TOTAL = (
        "To save a run, the total is that with the compiler's timers on, and includes their own "
        "work. `--counter valgrind` gives a plain run's."
    )
    PHASES_OVERLAP = (
        "The phases' {metric} add up to more than the run's: they overlap, or their unit is wrong."
    )
    TOO_MANY_PHASES = "Beyond the {limit:,} largest, phases went to `other`."
    OTHER_FORMAT = "The file also holds {format}, which was not read."
    LONG_LINES = "Lines skipped for being over {limit:,} characters long: {count:,}."
    ZERO_TOTAL = "The total is zero: the run was too short for the compiler's clock."
    UNFINISHED_EVENTS = "Left out for lack of a beginning or an end: {count:,} of the events."
    NOT_PASSES = "These timers are not LLVM's passes, and may overlap."
    PASSES_OVERLAP = (
        "The passes add up to more than the total: some nest in a way that is not known."
    )
    LIST_DISPLAY = (
        "The list display gives no nesting, so a pass includes its analyses. Use the tree."
    )
    UNKNOWN_NESTING = "Tables left out because their nesting is not known: {count}."


def without_repeats(notes: Iterable[Note]) -> list[Note]:
    """Each sentence once. The parts of a split job each say it of their own workloads."""
    places: dict[tuple[str, str], list[str]] = {}
    for note in dict.fromkeys(notes):
        match = _LOCATED.fullmatch(note)
        own = places.setdefault((match[1] if match else str(note), note.kind), [])
        own += [match[2]] if match else []
    return [
        Note(f"{sentence} ({'; '.join(own)})" if own else sentence, kind)
        for (sentence, kind), own in places.items()
    ]


def located(note: Note, workloads: Sequence[str], only_on: Sequence[str]) -> Note:
    """Adds which workloads it is about and, unless it holds for all, which sides."""
    where = ", ".join(f"`{name}`" for name in workloads[:_WORKLOADS_NAMED])
    if len(workloads) > _WORKLOADS_NAMED:
        where += f" and {len(workloads) - _WORKLOADS_NAMED} more"
    if only_on:
        where += f", on {' and '.join(only_on)} only"
    return Note(f"{note} ({where})", note.kind)
