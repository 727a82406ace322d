"""Choosing the cases whose confirming runs record their calls, and explaining those that moved."""

from collections.abc import Iterator, Sequence

from phasewatch.core.calls.findings import Explanation
from phasewatch.core.results import Measurement, Subject
from phasewatch.core.verdicts import judge
from phasewatch_workers.measure.explain import EXPLAINED, explain
from phasewatch_workers.measure.explain.output_diff import output_diff
from phasewatch_workers.measure.explain.source_diff import SourceDiff
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.run.trial import Trial
from phasewatch_workers.measure.sides import Side

# In one job. Each tree takes megabytes, and a report shows three calls.
MAX_TREES = 16
MAX_OUTPUT_DIFFS = 16


class Explainer:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._trees_left, self._output_diffs_left = MAX_TREES, MAX_OUTPUT_DIFFS
        self._diffs: dict[Side, SourceDiff | None] = {}

    def choose(self, groups: Sequence[Sequence[Trial]]) -> None:
        """Each group is one case after its first seed, with the base first."""
        engine = self._bench.machine.engine
        if not (engine and engine.abilities.sees_functions):
            return
        moves = [(_largest_move(base, head), base, head) for base, head in _pairs(groups)]
        for move, base, head in sorted(moves, key=lambda each: -each[0])[: self._trees_left]:
            if move:
                self._trees_left -= 1
                for trial in (base, head):
                    trial.draws[Subject.COMPILER].is_to_explain = True

    def explanation(self, base: Trial, head: Trial) -> Explanation | None:
        found: dict[str, object] = {}
        metrics = [b.metric for b, h in _totals(base, head) if judge(b, h, b.threshold).moved]
        before, after = base.confirming_calls, head.confirming_calls
        if metrics and before and after:
            self._bench.tracker.expect(1)
            with self._bench.tracker.step(f"Explaining {head.case.title}"):
                setting, diff = head.runnable.setting, self._diff(base.side, head.side)
                findings = explain(self._bench, before, after, metrics, setting, diff)
            found |= {"paths": findings.paths, "lines": findings.lines}
            for trial in (base, head):
                trial.doubt(*findings.notes)
        found |= self._output_diff(base, head)
        revision = base.side.revision
        against = revision.sha if isinstance(revision, Commit) else revision.label
        return Explanation.model_validate({"against": against, **found}) if found else None

    def _diff(self, base: Side, head: Side) -> SourceDiff | None:
        if head not in self._diffs:
            built_at = self._bench.path("src")
            self._diffs[head] = SourceDiff.between(base.revision, head.revision, built_at)
        return self._diffs[head]

    def _output_diff(self, base: Trial, head: Trial) -> dict[str, object]:
        before, after = base.native[0], head.native[0]
        digests = {*before.output_digests}, {*after.output_digests}
        # An output that varies by itself differs for no reason of the change's.
        has_changed = len(digests[0]) == 1 == len(digests[1]) and digests[0] != digests[1]
        if not (has_changed and before.output and after.output and self._output_diffs_left):
            return {}
        diff, is_cut = output_diff(before.output, after.output)
        self._output_diffs_left -= bool(diff)
        return {"output_diff": diff, "output_diff_is_cut": is_cut} if diff else {}


def _pairs(groups: Sequence[Sequence[Trial]]) -> Iterator[tuple[Trial, Trial]]:
    for group in groups:
        if group and group[0].is_base:
            yield from ((group[0], head) for head in group[1:])


def _totals(base: Trial, head: Trial) -> Iterator[tuple[Measurement, Measurement]]:
    sides = [trial.draws.get(Subject.COMPILER) for trial in (base, head)]
    before, after = ({m.metric: m for m in each.totals()} if each else {} for each in sides)
    for metric in EXPLAINED:
        if metric in before and metric in after:
            yield before[metric], after[metric]


def _largest_move(base: Trial, head: Trial) -> float:
    """As a share of the base. 0 unless a total has passed its threshold."""
    moves = (
        (abs(after.value - before.value) / max(abs(before.value), 1), before.threshold)
        for before, after in _totals(base, head)
    )
    return max((move for move, least in moves if least is not None and move > least), default=0)
