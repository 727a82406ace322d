"""phasewatch profile"""

from functools import partial
from typing import Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.console import ExitStatus, Format, FormatOption, reporting_errors
from phasewatch_cli.local import options

_FOR_A_COMMAND = "With a command"
_FOR_A_CONFIG = "Without a command"


def profile(
    command: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- COMMAND...]", help="Without one, the config's workloads."),
    ] = None,
    toolchain: Annotated[
        str | None,
        typer.Option(
            help="Take phases from this compiler's timers.", rich_help_panel=_FOR_A_COMMAND
        ),
    ] = None,
    phases: Annotated[
        list[str] | None,
        typer.Option(
            "--phase",
            metavar="NAME=GLOB",
            help="A phase by function name. May be repeated.",
            rich_help_panel=_FOR_A_COMMAND,
        ),
    ] = None,
    allocators: Annotated[
        list[str] | None,
        typer.Option(
            "--allocator",
            metavar="GLOB",
            help="The compiler's own allocating function. May be repeated.",
            rich_help_panel=_FOR_A_COMMAND,
        ),
    ] = None,
    env: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="The command inherits only PATH. May be repeated.",
            rich_help_panel=_FOR_A_COMMAND,
        ),
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(help="For one native run, such as 30m.", rich_help_panel=_FOR_A_COMMAND),
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(help="The commit to build. By default HEAD.", rich_help_panel=_FOR_A_CONFIG),
    ] = None,
    prebuilt: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="An installed compiler.", rich_help_panel=_FOR_A_CONFIG),
    ] = None,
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
) -> None:
    """Measure one command, or one revision, and show where the work goes."""
    from phasewatch.core.config.selection import Selection, select
    from phasewatch.report.as_json import profile_json
    from phasewatch.report.layout.profile import profile_document
    from phasewatch_cli.local import measure, profile_targets

    with reporting_errors():
        if command:
            if revision or prebuilt or config_file:
                raise InputError("Give either a command, or --revision, --prebuilt and --config.")
            target, config = profile_targets.for_command(
                command, toolchain, phases or [], allocators or [], env or [], timeout
            )
        elif toolchain or phases or allocators or env or timeout:
            raise InputError("Give the command to measure, as in: phasewatch profile -- cc -c a.c")
        else:
            target, config = profile_targets.for_config(repo, revision, prebuilt, config_file)
        selection = Selection(
            workloads=tuple(workloads or ()),
            suites=tuple(suites or ()),
            variants=tuple(variants or ()),
            metrics=tuple(metrics or ()),
            reference=reference,
            counter=counter.value if counter else None,
        )
        config = select(config, selection)
        [result] = measure.measure_here(
            config, [target], fresh=no_cache, callgrind=callgrind, writable=bool(command)
        )
    measure.print_report(
        form, partial(profile_document, result), profile_json(result), result.notes
    )
    if result.failures:
        raise typer.Exit(ExitStatus.RUN_FAILED)
