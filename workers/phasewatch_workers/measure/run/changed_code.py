"""Holding the files that a head changes against what its counted runs reached."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import EditedFunction, LeftOut
from phasewatch.core.verdicts import judge
from phasewatch_workers.measure.engines.interface import Reach
from phasewatch_workers.measure.explain import edits
from phasewatch_workers.measure.explain.edits.functions import EditedFile, suffix_of
from phasewatch_workers.measure.explain.edits.interpreted import RUNTIMES
from phasewatch_workers.measure.explain.edits.reached import Reached
from phasewatch_workers.measure.explain.left_out import inputs_left_out
from phasewatch_workers.measure.git.repository import GitError
from phasewatch_workers.measure.run.counted_runs import reach_of_scripts
from phasewatch_workers.measure.run.job import JobContext, Result, working
from phasewatch_workers.measure.run.requests import (
    Done,
    RunRequest,
    Stage,
    counted_run,
    outcomes_of,
)
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.run.stages.first_counts import Samples
from phasewatch_workers.measure.sides import Entry, OtherEdits, Side, SideBuild

_BYTECODE = re.compile(r"__pycache__/([^./]+)\.[^/]*\.pyc$")


@dataclass
class ChangedCode:
    """For one head. It gathers what each batch reached, and says what follows at the job's end."""

    job: JobContext
    head: Side
    change: edits.SourceChange
    # By side and the name of the build's variant.
    _reached: dict[tuple[Side, str | None], Reached] = field(
        default_factory=lambda: defaultdict(Reached)
    )
    _runtimes: set[str] = field(default_factory=set)
    _has_moved: bool = False
    # A case that no engine watched may have run anything.
    _has_gaps: bool = False

    @cached_property
    def _files(self) -> list[EditedFile] | PhasewatchError:
        try:
            return self.change.files
        except (GitError, MeasurementError) as error:
            return error

    def read_ahead(self) -> Stage[list[Result]]:
        """The change needs no build, so a core that idles beside one can read it."""
        if self.job.bench.machine.engine:
            yield from outcomes_of([RunRequest(self.change.read, owner=self.change)])
        return []

    def gather(
        self, runnables: Sequence[Runnable], results: Sequence[Result]
    ) -> Stage[list[Entry]]:
        """Returns the changed files that the batch read, but not from the head."""
        counted = working(results, Samples)
        bases = {_case_of(each): each for each in counted if each.runnable.side.is_base}
        heads = [each for each in counted if each.runnable.side is self.head]
        watched = {each.runnable.where for each in heads if each.first.counts.reach}
        self._has_gaps |= any(e.side is self.head and e.where not in watched for e in runnables)
        left_out: list[Entry] = []
        for head in (each for each in heads if _case_of(each) in bases):
            base = bases[_case_of(head)]
            for side in (base, head):
                self._of(side.runnable).instructions.update(side.first.counts.functions)
                for reach in side.reaches:
                    self._of(side.runnable).add(reach)
            self._runtimes.update(head.first.counts.runtimes)
            self._has_moved |= _has_moved(base, head)
            left_out += [(self.head, each) for each in self._read_elsewhere(head)]
        yield from self._look_into_scripts([each for each in heads if self._hides_edits(each)])
        return left_out

    def _read_elsewhere(self, head: Samples) -> list[LeftOut]:
        """The changed files of which the head read another copy than its own."""
        case, changed = head.runnable.case, self.change.diff.changed_paths
        opened = {_BYTECODE.sub(r"\1.py", path) for reach in head.reaches for path in reach.opened}
        inputs = [path for path in changed if self.job.bench.path(f"inputs/{path}") in opened]
        in_checkout = [
            LeftOut(file=path, cause="checkout", workload=case.name)
            for root in head.runnable.users_checkout
            for path in changed
            if f"{root}/{path}" in opened
        ]
        self._has_gaps |= bool(in_checkout)
        return [*inputs_left_out(case, inputs), *in_checkout]

    def _of(self, runnable: Runnable) -> Reached:
        return self._reached[runnable.side, runnable.case.variant.for_build.name]

    def _hides_edits(self, samples: Samples) -> bool:
        """Python and Node show their functions only in a run that phases or calls ask for."""
        counts = samples.first.counts
        if not (counts.runtimes and counts.reach) or counts.reach.entered:
            return False
        files = self._files if isinstance(self._files, list) else ()
        return any(each.edited and RUNTIMES.get(each.suffix) in counts.runtimes for each in files)

    def _look_into_scripts(self, samples: Sequence[Samples]) -> Stage[None]:
        runnables = [each.runnable for each in samples]
        step = "Looking for the edited functions in {}".format
        runs = [
            counted_run(step(each.title), each, "reach", Reach, partial(reach_of_scripts, each))
            for each in runnables
        ]
        for runnable, done in zip(runnables, (yield from outcomes_of(runs)), strict=True):
            if isinstance(done, Done):
                self._of(runnable).add(done.value)
            else:
                self._has_gaps = True

    def entries(self, builds: Sequence[SideBuild]) -> list[Entry]:
        """Once the last batch is gathered."""
        try:
            return [(self.head, each) for each in self._findings(builds)]
        except (GitError, MeasurementError) as error:
            return [(self.head, NoteKind.NO_EDITS.note(cause=error))]

    def _findings(self, builds: Sequence[SideBuild]) -> list[EditedFunction | OtherEdits]:
        if not self._reached:
            return []
        if not isinstance(files := self._files, list):
            raise files
        runs = {
            (each.side, each.variant.name): edits.Runs(each.built, reached)
            for each in builds
            if each.built and (reached := self._reached.get((each.side, each.variant.name)))
        }
        pairs = [
            (runs[self.job.sides[0], name], own)
            for (side, name), own in runs.items()
            if side is self.head
        ]
        read = partial(
            edits.edits_of, self.job.bench, self.change.diff, files, runtimes=self._runtimes
        )
        found = EditedFunction.merged(edit for pair in pairs for edit in read(pair))
        has_more = edits.changes_more(self.change.diff, files, found)
        # Something made the count move. An optimiser can fold a function into its caller's code.
        is_unexplained = self._has_moved and not (has_more or any(each.ran for each in found))

        def with_doubts(edit: EditedFunction) -> EditedFunction:
            may_have_run = self._has_gaps or (
                is_unexplained and suffix_of(edit.file) not in RUNTIMES
            )
            return edit.model_copy(update={"ran": edit.ran or None}) if may_have_run else edit

        return [*map(with_doubts, found), *[OtherEdits()] * has_more]


def _case_of(samples: Samples) -> tuple[str, str]:
    return samples.runnable.case.title, samples.runnable.subject


def _has_moved(base: Samples, head: Samples) -> bool:
    before, after = (
        [m for m in side.totals if m.metric == "instructions"] for side in (base, head)
    )
    return any(
        judge(old, new, old.threshold).moved for old, new in zip(before, after, strict=False)
    )
