"""How a run that somebody asked for differs from the usual one."""

from phasewatch.core.results import Record, Text
from phasewatch.core.selection import Selection


class RunOptions(Record):
    selection: Selection = Selection()
    # A branch, tag or commit to compare with, in place of the merge-base.
    base: Text | None = None
    # Try the pull request's own config.
    head_config: bool = False

    @property
    def custom(self) -> bool:
        return self != RunOptions()
