"""phasewatch profile"""

from functools import partial
from typing import Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.console import ExitStatus, Format, FormatOption
from phasewatch_cli.local import options

_for_a_command = partial(typer.Option, rich_help_panel="With a command")
_for_a_config = partial(typer.Option, rich_help_panel="Without a command")
_COMMAND = typer.Argument(metavar="[-- COMMAND...]", help="Without one, the config's workloads.")
_TOOLCHAIN = _for_a_command(help="Take phases from this compiler's timers.")
_PHASE = _for_a_command(
    "--phase", metavar="NAME=GLOB", help="A phase by function name. May be repeated."
)
_ALLOCATOR = _for_a_command(
    "--allocator", metavar="GLOB", help="The compiler's own allocating function. May be repeated."
)
_ENV = _for_a_command(metavar="NAME=VALUE", help="The command inherits only PATH. May be repeated.")
_TIMEOUT = _for_a_command(help="For one native run, such as 30m.")
_SIZES = _for_a_command(
    metavar="N,N,N", help="Run it at each, as {n}, and name the functions that blow up."
)
_SETUP = _for_a_command(
    metavar="SCRIPT", help="An unmeasured shell command before each run. It may write to {out}."
)
_CALLS = typer.Option("--calls", help="Record who calls whom, however long that takes.")
_REVISION = _for_a_config(help="The commit to build. By default HEAD.")
_PREBUILT = _for_a_config(metavar="PATH", help="An installed compiler.")


def profile(
    command: Annotated[list[str] | None, _COMMAND] = None,
    toolchain: Annotated[str | None, _TOOLCHAIN] = None,
    phases: Annotated[list[str] | None, _PHASE] = None,
    allocators: Annotated[list[str] | None, _ALLOCATOR] = None,
    env: Annotated[list[str] | None, _ENV] = None,
    timeout: Annotated[str | None, _TIMEOUT] = None,
    sizes: Annotated[str | None, _SIZES] = None,
    setup: Annotated[str | None, _SETUP] = None,
    revision: Annotated[str | None, _REVISION] = None,
    prebuilt: Annotated[str | None, _PREBUILT] = None,
    repo: options.Repo = options.HERE,
    config_file: options.ConfigFile = None,
    workloads: options.Workloads = None,
    suites: options.Suites = None,
    variants: options.Variants = None,
    metrics: options.Metrics = None,
    reference: options.Reference = None,
    counter: options.CounterOption = None,
    no_cache: options.NoCache = False,
    callgrind: options.Callgrind = None,
    form: FormatOption = Format.TEXT,
    everything: options.Everything = False,
    pprof: options.Pprof = None,
    folded: options.Folded = None,
    calls: Annotated[bool, _CALLS] = False,
    jobs: options.Jobs = None,
    verbose: options.Verbose = False,
    pass_env: options.PassEnv = None,
) -> None:
    """Measure one command, or one revision, and show where the work goes."""
    from phasewatch.report.as_json import profile_json
    from phasewatch.report.layout.profile import profile_document, unsilenced_notes
    from phasewatch_cli.local import measure, profile_targets
    from phasewatch_workers.measure.purpose import CallTrees, JobSettings, Purpose

    if command:
        if revision or prebuilt or config_file:
            raise InputError("Give either a command, or --revision, --prebuilt and --config.")
        target, config = profile_targets.for_command(
            command, toolchain, phases or [], allocators or [], env or [], timeout, sizes, setup
        )
    elif toolchain or phases or allocators or env or timeout or sizes or setup:
        raise InputError("Give the command to measure, as in: phasewatch profile -- cc -c a.c")
    else:
        target, config = profile_targets.for_config(repo, revision, prebuilt, config_file)
    lists = {"workloads": workloads, "suites": suites, "variants": variants, "metrics": metrics}
    config = measure.narrowed(config, reference=reference, counter=counter, **lists)
    usual: CallTrees = "all" if form is Format.HTML else "unless-long"
    call_trees: CallTrees = "all" if calls else "where-moved" if metrics else usual
    [result] = measure.measure_here(
        config,
        [target],
        JobSettings(Purpose.PROFILE, no_cache, call_trees, discovers=not metrics),
        callgrind=callgrind,
        pprof=pprof,
        folded=folded,
        writable=bool(command),
        jobs=jobs,
        verbose=verbose,
        pass_env=pass_env or (),
    )
    lay_out, notes = partial(profile_document, result), unsilenced_notes(result)
    measure.print_report(form, lay_out, profile_json(result), notes, everything=everything)
    if result.failures:
        raise typer.Exit(ExitStatus.RUN_FAILED)
