"""One case on one side, ready to run: its commands, and the files that they see."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from phasewatch.core.config.phases import Phases
from phasewatch.core.config.placeholders import expand_words
from phasewatch.core.config.tables import Task
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import DEFAULT_METRICS, Probe, metric_named
from phasewatch.core.records import Number
from phasewatch.core.results import Failure, Measurement, PhaseSource, Subject
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import copy_tree, digest_tree
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench, Workdir
from phasewatch_workers.measure.plan import placeholders_of
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.plan.flag_placement import Argv, as_taken_by
from phasewatch_workers.measure.sandbox.interface import Mount
from phasewatch_workers.measure.sides import Built, Side, failure_of

_SHAPES_A_RUN = {"setup", "warm", "edit", "after", "output", "stdin", "exit_code", "cores"}
# Change it in a release whose runs give the same program other numbers. Each series then has one
# step that blames nobody.
METHOD = "0.3"
_PLUGIN_FOLDER = Path(__file__).parent / "harness/plugin"


# The title of a case, and a side.
Where = tuple[str, Side]


@frozen(eq=False)
class Runnable:
    bench: Workbench
    case: Case
    side: Side
    subject: Subject
    metrics: Sequence[str]
    phases: Phases
    setting: RunSetting
    # Split into words, with their placeholders still in them.
    commands: Sequence[Argv]
    # A digest of all that the commands can read. None where that is unknown.
    digest: str | None
    # The mounts that differ from side to side.
    own_mounts: Sequence[str]
    # What {out} starts with, for a program.
    product: Path | None = None
    # Counted runs use it, unless the config turns `repeatable` off.
    seed: int = 1
    # Where its commands find what belongs to this side alone.
    own_paths: Sequence[str] = ()
    # Whether its counted runs record who calls whom.
    records_calls: bool = False
    # With that, the folder whose code they count by address.
    lines_path: str | None = None
    # Whether they turn a runtime's JIT off.
    is_interpreted: bool = False
    # For a benchmark whose harness takes a number of them.
    iterations: int = 1
    # Whether `phases.functions` came from the call tree, and not from the config.
    has_discovered_phases: bool = False
    # The toolchain's serial flags that this side's compiler does not know.
    dropped_flags: Sequence[str] = ()
    # Its longest native run, from which a counted run's time limit follows.
    native_s: float | None = None
    # The digest of its output, if all native runs wrote the same one.
    native_output: str | None = None

    @property
    def where(self) -> Where:
        return self.case.title, self.side

    @property
    def title(self) -> str:
        return f"{self.case.title} ({self.side.name})"

    @property
    def project(self) -> str:
        """What all of its revisions share, for the key of something that later jobs should know."""
        revision = self.side.revision
        return str(revision.repository.url if isinstance(revision, Commit) else revision.path)

    @property
    def users_folder(self) -> str | None:
        """Where a command of `profile` writes. All other runs have folders of their own."""
        cwd = self.setting.cwd
        return cwd if self.case.workload.profile and cwd.startswith("/") else None

    @property
    def users_checkout(self) -> list[str]:
        """Where a local run may find the files of neither side, if there is such a folder."""
        revision = self.side.revision
        root = revision.repository.root if isinstance(revision, Commit) else None
        return [str(root)] if root and self.bench.machine.is_own else []

    @property
    def sees_functions(self) -> bool:
        return bool(
            self.bench.machine.engine and self.bench.machine.engine.abilities.sees_functions
        )

    @property
    def what(self) -> str:
        return "The program" if self.subject is Subject.PROGRAM else "The workload"

    @property
    def timers(self) -> Toolchain | None:
        return self.phases.timers()

    def failure(self, error: MeasurementError) -> Failure:
        return failure_of("workload", error, self.case.name, self.case.variant)

    def wanted(self, probe: Probe) -> list[str]:
        offered = filter(self.bench.machine.offers, self.metrics)
        return [name for name in offered if metric_named(name).probe is probe]

    def argvs(
        self, workdir: Workdir, trace_flags: Sequence[Sequence[str]] | None = None
    ) -> list[Argv]:
        timers, argvs = self.timers, []
        serial = [
            each
            for flag in (timers.serial_flags if timers else ())
            for each in (
                timers.successors[flag] if timers and flag in self.dropped_flags else [flag]
            )
        ]
        counted = {"iterations": str(self.iterations)} if self.case.harness else {}
        for words, own in zip(self.commands, trace_flags or [()] * len(self.commands), strict=True):
            flags = as_taken_by(expand_words(words, workdir.values), [*serial, *own], timers)
            argvs.append(expand_words(words, {**workdir.values, **counted, "trace_flags": flags}))
        return argvs

    @contextmanager
    def prepared(self) -> Iterator[Workdir]:
        """A new workdir, with empty caches unless the workload asks for warm ones."""
        workload = self.case.workload
        with self.bench.workdir(self.setting) as workdir:
            if self.product:
                copy_tree(self.product, workdir.folder / "out")
            else:
                _run_all(workdir, "`setup`", workload.setup)
                if workload.warm:
                    for argv in self.argvs(workdir):
                        workdir.run("The warming run", argv, io=self.case.io(self.subject))
                    _run_all(workdir, "`edit`", workload.edit)
            yield workdir

    def finish(self, workdir: Workdir) -> None:
        _run_all(workdir, "`after`", self.case.workload.after)
        workdir.reclaim()

    def program(self, product: Path) -> "Runnable":
        workload = self.case.workload
        return replace(
            self,
            subject=Subject.PROGRAM,
            metrics=workload.program_metrics,
            phases=Phases(),
            commands=[shlex.split(line) for line in workload.program],
            digest=self.digest and cache_key(self.digest, digest_tree(product)),
            product=product,
            # The compiler made it, so it is this side's own if the compiler is.
            own_paths=(),
            records_calls=False,
            has_discovered_phases=False,
            native_s=None,
            native_output=None,
        )

    def measurement(
        self,
        metric: str,
        samples: Sequence[Number],
        *,
        subject: Subject | None = None,
        phase: tuple[str, PhaseSource] | None = None,
        runs: Sequence[Number] = (),
        cached: bool = False,
    ) -> Measurement:
        workload = self.case.workload
        unit, threshold = metric_named(metric).unit, self.case.thresholds[metric]
        is_time, own = unit == "seconds", workload.measure.get(metric)
        return Measurement(
            workload=self.case.name,
            variant=self.case.variant.name,
            suite=self.case.suite,
            subject=subject or self.subject,
            metric=metric,
            phase=phase[0] if phase else None,
            phase_source=phase[1] if phase else None,
            testbed=self.bench.testbed.id,
            unit=unit,
            repeats=self._repeats(metric),
            better=(own or metric_named(metric)).better,
            samples=tuple(samples),
            threshold=None if is_time and phase else threshold,
            runs=tuple(runs),
            cached=cached,
            method=None if metric_named(metric).probe is Probe.FILE else METHOD,
            summary="best" if is_time and workload.best_of and not phase else "median",
        )

    def _repeats(self, metric: str) -> bool:
        probe, engine = metric_named(metric).probe, self.bench.machine.engine
        if probe is not Probe.COUNTER or engine is None:
            return probe in (Probe.FILE, Probe.SIZES)
        # A runtime that follows the clock spreads its counts, which a wide threshold hides.
        spread = self.timers.threshold if self.timers else None
        return engine.abilities.repeats and (spread or 0) <= (self.case.thresholds[metric] or 0)


def task_setting(
    task: Task, variant: Combination, built: Built, sources: Sources
) -> tuple[RunSetting, str]:
    """Where a workload or a check runs, and a digest of the inputs that it sees."""
    setting = replace(
        built.setting.adding(values={"flags": variant.flags}, env={**task.env, **variant.env}),
        cwd=task.cwd,
        timeout_s=task.timeout or built.setting.timeout_s,
    )
    reads_inputs = placeholders_of(task, variant) & {"inputs", "file"} or task.inputs
    if reads_inputs or not task.cwd.startswith(("{", "/")):
        inputs = sources.inputs(task.inputs)
        return setting.adding({"inputs": Mount(inputs.folder)}), inputs.digest or ""
    return setting, ""


def place(bench: Workbench, case: Case, side: Side, built: Built, sources: Sources) -> Runnable:
    workload, timers = case.workload, case.phases.timers()
    setting, inputs_digest = task_setting(workload, case.variant, built, sources)
    values = case.values | ({"jobs": str(case.cores)} if case.cores else {})
    if "file" in values:
        values["file"] = f"{bench.path('inputs')}/{values['file']}"
    serial_env = timers.serial_env if timers else {}
    setting = replace(setting.adding(values=values), env={**serial_env, **setting.env})
    if case.harness and case.harness.has_plugin:
        path = ":".join(filter(None, [setting.env.get("PYTHONPATH"), "{plugin}"]))
        setting = setting.adding({"plugin": Mount(_PLUGIN_FOLDER)}, env={"PYTHONPATH": path})
    metrics = workload.metrics
    if workload.profile and metrics == DEFAULT_METRICS:
        metrics += ("peak-heap",)
    digest = built.digest and cache_key(
        *(built.digest, inputs_digest, bench.testbed.stamp, bench.testbed.id, bench.path("")),
        *(ascii(sorted(setting.values.items())), setting.env, setting.cwd, repr(timers)),
        workload.model_dump(include=_SHAPES_A_RUN),
        # The stamp may leave out the names on PATH, whose length moves what is on the stack.
        *([len(bench.machine.env["PATH"])] if bench.testbed.timeless else []),
        *([bench.machine.cores] if "jobs" in placeholders_of(workload, case.variant) else []),
    )
    how = metrics, case.phases, setting, case.commands
    runnable = Runnable(bench, case, side, Subject.COMPILER, *how, digest, built.own_mounts)
    if not (timers and timers.successors):
        return runnable
    ask = partial(_dropped_flags, runnable, timers)
    key = cache_key(digest, case.commands)
    dropped = bench.cache.text("flags", key, ask)[0] if digest else ask()
    return replace(runnable, dropped_flags=dropped.split())


def _dropped_flags(runnable: Runnable, timers: Toolchain) -> str:
    """The serial flags that this side's compiler refuses. A pull request may be what drops one."""
    with runnable.bench.workdir(runnable.setting) as workdir:
        argvs = runnable.argvs(workdir, [timers.dry_run_flags] * len(runnable.commands))
        compiling = [argv for argv in argvs if set(timers.successors).intersection(argv)]
        try:
            for argv in compiling[:1]:
                workdir.run(runnable.what, argv)
        except MeasurementError as error:
            unknown = re.findall(r"unknown .*option: \W?([\w-]+)", error.log)
            return " ".join(flag for flag in timers.successors if flag.endswith(tuple(unknown)))
    return ""


def _run_all(workdir: Workdir, what: str, lines: Iterable[str]) -> None:
    for line in lines:
        workdir.run(what, expand_words(shlex.split(line), {**workdir.values, "trace_flags": []}))
