"""The notes on guilty calls, lines of source, and discovered phases."""

from phasewatch.report.notes import Wording


class CallNote(Wording):
    NO_DEBUG_INFO = "Build with {flag} to see what each changed line costs."
    NO_CALLS = "The calls could not be recorded, so it was counted without them. {cause}"
    NO_LINES = "Changed lines have no costs, since the debug information was not read. {cause}"
    LONG_PROFILE = (
        "This is a long run, so it was counted only once, with the compiler's timers on. The "
        "totals and functions are that run's. `--calls` adds a plain run, and records the calls."
    )
    PHASES_CHANGED = (
        "The discovered phases had to change, since {cause}. They are now {phases}, "
        "so they do not all compare with those of earlier reports."
    )
