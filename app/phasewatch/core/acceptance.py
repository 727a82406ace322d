"""Regressions that a maintainer has declared to be meant."""

from phasewatch.core.comparison import Row
from phasewatch.core.results import Record, Text


class Acceptance(Record):
    by: Text
    reason: Text
    rows: list[Row]

    def covers(self, row: Row) -> bool:
        """An acceptance outlives a rebase, but not a regression that grew since."""
        for accepted in self.rows:
            if accepted.key == row.key:
                slack = row.threshold or 0
                if accepted.change is None or row.change is None:
                    return row.head <= accepted.head * (1 + slack)
                return row.change <= accepted.change + slack
        return False
