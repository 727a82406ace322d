"""phasewatch compare"""

from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.console import ExitStatus, Format, FormatOption
from phasewatch_cli.local import options


class TrainingChoice(StrEnum):
    SHARED = "shared"
    PER_SIDE = "per-side"


def compare(
    revisions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BASE [HEAD...]]",
            help="Git revisions, or paths with --prebuilt. Without HEAD, the working tree. Without "
            "BASE, the merge-base with the default branch. A...B is B against their merge-base.",
        ),
    ] = None,
    prebuilt: Annotated[
        bool, typer.Option("--prebuilt", help="Compare installed compilers, and build nothing.")
    ] = False,
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    workloads: options.Workloads = None,
    suites: options.Suites = None,
    variants: options.Variants = None,
    metrics: options.Metrics = None,
    reference: options.Reference = None,
    training: Annotated[
        TrainingChoice | None, typer.Option(case_sensitive=False, help="Overrides training.mode.")
    ] = None,
    counter: options.CounterOption = None,
    no_cache: options.NoCache = False,
    callgrind: options.Callgrind = None,
    fail_on_regression: options.FailOnRegression = False,
    form: FormatOption = Format.TEXT,
    everything: options.Everything = False,
    pprof: options.Pprof = None,
    folded: options.Folded = None,
    jobs: options.Jobs = None,
    verbose: options.Verbose = False,
    pass_env: options.PassEnv = None,
) -> None:
    """Build and measure revisions of a compiler, and compare each with the first."""
    from phasewatch.core.comparison import FUNCTIONS_KEPT
    from phasewatch.core.comparison import compare as compare_results
    from phasewatch.core.config import CONFIG_FILE
    from phasewatch.core.config.selection import RunOptions
    from phasewatch.report.layout.comparison import comparison_document
    from phasewatch.report.layout.ranges.revisions import revisions_document
    from phasewatch.report.provenance import Provenance
    from phasewatch.report.trees.merged import profiles_by_case
    from phasewatch_cli.local import measure
    from phasewatch_cli.local.progress import say
    from phasewatch_cli.local.revisions import compared_commits
    from phasewatch_workers.measure.git.repository import Commit, Revision
    from phasewatch_workers.measure.purpose import JobSettings, Purpose

    revisions = list(revisions or ())
    with ExitStack() as stack:
        if prebuilt and len(revisions) < 2:
            raise InputError(
                "Name at least two, as in: phasewatch compare --prebuilt gcc-12 gcc-13"
            )
        if reference and reference in revisions:
            revisions.insert(0, revisions.pop(revisions.index(reference)))
            reference = None
        sides: Sequence[Revision]
        if prebuilt:
            config_file = config_file or Path(CONFIG_FILE)
            config = measure.read_config(config_file)
            sides = [measure.installed(path, config_file) for path in revisions]
        else:
            written = [path for path in (callgrind, pprof, folded) if path]
            found = compared_commits(repo, revisions, config_file, written)
            sides, config = stack.enter_context(found)
        if config.build.is_timed and isinstance(sides[1], Commit) and sides[1].is_working_tree:
            say("Build times take many clean builds, so they are measured only between commits.")
            config = config.model_copy(update={"build": config.build.untimed()})
        lists = {"workloads": workloads, "suites": suites, "variants": variants, "metrics": metrics}
        choices = {"reference": reference, "training": training, "counter": counter}
        config = measure.narrowed(config, **lists, **choices)
        base, *heads = measure.measure_here(
            config,
            sides,
            JobSettings(Purpose.LOCAL_COMPARISON, fresh=no_cache),
            callgrind=callgrind,
            pprof=pprof,
            folded=folded,
            jobs=jobs,
            verbose=verbose,
            pass_env=pass_env or (),
        )
    kept = None if form is Format.HTML else FUNCTIONS_KEPT
    comparisons = [compare_results(base, head, functions_kept=kept) for head in heads]
    notes = [note for each in comparisons for note in each.notes]
    if len(comparisons) == 1:
        [only] = comparisons
        flags = ("--prebuilt",) * prebuilt + options.as_flags(repo, config_file)
        asked = RunOptions(selection=measure.selection_of(**lists, **choices))
        has_links = form in (Format.MARKDOWN, Format.HTML)
        url = measure.web_address(sides[1]) if has_links else None
        provenance, trees = Provenance(url, asked, flags), profiles_by_case([base, *heads])
        lay_out = partial(comparison_document, only, provenance=provenance, trees=trees)
        measure.print_report(form, lay_out, only, notes, everything=everything)
    else:
        each_trees = [profiles_by_case([base, head]) for head in heads]
        lay_out = partial(revisions_document, comparisons, each_trees)
        measure.print_report(form, lay_out, comparisons, notes, everything=everything)
    if any(each.failures for each in comparisons):
        raise typer.Exit(ExitStatus.RUN_FAILED)
    if fail_on_regression and any(each.regressed for each in comparisons):
        raise typer.Exit(ExitStatus.REGRESSION)
