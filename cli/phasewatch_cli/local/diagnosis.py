"""What `doctor` looks at."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.config import CONFIG_FILE, Config
from phasewatch.core.config.selection import Selection, select
from phasewatch.core.errors import InputError
from phasewatch.core.records import grouped
from phasewatch.core.results import RevisionResult
from phasewatch.report.labels import counted, share
from phasewatch.report.notes import NoteKind
from phasewatch_cli.console import ExitStatus
from phasewatch_cli.local import measure, profile_targets
from phasewatch_workers.measure.git.repository import Revision
from phasewatch_workers.measure.host.machine import Machine

_FUNCTIONS_LISTED = 20
_WORKLOADS_LISTED = 10
_SANDBOX_REMEDY = (
    "Install `bubblewrap`. It needs user namespaces: on Ubuntu 24.04 run",
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; a container must allow them.",
    "Until then `compare` runs code unconfined, and the service refuses to run it.",
)


@dataclass(frozen=True)
class Finding:
    text: str
    details: Sequence[str] = ()
    # Set for a problem.
    status: ExitStatus | None = None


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
    if machine.counter is None:
        yield _problem("Valgrind is missing, so nothing can be counted.", "Install `valgrind`.")
    elif machine.counter.note:
        yield _problem(machine.counter.note, "Mend that to get all that the counter can do.")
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
    untimed = config.build.model_copy(update={"best_of": None})
    quick = quick.model_copy(update={"build": untimed, "checks": config.checks})
    [result] = measure.measure_here(quick, [target], fresh=False, callgrind=None)
    for failure in result.failures:
        what = f"`{failure.workload}`" if failure.workload else f"[{failure.step}]"
        remedy = f"Mend {what} in the config. Only committed files are built, with no network."
        details = [*failure.log.splitlines(), remedy]
        yield Finding(f"{what}: {failure.message}", details, ExitStatus.RUN_FAILED)
    for check in result.checks:
        if not check.passed:
            text = f"The check `{check.name}` fails."
            yield Finding(text, check.log.splitlines(), ExitStatus.RUN_FAILED)
    yield from _phases(result)
    for note in result.notes:
        if note.kind == NoteKind.UNMATCHED_PATTERN.kind:
            yield _problem(note, "`phasewatch profile` lists the functions that run most.")
        elif note not in machine.notes.values():
            yield Finding(f"Note: {note}")


def _phases(result: RevisionResult) -> Iterator[Finding]:
    counts = grouped(
        (each for each in result.measurements if each.key[2:4] == ("compiler", "instructions")),
        lambda each: (each.workload, each.variant),
    )
    for details in result.details[:_WORKLOADS_LISTED]:
        phases = {m.phase: m.value for m in counts.get((details.workload, details.variant), [])}
        total = phases.pop(None, 0)
        lines = []
        for phase in sorted(phases, key=lambda name: -phases[name])[: len(details.matched) + 10]:
            names = details.matched.get(phase or "", [])
            lines.append(f"{phase} ({share(phases[phase], total)}){':' if names else ''}")
            lines += [f"  {name}" for name in names[:_FUNCTIONS_LISTED]]
            if len(names) > _FUNCTIONS_LISTED:
                lines.append(f"  and {len(names) - _FUNCTIONS_LISTED} more")
        variant = f" [{details.variant}]" if details.variant else ""
        yield Finding(f"`{details.workload}`{variant} runs.", lines)
