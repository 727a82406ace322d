"""`phasewatch init`: drafts a config, tries it, writes it and reports to the user."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import typer

from phasewatch.core.config import CONFIG_FILE
from phasewatch.core.errors import InputError
from phasewatch.core.results import RevisionResult
from phasewatch.frozen import frozen
from phasewatch.report.layout.build_logs import ERROR_LINE
from phasewatch.report.layout.profile import profile_document
from phasewatch.report.terminal import terminal_text
from phasewatch.report.text_safety import printable, shorten
from phasewatch_cli.local.init import workflows
from phasewatch_cli.local.init.draft import BUILD, FETCH, WORKLOAD, Draft, first_draft
from phasewatch_cli.local.init.reading.existing import ExistingConfig, read_existing
from phasewatch_cli.local.init.reading.files import write_within
from phasewatch_cli.local.init.reading.survey import Survey, survey
from phasewatch_cli.local.init.search.calls import Places
from phasewatch_cli.local.init.search.example import read_example, require_text
from phasewatch_cli.local.init.trial import DraftTrial, FailedStep
from phasewatch_cli.local.measure import own_machine, stopping_on_signals
from phasewatch_cli.local.progress import progress_display, say
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.repository import Commit, GitError, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.workbench import Tracker
from phasewatch_workers.measure.purpose import JobSettings, Purpose
from phasewatch_workers.measure.retries import measure

_LOG_LINES, _LOG_WIDTH = 8, 200
_TO_FILL_IN = {
    FETCH: ("[fetch]", "a command that downloads the dependencies into {fetched}"),
    BUILD: ("[build]", "a command that builds the compiler"),
    WORKLOAD: ("[[workload]]", "a command that compiles a large file"),
}


@frozen
class InitOptions:
    example: Sequence[str]
    force: bool
    build: bool
    unconfined: bool
    action: bool
    uses: str | None


def set_up(folder: Path, options: InitOptions) -> None:
    repository, root = Repository.containing(folder)
    require_text(options.example)
    workflows.require_action_name(options.uses)
    if options.uses and not options.action:
        raise InputError("--uses is for the workflows. Add --action.")
    found, branch = survey(repository, root), workflows.default_branch(repository)
    existing = read_existing(found)
    is_kept = os.path.lexists(root / CONFIG_FILE) and not (
        options.force or existing.has_only_a_build
    )
    if is_kept and (options.example or not options.action):
        raise InputError(
            f"{root / CONFIG_FILE} exists already. Add --force to replace all but its [build]."
        )
    if is_kept:
        draft, next_step = first_draft(found), f"Kept {root / CONFIG_FILE}."
    else:
        draft, next_step = _write_config(repository, found, existing, options, branch)
    if draft.offers and not is_kept:
        kinds = " and ".join(dict.fromkeys(each.workload["harness"] for each in draft.offers))
        _tell(
            f"The project has benchmarks for {kinds}. The config's last lines say how to add them."
        )
    if options.action:
        packages, uses = draft.recipe.project.system.packages, options.uses
        _tell(*workflows.write_workflows(root, branch, packages, uses, force=options.force))
    _tell(next_step)


def _write_config(
    repository: Repository,
    found: Survey,
    existing: ExistingConfig,
    options: InitOptions,
    branch: str,
) -> tuple[Draft, str]:
    """Returns the draft that it wrote, and what the user should do next."""
    draft, path = _drafted(found, existing, options.example), found.root / CONFIG_FILE
    if existing.recipe:
        _tell(f"Keeping the [build] of {path}. Remove it to have init find one.")
    commit = _head(repository) if options.build else None
    machine = _machine(commit, options) if commit else None
    if not (commit and machine):
        _write(found, draft)
        return draft, f"Wrote {path}. Check the lines marked GUESS, then run: phasewatch doctor"
    with progress_display() as display, stopping_on_signals() as stop:
        with Cache(machine.home, fresh=False) as cache:
            trial = DraftTrial(
                found,
                commit,
                machine,
                cache,
                Tracker(display.show, say, display.follow),
                stop.is_set,
            )
            tried = trial.finish(draft, options.example)
        if tried:
            # Whoever interrupts the profile still has the config.
            _write(found, tried)
            say("Taking a first profile")
            settings, tracker = JobSettings(Purpose.PROFILE), Tracker(display.show)
            [result] = measure(tried.config, [commit], machine, settings, tracker, stop.is_set)
    if not tried:
        return _give_up(found, trial.failed_steps)
    for failure in result.failures[:1]:
        stuck, what = replace(tried, guesses=[WORKLOAD]), f"The first profile: {failure.message}"
        return _give_up(found, [FailedStep(WORKLOAD, stuck, what, failure.log)])
    largest = _largest_workload(result)
    cuts = [each.discovered for each in largest.details]
    _write(found, draft := replace(tried, phases=next(iter(cuts), {})))
    typer.echo(terminal_text(partial(profile_document, largest)).rstrip("\n").encode())
    _tell("", f"Wrote {path}:", "", *(f"  {line}".rstrip() for line in draft.text.splitlines()), "")
    _tell(*filter(None, [draft.reach]), *draft.warnings)
    edit = "Next, edit the compiler and run `phasewatch compare`."
    return draft, f"{edit} For a branch's commits alone: phasewatch compare {branch} HEAD"


def _drafted(found: Survey, existing: ExistingConfig, words: Sequence[str]) -> Draft:
    draft = first_draft(found, existing)
    if not words:
        return draft
    places = Places(str(found.root), dict.fromkeys(found.paths, 1))
    given = read_example(words, places, [], found.compiler)
    name = f"compile {Path(given.file).name}" if given.file else "example"
    workload = {"name": name, **given.shapes[0].keys(given.program, "")}
    draft = replace(draft, compiler=given.program.path, workloads=[workload])
    # A mistake in a placeholder should show before anything is built or written.
    _ = draft.config
    return draft


def _head(repository: Repository) -> Commit | None:
    try:
        return Commit(repository, repository.resolve("HEAD"), label="HEAD", trusted=True)
    except GitError:
        _tell("Only committed files are built, and there is no commit yet. So this is a draft.")
        return None


def _machine(commit: Commit, options: InitOptions) -> Machine | None:
    """None if there is no sandbox, and the user does not allow building without one."""
    say("Preparing the counter")
    machine = own_machine([commit])
    if not (machine.sandbox.confines or options.unconfined):
        _tell("No sandbox can start here, so the repository's code would run with your rights.")
        has_terminal = sys.stdin.isatty() and sys.stderr.isatty()
        if not (has_terminal and typer.confirm("Build it all the same?", err=True)):
            _tell("This is only a draft. To try it: phasewatch init --force --unconfined")
            return None
    return machine


def _largest_workload(result: RevisionResult) -> RevisionResult:
    """Keeps only the workload with the most instructions. The others look much the same."""
    totals = [each for each in result.measurements if each.workload and not each.phase]
    name = max(totals, key=lambda each: (each.metric == "instructions", each.value)).workload
    measurements = [each for each in result.measurements if each.workload in (name, None)]
    details = [each for each in result.details if each.workload == name]
    return result.model_copy(update={"measurements": measurements, "details": details})


def _give_up(found: Survey, failed_steps: Sequence[FailedStep]) -> tuple[Draft, str]:
    """Writes the draft that came furthest, and tells the user which line to mend."""
    worst = next((each for each in failed_steps if each.line == WORKLOAD), None)
    worst = worst or next((each for each in failed_steps if each.log), failed_steps[0])
    _write(found, worst.draft)
    _tell("phasewatch could not finish the config. It tried:")
    for each in failed_steps:
        lines = _excerpt(each.log) if each is worst else []
        _tell(f"  - {each.what}", *(f"      {line}" for line in lines))
    table, wanted = _TO_FILL_IN[worst.line]
    lines = worst.draft.text.splitlines()
    start = lines.index(table)
    number = next(n for n in range(start, len(lines)) if lines[n].lower().startswith("run")) + 1
    _tell(f"Wrote a draft. In line {number} of {found.root / CONFIG_FILE}, set `run` to {wanted}.")
    if worst.line != WORKLOAD:
        return worst.draft, "Then run `phasewatch init --force`, which keeps it and finds the rest."
    other_way = "Or give an example: phasewatch init --force -- COMMAND"
    return worst.draft, f"Then run `phasewatch doctor`. {other_way}"


def _excerpt(log: str) -> list[str]:
    """The lines around the first error. A log's last lines are often only advice."""
    lines = [shorten(line, _LOG_WIDTH) for line in log.splitlines() if line.strip()]
    causes = (number - 1 for number, line in enumerate(lines) if ERROR_LINE.search(line))
    start = max(0, min(next(causes, len(lines)), len(lines) - _LOG_LINES))
    return lines[start : start + _LOG_LINES]


def _write(found: Survey, draft: Draft) -> None:
    write_within(found.root, CONFIG_FILE, draft.text)


def _tell(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line).encode())
