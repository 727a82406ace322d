"""The config, resolved once into all that is to be built and run. No later step reads it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from phasewatch.core.config import Config
from phasewatch.core.config.harnesses import Harness
from phasewatch.core.config.placeholders import VARIABLE_PREFIX, names_in
from phasewatch.core.config.tables import (
    Build,
    Check,
    Derived,
    Fetch,
    OtherRepository,
    Task,
    Training,
    Workload,
)
from phasewatch.core.config.variants import Combination
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.metrics import DEFAULT_METRICS, GROWTH, METRICS
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import Note, grouped
from phasewatch.core.results import Failure
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import CountRequest, Engine
from phasewatch_workers.measure.git.repository import Commit, Revision
from phasewatch_workers.measure.git.sources import Sources
from phasewatch_workers.measure.host.machine import CORES, Machine
from phasewatch_workers.measure.host.testbed import (
    Testbed,
    with_programs_named_in,
    with_toolchains,
    with_tools_used_by,
)
from phasewatch_workers.measure.plan.cases import (
    Case,
    cases_of,
    config_digest,
    require_distinct_names,
    variants_of,
)
from phasewatch_workers.measure.plan.flag_placement import with_placeholder
from phasewatch_workers.measure.plan.installed_toolchains import ask_toolchains

# Enough to keep all cores counting, while few outputs wait on disk.
CASES_PER_BATCH = max(16, 2 * CORES)
# A program that is started from the tree, or a script that is given to an interpreter.
_SCRIPT = re.compile(
    r"(?:\./|\{src\}/|\{inputs\}/)(\w[\w/-]*)(?!\S)|(\w[\w/-]*\.(?:py|pl|rb|js))\b"
)


@frozen
class BuildPlan:
    build: Build
    fetch: Fetch | None
    training: Training | None
    repositories: Mapping[str, OtherRepository]
    # The {vars.NAME} that the fetch step must write.
    variables: set[str]
    size_threshold: float | None


@dataclass
class Plan:
    build: BuildPlan
    derived: Sequence[Derived]
    cases: list[Case] = field(default_factory=list)
    # Each of these gives cases once its benchmark program is built, and has listed them.
    harnessed: list[Case] = field(default_factory=list)
    checks: list[tuple[Check, Combination]] = field(default_factory=list)
    # Why a workload or a check cannot be run, as far as that shows without a build.
    failures: list[Failure] = field(default_factory=list)

    @property
    def builds(self) -> list[Combination]:
        variants = [case.variant for case in (*self.cases, *self.harnessed)]
        variants += [each for _, each in self.checks]
        return list({each.for_build.name: each.for_build for each in variants}.values())

    @cached_property
    def families(self) -> dict[str, frozenset[str]]:
        """For each source of a derived workload, all the cases that derived workloads tie it to."""
        families: dict[str, frozenset[str]] = {}
        for rule in self.derived:
            names = rule.workload, rule.minus
            family = frozenset(each for name in names for each in families.get(name, [name]))
            families |= dict.fromkeys(family, family)
        return families

    @cached_property
    def batches(self) -> list[list[Case]]:
        cases, first = self.cases, []
        if len(cases) > CASES_PER_BATCH:
            # A derived workload can be confirmed only while both of its sources are at hand.
            sources = [case for case in cases if case.name in self.families]
            first = list(grouped(sources, lambda case: case.variant.name).values())
            cases = [case for case in cases if case.name not in self.families]
        starts = range(0, len(cases), CASES_PER_BATCH)
        return [*first, *(cases[start : start + CASES_PER_BATCH] for start in starts)]

    def add(self, cases: Sequence[Case]) -> None:
        self.cases += cases
        vars(self).pop("batches", None)

    @property
    def notes(self) -> list[Note]:
        training = self.build.training
        modes = {each.training or training.mode for each in self.builds} if training else ()
        return [NoteKind.PER_SIDE_TRAINING.note()] if "per-side" in modes else []

    @contextmanager
    def trying(self, name: str, variant: str | None = None) -> Iterator[None]:
        try:
            yield
        except PhasewatchError as error:
            self.failures.append(
                Failure(step="workload", message=str(error), workload=name, variant=variant)
            )


def has_compiler(config: Config, revisions: Sequence[Revision]) -> bool:
    """Whether {compiler} is set on every side."""
    return all(
        config.build.compiler if isinstance(each, Commit) else each.path for each in revisions
    )


def make_plan(config: Config, sources: Sources, engine: Engine | None, has_compiler: bool) -> Plan:
    require_distinct_names(config, lambda workload: sources.input_files(workload.files))
    used = names_in(config.model_dump_json()) if config.fetch else ()
    variables = {name for name in used if name.startswith(VARIABLE_PREFIX)}
    steps = config.build, config.fetch, config.training
    plan = Plan(
        BuildPlan(*steps, config.repositories, variables, config.threshold("size")), config.derived
    )

    def require_inputs(task: Task, variant: Combination) -> None:
        if "compiler" in placeholders_of(task, variant) and not has_compiler:
            raise MeasurementError(
                "`{compiler}` is not set. Set `build.compiler`, or use --prebuilt."
            )
        if task.inputs:
            sources.inputs(task.inputs)

    for workload in (each for each in config.workloads if not each.on_request):
        with plan.trying(workload.name):
            files = sources.input_files(workload.files) if workload.files else []
            for case in cases_of(workload, config, files):
                with plan.trying(case.name, case.variant.name):
                    require_inputs(workload, case.variant)
                    cases = plan.harnessed if workload.harness else plan.cases
                    cases.append(_resolved(case, config, engine))
    for check in config.checks:
        for variant in variants_of(check, config):
            with plan.trying(check.name, variant.name):
                require_inputs(check, variant)
                plan.checks.append((check, variant))
    return plan


def placeholders_of(task: Task, variant: Combination) -> set[str]:
    texts = [text for words in task.texts().values() for text in words]
    return names_in(*texts, *variant.flags, *variant.env.values())


def _resolved(case: Case, config: Config, engine: Engine | None) -> Case:
    workload, phases = case.workload, config.phases_of(case.workload)
    timers, named = phases.timers(), placeholders_of(workload, Combination())
    commands = [shlex.split(line) for line in workload.run]
    if case.variant.flags and "flags" not in named:
        commands = with_placeholder(commands, "{flags}", timers)
    if timers and (timers.flags or timers.serial_flags) and "trace_flags" not in named:
        commands = with_placeholder(commands, "{trace_flags}", timers)
    if engine and engine.abilities.metrics.intersection(workload.metrics):
        # An engine refuses what it cannot do as soon as it is asked for a command.
        request = CountRequest(phases.functions, allocators=phases.allocators)
        engine.wrap([], request, directory="", report_dir="")
    listed = () if workload.metrics == DEFAULT_METRICS else workload.metrics
    thresholds = {name: config.threshold(name, workload) for name in (*METRICS, *workload.measure)}
    return replace(
        case,
        workload=_for_harness(workload, case.harness, engine) if case.harness else workload,
        phases=phases,
        commands=commands,
        thresholds=thresholds,
        named_metrics=frozenset((*listed, *workload.program_metrics, *config.github.fail_on)),
        config_digest=config_digest(config, case),
        repeatable=config.repeatable if workload.repeatable is None else workload.repeatable,
    )


def _for_harness(workload: Workload, harness: Harness, engine: Engine | None) -> Workload:
    """Only a count can be had of a part of a process."""
    if not (engine and engine.abilities.sees_functions):
        raise MeasurementError("A `harness` needs the counter, which this job does not have.")
    countable = engine.abilities.metrics - {"critical-path", "code-pages"} | {GROWTH}
    lacking = [name for name in workload.metrics if name not in countable]
    if lacking and (lacking[0] not in DEFAULT_METRICS or len(lacking) == len(workload.metrics)):
        raise MeasurementError(
            f"`{lacking[0]}` cannot be measured for one iteration of a benchmark."
        )
    changes = {
        "metrics": tuple(name for name in workload.metrics if name in countable),
        "cwd": harness.cwd if workload.cwd == "{out}" else workload.cwd,
        "env": {**harness.env, **workload.env},
    }
    return workload.model_copy(update=changes)


def testbed_for(config: Config, machine: Machine, sources: Sources) -> Testbed:
    """The machine's testbed, with the tools that this config uses."""
    steps = [step for step in (config.fetch, config.training, config.build) if step]
    texts = [text for step in steps for text in (step.run, *step.env.values())]
    texts += [
        value for name, value in machine.env.items() if f"variable {name}" in machine.testbed.facts
    ]
    for variant in config.variants:
        texts += [*variant.build_flags, *variant.build_env.values()]
    lines = [line for each in config.workloads for line in (*each.setup, *each.run, *each.after)]
    started = [*texts, *(line.split()[0] for line in lines)]
    testbed = with_programs_named_in(machine.testbed, started, machine.env["PATH"])
    texts += [
        word for each in config.workloads for words in each.texts().values() for word in words
    ]
    texts += [word for each in config.variants for word in (*each.flags, *each.env.values())]
    scripts = {each for found in _SCRIPT.findall(" ".join(started)) for each in found if each}
    build_files = sources.build_scripts(scripts)
    testbed = with_tools_used_by(testbed, " ".join([*texts, build_files]))
    return with_toolchains(testbed, ask_toolchains(config, machine, sources, build_files))
