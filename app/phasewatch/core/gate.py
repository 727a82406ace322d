"""Whether a comparison has measured what the GitHub check depends on."""

from phasewatch.core.comparison import Comparison
from phasewatch.core.config.policy import ANY_METRIC, GitHubPolicy
from phasewatch.core.metrics import DEFAULT_METRICS
from phasewatch.core.notes.kinds import NoteKind


def missing_metrics(comparison: Comparison, policy: GitHubPolicy, *, custom: bool) -> list[str]:
    """Those of `fail_on` that were not measured. A `custom` run may leave any out on purpose."""
    missing = [
        each.metric
        for each in comparison.unmeasured
        if each.metric in policy.fail_on or (ANY_METRIC in policy.fail_on and not each.is_natural)
    ]
    # A default metric is absent only where the config has taken it out of every workload.
    missing += [each for each in _absent(comparison, policy, custom) if each not in DEFAULT_METRICS]
    return list(dict.fromkeys(missing))


def held_to(comparison: Comparison, policy: GitHubPolicy, *, custom: bool) -> Comparison:
    """So that its report can say why the check fails, or why it never could."""
    missing = missing_metrics(comparison, policy, custom=custom)
    notes = [
        NoteKind.IDLE_GATE.note(metric=metric)
        for metric in _absent(comparison, policy, custom)
        if metric not in missing
    ]
    return comparison.with_standing_notes(notes).model_copy(update={"missing_metrics": missing})


def _absent(comparison: Comparison, policy: GitHubPolicy, custom: bool) -> list[str]:
    # A failure explains why there is no row, and is judged by itself.
    if custom or comparison.failures:
        return []
    present = {ANY_METRIC, *(row.metric for row in comparison.rows)}
    return [metric for metric in policy.fail_on if metric not in present]
