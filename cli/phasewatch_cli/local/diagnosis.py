"""The checks that `doctor` makes of the machine, the config and its workloads."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.selection import Selection, select
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.records import grouped
from phasewatch.core.results import RevisionResult
from phasewatch.frozen import frozen
from phasewatch.report.labels import counted, shares
from phasewatch_cli.console import ExitStatus
from phasewatch_cli.local import advice, measure, profile_targets
from phasewatch_cli.local.progress import progress_display
from phasewatch_cli.local.trial_runs import TwoRuns, run_twice
from phasewatch_workers.measure.engines.preload import OutOfReach
from phasewatch_workers.measure.git.repository import Installed, Revision
from phasewatch_workers.measure.host.machine import Machine, with_engine
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.purpose import JobSettings, Purpose

_FUNCTIONS_LISTED = 20
_WORKLOADS_LISTED = 10
_SANDBOX_REMEDY = (
    "Install `bubblewrap`. It needs user namespaces: on Ubuntu 24.04 run",
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; a container must allow them.",
    "Until then `compare` runs code unconfined, and the service refuses to run it.",
)


@frozen
class Finding:
    text: str
    details: Sequence[str] = ()
    # Set for a problem.
    status: ExitStatus | None = None
    # It works, but could give better verdicts.
    is_warning: bool = False

    @property
    def label(self) -> str:
        return "PROBLEM" if self.status else "WARNING" if self.is_warning else "ok"


def _problem(text: str, *remedy: str) -> Finding:
    return Finding(text, remedy, ExitStatus.BAD_INPUT)


def diagnose(
    repo: Path, config_path: Path | None, prebuilt: str | None, *, build: bool
) -> Iterator[Finding]:
    machine = measure.own_machine()
    yield from _machine(machine)
    try:
        path = config_path or profile_targets.checkout_config(repo)
        if config_path is None and not path.exists():
            yield Finding(f"There is no {CONFIG_FILE} to check. `phasewatch init` writes one.")
            return
        config = measure.read_config(path)
        yield Finding(f"{path} is valid: {counted(len(config.workloads), 'workload')}.")
        yield from _lost_allocators(config)
        if build:
            target, _ = profile_targets.for_config(repo, None, prebuilt, path)
            yield from _trial(config, target, machine)
    except InputError as error:
        yield _problem(*str(error).splitlines())


def _machine(machine: Machine) -> Iterator[Finding]:
    for program, package in (("git", "git"), ("strip", "binutils")):
        found = shutil.which(program)
        missing = _problem(f"{program} is missing.", f"Install `{package}`.")
        yield Finding(f"{program} is at {found}.") if found else missing
    if machine.launcher is None:
        yield _problem("There is no working C compiler.", "Install `gcc` and `libc6-dev`.")
    if machine.engine is None:
        yield _problem("Valgrind is missing, so nothing can be counted.", "Install `valgrind`.")
    elif machine.engine.note:
        yield _problem(machine.engine.note, "Mend that to get all that the counter can do.")
    else:
        yield Finding("The counter is built, and counts.")
    if machine.sandbox.confines:
        yield Finding("The sandbox starts.")
    else:
        yield _problem(machine.notes["sandbox"], *_SANDBOX_REMEDY)
    facts = [f"{name}: {value}" for name, value in machine.testbed.facts.items()]
    unused = sorted(machine.testbed.unused.items())
    facts += [f"{name}, where it is used: {value}" for name, value in unused]
    yield Finding(f"This is testbed {machine.testbed.id}.", facts)


def _lost_allocators(config: Config) -> Iterator[Finding]:
    for each in config.workloads if config.phases.allocators else ():
        if each.phases is not None and "allocators" not in each.phases.model_fields_set:
            yield Finding(
                f"Note: `{each.name}` has its own `phases`, which also replaces the `allocators`.",
                ["Repeat `allocators` there to count them, or write `allocators = []`."],
            )


def _trial(config: Config, target: Revision, machine: Machine) -> Iterator[Finding]:
    quick = select(config, Selection(metrics=("instructions",)))
    quick = quick.model_copy(update={"build": config.build.untimed(), "checks": config.checks})
    [result] = measure.measure_here(quick, [target], JobSettings(Purpose.PROFILE))
    for failure in result.failures:
        what = f"`{failure.workload}`" if failure.workload else f"[{failure.step}]"
        remedy = f"Mend {what} in the config. Only committed files are built, with no network."
        details = [*failure.log.splitlines(), remedy]
        yield Finding(f"{what}: {failure.message}", details, ExitStatus.RUN_FAILED)
    for check in result.checks:
        if not check.passed:
            text = f"The check `{check.name}` fails."
            yield Finding(text, check.log.splitlines(), ExitStatus.RUN_FAILED)
    if result.testbed and (
        asked := [*result.testbed.facts.items() - machine.testbed.facts.items()]
    ):
        lines = [f"{name}: {value}" for name, value in sorted(asked)]
        yield Finding(f"With the tools that this config uses, it is {result.testbed.id}.", lines)
    repeated = _repeated(quick, target, result)
    yield from _workloads(result, {(c.name, c.variant.name): runs for c, runs in repeated})
    for case, runs in repeated:
        if isinstance(runs, MeasurementError):
            details = [*runs.log.splitlines(), "It must work every time, and with any random seed."]
            yield Finding(
                f"`{case.title}` ran once, then not: {runs}", details, ExitStatus.RUN_FAILED
            )
    worked = [runs for _, runs in repeated if isinstance(runs, TwoRuns)]
    for judge in (advice.on_foreign_code, advice.on_noise, advice.on_start_up):
        yield from _warnings([lines for lines in map(judge, worked) if lines])
    # A config that only profiles installed programs has neither a build nor a `cwd` in the tree.
    has_own_code = not isinstance(target, Installed) or target.path is not None
    has_own_code |= any(not each.cwd.startswith(("{out}", "/")) for each in config.workloads)
    if has_own_code and worked and all(each.is_foreign for each in worked):
        yield _problem("No workload measures the compiler.", "Mend at least one, as said above.")
    yield from _notes(result, machine)


def _repeated(
    config: Config, target: Revision, result: RevisionResult
) -> list[tuple[Case, TwoRuns | MeasurementError]]:
    with progress_display() as display, measure.stopping_on_signals() as stop:
        machine = measure.own_machine([target])
        try:
            chosen = with_engine(machine, config)
            return list(run_twice(config, target, chosen, result, display.show, stop.is_set))
        except OutOfReach:
            return list(run_twice(config, target, machine, result, display.show, stop.is_set))
    return []


def _warnings(each: Sequence[Sequence[str]]) -> Iterator[Finding]:
    """Shows the first few and counts the rest, since a whole suite may have the same problem."""
    for text, *remedy in each[:_WORKLOADS_LISTED]:
        yield Finding(text, remedy, is_warning=True)
    if (more := len(each) - _WORKLOADS_LISTED) > 0:
        yield Finding(f"The same holds for {counted(more, 'more workload')}.", is_warning=True)


def _notes(result: RevisionResult, machine: Machine) -> Iterator[Finding]:
    for note in result.notes:
        if note.kind == NoteKind.UNMATCHED_PATTERN.kind:
            ran = sum((Counter(each.functions) for each in result.details), Counter[str]())
            names = [name for name, _ in ran.most_common()]
            yield _problem(note, *advice.on_pattern(note.split("`")[1], names))
        elif note.kind == NoteKind.MOSTLY_OTHER.kind:
            remedy = "Add patterns for the functions that `phasewatch profile` lists first."
            yield Finding(f"Note: {note}", [remedy])
        elif note not in machine.notes.values():
            yield Finding(f"Note: {note}")


def _workloads(
    result: RevisionResult, repeated: Mapping[tuple[str, str | None], TwoRuns | MeasurementError]
) -> Iterator[Finding]:
    counts = grouped(
        (each for each in result.measurements if each.key[2:4] == ("compiler", "instructions")),
        lambda each: (each.workload, each.variant),
    )
    for number, details in enumerate(result.details):
        phases = {m.phase: m.value for m in counts.get((details.workload, details.variant), [])}
        phases.pop(None, None)
        # Not of the total: a traced run's phases include the tracing, and add up to more.
        parts = dict(zip(phases, shares(list(phases.values())), strict=True))
        lines = []
        for phase in sorted(phases, key=lambda name: -phases[name])[: len(details.matched) + 10]:
            names = details.matched.get(phase or "", [])
            lines.append(f"{phase} ({parts[phase]}){':' if names else ''}")
            lines += [f"  {name}" for name in names[:_FUNCTIONS_LISTED]]
            if len(names) > _FUNCTIONS_LISTED:
                lines.append(f"  and {len(names) - _FUNCTIONS_LISTED} more")
        variant = f" [{details.variant}]" if details.variant else ""
        runs = repeated.get((details.workload, details.variant))
        figures = f" {advice.summary(runs)}" if isinstance(runs, TwoRuns) else ""
        shown = lines if number < _WORKLOADS_LISTED else []
        yield Finding(f"`{details.workload}`{variant} runs.{figures}", shown)
