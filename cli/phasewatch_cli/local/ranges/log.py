"""Comparing each commit of a range with the one before it."""

from collections.abc import Iterator, Sequence

from phasewatch.core.ranges.changes import LoggedCommit, NamedCommit, has_numbers
from phasewatch.core.results import Failure
from phasewatch_cli.local.ranges.measuring import RangeMeasurer, lacks_an_artifact


def log_commits(measurer: RangeMeasurer, line: Sequence[NamedCommit]) -> Iterator[LoggedCommit]:
    """For all of `line` but its first. What a skipped commit changed shows in the next one."""
    base = line[0].sha
    for number, commit in enumerate(line[1:], start=1):
        measurer.place = f"{number}/{len(line) - 1} {commit.sha[:7]}"
        logged = _against(measurer, base, commit)
        if logged.state != "skipped":
            base = commit.sha
        yield logged


def _against(measurer: RangeMeasurer, base: str, commit: NamedCommit) -> LoggedCommit:
    footing, standing = measurer.footing_of(base)
    failures: list[Failure] = standing.failures
    if standing.has_numbers:
        comparison = measurer.compare(base, commit.sha, footing)
        if has_numbers(comparison):
            return LoggedCommit(**dict(commit), state="compared", comparison=comparison)
        failures = [*comparison.failures]
        builds_alike = not footing.config.fetch and measurer.config_of(commit.sha) == footing.config
        if builds_alike and all(
            each.step == "build" and not lacks_an_artifact(each) for each in failures
        ):
            return LoggedCommit(**dict(commit), state="skipped", failures=failures)
    # It may need a config, dependencies or inputs of its own, and so may all that follow it.
    _, alone = measurer.footing_of(commit.sha)
    if alone.has_numbers:
        return LoggedCommit(**dict(commit), state="first", failures=failures)
    return LoggedCommit(**dict(commit), state="skipped", failures=alone.failures)
