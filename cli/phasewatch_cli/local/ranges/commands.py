"""phasewatch log and phasewatch bisect"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phasewatch.core.errors import Cancelled
from phasewatch_cli.console import ExitStatus, Format, FormatOption
from phasewatch_cli.local import options

if TYPE_CHECKING:
    from phasewatch.core.config.selection import Selection
    from phasewatch_cli.local.ranges.measuring import RangeMeasurer

_Range = Annotated[
    str, typer.Argument(metavar="A..B", help="The commits after A, up to B. Without B, up to HEAD.")
]
_NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Forget what an earlier run found out about the commits.")
]


def log(
    commits: _Range,
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    workloads: options.Workloads = None,
    suites: options.Suites = None,
    variants: options.Variants = None,
    metrics: options.Metrics = None,
    counter: options.CounterOption = None,
    no_cache: _NoCache = False,
    fail_on_regression: options.FailOnRegression = False,
    form: FormatOption = Format.TEXT,
    everything: options.Everything = False,
    jobs: options.Jobs = None,
    verbose: options.Verbose = False,
    pass_env: options.PassEnv = None,
) -> None:
    """Compare each commit of a range with its parent."""
    from phasewatch.core.ranges.changes import CommitLog, LoggedCommit
    from phasewatch.report.layout.ranges.log import log_document, progress_line
    from phasewatch_cli.local import measure
    from phasewatch_cli.local.ranges import lineage
    from phasewatch_cli.local.ranges.log import log_commits

    chosen = measure.selection_of(
        workloads=workloads, suites=suites, variants=variants, metrics=metrics, counter=counter
    )
    logged, stopped = list[LoggedCommit](), None
    try:
        session = _measuring(commits, repo, config_file, chosen, no_cache, jobs, verbose, pass_env)
        with session as (measurer, start, end):
            shas = lineage.first_parents(measurer.repository, start, end)
            line = lineage.named(measurer.repository, shas)
            for each in log_commits(measurer, line):
                logged.append(each)
                measurer.display.tell(f"[{len(logged)}/{len(line) - 1}] {progress_line(each)}")
    except typer.Exit as interruption:
        if not logged:
            raise
        stopped = interruption
    unfinished = len(line) - 1 - len(logged)
    found = CommitLog(base=line[0], commits=logged, unfinished=unfinished, notes=[*measurer.notes])
    lay_out = partial(log_document, found)
    measure.print_report(form, lay_out, found, found.notes, everything=everything)
    if stopped:
        raise stopped
    if not found.comparisons:
        raise typer.Exit(ExitStatus.RUN_FAILED)
    if fail_on_regression and any(each.regressed for each in found.comparisons):
        raise typer.Exit(ExitStatus.REGRESSION)


def bisect(
    commits: _Range,
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    workloads: options.Workloads = None,
    suites: options.Suites = None,
    variants: options.Variants = None,
    metrics: options.Metrics = None,
    counter: options.CounterOption = None,
    no_cache: _NoCache = False,
    fail_on_regression: options.FailOnRegression = False,
    form: FormatOption = Format.TEXT,
    everything: options.Everything = False,
    jobs: options.Jobs = None,
    verbose: options.Verbose = False,
    pass_env: options.PassEnv = None,
) -> None:
    """Find the commit that made a range's change, in few builds, and show its report."""
    from phasewatch.core.comparison import compare
    from phasewatch.core.config.selection import RunOptions
    from phasewatch.report.layout.ranges.bisection import bisection_document
    from phasewatch.report.provenance import Provenance
    from phasewatch.report.trees.merged import profiles_by_case
    from phasewatch_cli.local import measure
    from phasewatch_cli.local.ranges import bisect as search
    from phasewatch_cli.local.ranges import lineage

    chosen = measure.selection_of(
        workloads=workloads, suites=suites, variants=variants, metrics=metrics, counter=counter
    )
    session = _measuring(commits, repo, config_file, chosen, no_cache, jobs, verbose, pass_env)
    with session as (measurer, start, end):
        found, footing = search.bisect(
            measurer, lineage.path_between(measurer.repository, start, end)
        )
        culprits, trees = [*found.culprits], {}
        # Call trees are too large to keep, but their counts are still cached.
        for number, each in enumerate(culprits if form is Format.HTML else ()):
            sides = measurer.measure([each.comparison.base.sha or "", each.sha], footing)
            whole = compare(*sides, functions_kept=None)
            culprits[number] = each.model_copy(update={"comparison": whole})
            trees[each.sha] = profiles_by_case(sides)
    found = found.model_copy(update={"culprits": culprits})
    has_links = form in (Format.MARKDOWN, Format.HTML)
    provenance = Provenance(
        measure.web_address(measurer.commit(end)) if has_links else None,
        RunOptions(selection=chosen),
        options.as_flags(repo, config_file),
    )
    lay_out = partial(bisection_document, found, provenance=provenance, trees=trees)
    measure.print_report(form, lay_out, found, found.notes, everything=everything)
    if fail_on_regression and found.whole.regressed:
        raise typer.Exit(ExitStatus.REGRESSION)


@contextmanager
def _measuring(
    commits: str,
    repo: Path,
    config_file: Path | None,
    chosen: "Selection",
    no_cache: bool,
    jobs: int | None,
    verbose: bool,
    pass_env: list[str] | None,
) -> Iterator[tuple["RangeMeasurer", str, str]]:
    """With the range's two ends."""
    from tempfile import TemporaryDirectory

    from phasewatch.core.config import CONFIG_FILE
    from phasewatch.core.config.file import parse_config
    from phasewatch.core.config.selection import select
    from phasewatch_cli.local import measure, progress, revisions
    from phasewatch_cli.local.ranges import lineage
    from phasewatch_cli.local.ranges.measuring import RangeMeasurer
    from phasewatch_workers.measure.files.cache import Cache
    from phasewatch_workers.measure.git.repository import Commit, Repository
    from phasewatch_workers.measure.host.workbench import Progress

    repository, root = Repository.containing(repo)
    start, end = lineage.ends_of(repository, commits)
    path = config_file or root / CONFIG_FILE
    committed = None if config_file or path.exists() else repository.read_file(end, CONFIG_FILE)
    config = parse_config(committed) if committed else measure.read_config(path)
    # A name that today's config does not know is refused before anything is built.
    select(config, chosen)
    with ExitStack() as stack:
        stop = stack.enter_context(measure.stopping_on_signals())
        display = stack.enter_context(progress.progress_display(verbose=verbose, is_terse=True))
        display.show(Progress("Preparing the counter", 0, 1))
        last = Commit(repository, end)
        machine = measure.own_machine([last], pass_env=pass_env or ())
        store = Path(stack.enter_context(TemporaryDirectory(prefix="phasewatch-")))
        measurer = RangeMeasurer(
            repository,
            replace(machine, cores=min(jobs or machine.cores, machine.cores)),
            stack.enter_context(Cache(machine.home, fresh=no_cache)),
            display,
            stop.is_set,
            chosen,
            config,
            is_config_given=config_file is not None,
            snapshot=lambda: last if committed else revisions.working_tree(repository, root, store),
        )
        try:
            yield measurer, start, end
        except Exception as error:
            # The signal also ends a git that is running, which then reads as an error.
            if not stop.is_set():
                raise
            display.tell("Stopped. The same command goes on from here.")
            raise Cancelled from error
