"""The notes on what a compiler's own runtime means for its numbers."""

from phasewatch.report.notes import Wording


class RuntimeNote(Wording):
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
        "which the counter cannot see."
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
    PHASES_FROM_OWN_RUN = (
        "Phases come from a second run, in which {runtimes} shows its functions. "
        "So they add up to more than the total."
    )
