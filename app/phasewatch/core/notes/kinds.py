"""Every kind of note that measuring can give, with its words."""

from collections.abc import Iterable
from enum import Enum, unique

from phasewatch.core.config.placeholders import hint
from phasewatch.core.records import Note

_CAUSES = {
    "threads": "its threads",
    "processes": "the order in which its processes end",
    "garbage-collector": "its heap and garbage collector",
    "random-numbers": "random numbers, such as the seeds of hash tables",
    "clock": "work that depends on the clock",
}
_UNKNOWN_CAUSE = "threads, random numbers, the clock or something else that it reads of the machine"


@unique
class NoteKind(Enum):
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
    OWN_TRAINING = (
        "What moved with the base's PGO profile was measured again with this side's own, "
        "and those numbers are shown."
    )
    UNMATCHED_PATTERN = (
        "The pattern `{glob}` matches no function that ran. It may be renamed, inlined or stripped."
    )
    MOSTLY_OTHER = "More than half of the instructions are in `other`, outside every pattern."
    MATCHES_DIFFER = (
        "Phase `{phase}` matched {differences}. "
        "Work may have moved between phases without changing."
    )
    IDLE_GATE = "`fail_on` names `{metric}`, which the config measures nowhere."
    MANIFESTS_NOT_TAKEN = (
        "This changes `{glob}`, but new dependencies were not fetched: both sides got the base's. "
        "Manifests can run code with a network, so those of {source} are taken only if the base "
        "branch sets `manifests_from_forks = true` in `[fetch]`."
    )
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
    PROJECTS_OVERLAP = (
        "The phases add up to more than the total, since projects were built at once."
    )
    LIST_DISPLAY = (
        "The list display gives no nesting, so a pass includes its analyses. Use the tree."
    )
    UNKNOWN_NESTING = "Tables left out because their nesting is not known: {count}."
    # The compiler's own runtime.
    SET_TO_REPEAT = (
        "So that counts repeat, {runtimes} ran with `{settings}`. Timed runs did not. "
        "`repeatable = false` turns this off."
    )
    TOOK_TURNS = (
        "So that counts repeat, threads took turns in a fixed order. In timed runs they did not. "
        "`repeatable = false` turns this off."
    )
    SET_TO_RUN = "To be counted at all, {runtimes} ran with `{settings}`."
    MANAGED_HEAP = (
        "There are no allocation counts: {runtimes} keeps a heap of its own, "
        "whose objects the counter cannot see."
    )
    MISSIZED_ALLOCATOR = (
        "Allocated bytes are unavailable: what `{name}` was given as sizes does not fit the memory "
        "that the process had. End its pattern in `:N`, where argument N is the size. `this`, and "
        "the address for a returned structure, come first."
    )
    OWN_CODE_ONLY = (
        "Calls cannot be followed in Haskell, so a phase has only the matching functions' own "
        "instructions. What they call, and garbage collection, is in `other`. Patterns for whole "
        "modules, such as `Check.*`, work best."
    )
    OPAQUE_INTERPRETER = (
        "The compiler runs on {interpreter}, which phasewatch cannot see into. The totals hold, "
        "but it finds no phases and no guilty calls, and the functions are the interpreter's. "
        "To mark a phase, have the compiler try to open `/proc/phasewatch/NAME` where it begins."
    )
    PHASES_FROM_OWN_RUN = (
        "Phases come from a second run, in which {runtimes} shows its functions. "
        "So they add up to more than the total."
    )
    SPLIT_WITHHELD = (
        "The {parts} are left out, since their changes do not add up to the total's. They come "
        "from a second run, in which no function is inlined."
    )
    NO_SECOND_RUN = (
        "The second run, in which {runtimes} shows its functions, failed. So there are totals, "
        "but no phases, calls or allocated bytes from it. {cause}"
    )
    # Verdicts.
    NOISY = (
        "The workload is noisy: its counts differ from seed to seed, so they are judged with an "
        "interval, and a small change may not show. The likely cause is {cause}."
    )
    FOREIGN_CODE = (
        "The workload ran and read no file of its side's own tree or prebuilt compiler, so its "
        "verdicts are inconclusive. `{{inputs}}` holds the base's files on every side, and a "
        "relative `cwd` starts there. Run the compiler as `{{compiler}}` or from `{{src}}`."
    )
    SELF_TIMED = (
        "The workload times itself: on a faster clock it does less work. So twice the cost would "
        "read as no change, and its counts and times are left out. Set `harness`, or give it a "
        "fixed number of iterations."
    )
    SIZES_CHANGE_NOTHING = (
        "There is no `growth`, since the largest size takes under 1% more instructions than the "
        "smallest. Check that `{{n}}` reaches the input, or choose larger sizes."
    )
    # Guilty calls, lines of source and discovered phases.
    NO_DEBUG_INFO = "Build with {flag} to see what each changed line costs."
    NO_CALLS = "The calls could not be recorded, so it was counted without them. {cause}"
    NO_LINES = "Changed lines have no costs, since the debug information was not read. {cause}"
    WORK_SKIPPED = (
        "When the command ran again it did less than half the work, as if its output was up to "
        "date. So only its first run is shown, without the numbers that take more runs."
    )
    NO_EDITS = "Which of the edited functions ran cannot be told. {cause}"
    LONG_PROFILE = (
        "This is a long run, so it was counted only once, with the compiler's timers on. The "
        "totals and functions are that run's. `--calls` adds a plain run, and records the calls."
    )
    PHASES_CHANGED = (
        "The discovered phases had to change, since {cause}. They are now {phases}, "
        "so they do not all compare with those of earlier reports."
    )

    @property
    def kind(self) -> str:
        return self.name.lower().replace("_", "-")

    def note(self, **facts: object) -> Note:
        return Note(self.value.format(**facts), self.kind)


def noise_note(chances: Iterable[str]) -> Note:
    used = set(chances)
    causes = [words for chance, words in _CAUSES.items() if chance in used]
    return NoteKind.NOISY.note(cause=", or ".join(causes) or _UNKNOWN_CAUSE)


def unknown_kinds(kinds: Iterable[str]) -> list[Note]:
    """A note and no error, since a config may be shared with a release that has other kinds."""
    known = [each.kind for each in NoteKind]
    unknown = (kind for kind in kinds if kind not in known)
    return [NoteKind.UNKNOWN_KIND.note(kind=kind, hint=hint(kind, known)) for kind in unknown]
