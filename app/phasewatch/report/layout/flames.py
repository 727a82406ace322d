"""Flame graphs, for the reports that can draw."""

from collections.abc import Mapping, Sequence

from phasewatch.core.comparison import Comparison
from phasewatch.core.profiles import Profile
from phasewatch.report.document import Block, Flame, Heading, Limits, left_out
from phasewatch.report.labels import case_label
from phasewatch.report.layout.breakdowns import explained_totals
from phasewatch.report.trees.flame import flame_data
from phasewatch.report.trees.merged import Case


def differential_flames(
    comparison: Comparison, trees: Mapping[Case, Sequence[Profile]], limits: Limits
) -> list[Block]:
    """One for each workload that moved. It opens on the metric that did."""
    moved = [
        (case, totals[0].metric)
        for case, totals in explained_totals(comparison).items()
        if limits.flames and case in trees and all(side.is_tree for side in trees[case])
    ]
    blocks: list[Block] = []
    for case, metric in moved[: limits.flames]:
        blocks += [Heading(case_label(*case)), Flame(flame_data(trees[case], metric))]
    return blocks + left_out(len(moved), limits.flames, "flame graphs")
