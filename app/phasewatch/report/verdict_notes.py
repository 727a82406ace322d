"""The notes that say why a workload's verdicts are weaker than usual."""

from collections.abc import Iterable

from phasewatch.core.records import Note
from phasewatch.report.notes import Wording

_CAUSES = {
    "threads": "its threads",
    "garbage-collector": "its heap and garbage collector",
    "random-numbers": "random numbers, such as the seeds of hash tables",
    "clock": "work that depends on the clock",
}
_UNKNOWN_CAUSE = "threads, random numbers, the clock or something else that it reads of the machine"


class VerdictNote(Wording):
    NOISY = (
        "The workload is noisy: its counts differ from seed to seed, so they are judged with an "
        "interval, and a small change may not show. The likely cause is {cause}."
    )
    FOREIGN_CODE = (
        "The workload ran and read no file of its side's own tree or prebuilt compiler, so its "
        "verdicts are inconclusive. `{{inputs}}` holds the base's files on every side, and a "
        "relative `cwd` starts there. Run the compiler as `{{compiler}}` or from `{{src}}`."
    )


def noise_note(chances: Iterable[str]) -> Note:
    used = set(chances)
    causes = [words for chance, words in _CAUSES.items() if chance in used]
    return VerdictNote.NOISY.note(cause=", or ".join(causes) or _UNKNOWN_CAUSE)
