"""Which builder a job gets."""

from collections.abc import Sequence

from phasewatch_workers.measure.build.builder import Builder
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.plan import BuildPlan


def builder_for(
    bench: Workbench,
    plan: BuildPlan,
    sources: Sources,
    revisions: Sequence[Revision],
    *,
    keeps_trees: bool,
) -> Builder:
    commits = [each for each in revisions if isinstance(each, Commit)]
    if keeps_trees and len(commits) == len(revisions):
        from phasewatch_workers.measure.build.local_builder import LocalBuilder

        return LocalBuilder(bench, plan, sources, commits)
    return Builder(bench, plan, sources, revisions[0])
