"""One case on one side, ready to run: its commands, and the files that they see."""

import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from phasewatch.core.config.phases import Phases
from phasewatch.core.config.placeholders import expand_words, names_in
from phasewatch.core.config.tables import Task
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import DEFAULT_METRICS, Probe, metric_named
from phasewatch.core.results import Measurement, Number, PhaseSource, Subject
from phasewatch_workers.measure.build.builder import Built
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import copy_tree, digest_tree
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench, Workdir
from phasewatch_workers.measure.plan import Case
from phasewatch_workers.measure.run.flag_placement import Argv, as_taken_by, with_placeholder
from phasewatch_workers.measure.sandbox.interface import Mount


@dataclass(frozen=True)
class Runnable:
    bench: Workbench
    case: Case
    subject: Subject
    metrics: Sequence[str]
    phases: Phases
    setting: RunSetting
    # Split into words, with their placeholders still in them.
    commands: Sequence[Argv]
    # Of all that the commands can read. None where that is unknown.
    digest: str | None
    # What {out} starts with, for a program.
    product: Path | None = None

    @property
    def what(self) -> str:
        return "The program" if self.subject is Subject.PROGRAM else "The workload"

    @property
    def timers(self) -> Toolchain | None:
        return self.phases.timers()

    def wanted(self, probe: Probe) -> list[str]:
        offered = filter(self.bench.machine.offers, self.metrics)
        return [name for name in offered if metric_named(name).probe is probe]

    def argvs(
        self, workdir: Workdir, trace_flags: Sequence[Sequence[str]] | None = None
    ) -> list[Argv]:
        timers, argvs = self.timers, []
        serial = timers.serial_flags if timers else ()
        for words, own in zip(self.commands, trace_flags or [()] * len(self.commands), strict=True):
            flags = as_taken_by(expand_words(words, workdir.values), [*serial, *own], timers)
            argvs.append(expand_words(words, {**workdir.values, "trace_flags": flags}))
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
                        workdir.run("The warming run", argv)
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
        is_time = metric_named(metric).unit == "seconds"
        return Measurement(
            workload=self.case.name,
            variant=self.case.variant.name,
            suite=self.case.suite,
            subject=subject or self.subject,
            metric=metric,
            phase=phase[0] if phase else None,
            phase_source=phase[1] if phase else None,
            testbed=self.bench.testbed.id,
            unit=metric_named(metric).unit,
            samples=tuple(samples),
            threshold=None if is_time and phase else self.bench.config.threshold(metric, workload),
            runs=tuple(runs),
            cached=cached,
            summary="best" if is_time and workload.best_of and not phase else "median",
        )


def task_setting(
    task: Task, texts: Iterable[str], variant: Combination, built: Built, sources: Sources
) -> tuple[RunSetting, str]:
    """Where a workload or a check runs, and a digest of the inputs that it sees."""
    setting = replace(
        built.setting.adding(values={"flags": variant.flags}, env={**task.env, **variant.env}),
        cwd=task.cwd,
        timeout_s=task.timeout or built.setting.timeout_s,
    )
    used = names_in(*texts, *variant.flags, *setting.env.values(), task.cwd)
    if "compiler" in used and "compiler" not in setting.values:
        raise MeasurementError("`{compiler}` is not set. Set `build.compiler`, or use --prebuilt.")
    if used & {"inputs", "file"} or task.inputs or not task.cwd.startswith(("{", "/")):
        inputs = sources.inputs(task.inputs)
        return setting.adding({"inputs": Mount(inputs.folder)}), inputs.digest or ""
    return setting, ""


def place(bench: Workbench, case: Case, built: Built, sources: Sources) -> Runnable:
    workload, phases = case.workload, bench.config.phases_of(case.workload)
    timers = phases.timers()
    texts = [text for words in workload.texts().values() for text in words]
    setting, inputs_digest = task_setting(workload, texts, case.variant, built, sources)
    values = dict(case.values)
    if "file" in values:
        values["file"] = f"{bench.path('inputs')}/{values['file']}"
    serial_env = timers.serial_env if timers else {}
    setting = replace(setting.adding(values=values), env={**serial_env, **setting.env})
    commands = [shlex.split(line) for line in workload.run]
    if case.variant.flags and "flags" not in names_in(*texts):
        commands = with_placeholder(commands, "{flags}", timers)
    if timers and (timers.flags or timers.serial_flags) and "trace_flags" not in names_in(*texts):
        commands = with_placeholder(commands, "{trace_flags}", timers)
    metrics = workload.metrics
    if workload.profile and metrics == DEFAULT_METRICS:
        metrics += ("peak-heap",)
    digest = built.digest and cache_key(
        *(built.digest, inputs_digest, bench.testbed.stamp, bench.testbed.id, bench.path("")),
        *(_printable(setting.values), setting.env, setting.cwd, repr(timers)),
        workload.model_dump(include={"setup", "warm", "edit", "after", "output"}),
    )
    return Runnable(bench, case, Subject.COMPILER, metrics, phases, setting, commands, digest)


def _printable(values: Mapping[str, object]) -> str:
    return ascii(sorted(values.items()))


def _run_all(workdir: Workdir, what: str, lines: Iterable[str]) -> None:
    for line in lines:
        workdir.run(what, expand_words(shlex.split(line), {**workdir.values, "trace_flags": []}))
