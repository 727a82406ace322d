"""The command line. A command imports heavy libraries only when it runs."""

import sys
from typing import Annotated

import typer

from phasewatch import __version__
from phasewatch_cli.action import commands as action
from phasewatch_cli.console import ExitStatus, ReportingErrors
from phasewatch_cli.local import compare, phases, profile, setup
from phasewatch_cli.local.ranges import commands as ranges
from phasewatch_cli.service import commands, repositories, tokens

_NEED_LINUX = ("compare", "log", "bisect", "profile", "init", "doctor", "serve", "worker")
_IN_A_CONTAINER = (
    "phasewatch: Measuring needs Linux. Run `docker build -t phasewatch .` in phasewatch's "
    'folder, then here: docker run --rm -it -v "${{PWD}}:/src" -w /src '
    "-v phasewatch:/var/lib/phasewatch phasewatch phasewatch {}"
)

app = typer.Typer(
    cls=ReportingErrors, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        typer.echo(f"phasewatch {__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_show_version, is_eager=True, help="Print the version."
)


@app.callback()
def main(
    context: typer.Context = None,  # type: ignore[assignment]
    version: Annotated[bool, _VERSION] = False,
) -> None:
    """Count a compiler's instructions and allocations, phase by phase."""
    command = context.invoked_subcommand if context else None
    if sys.platform != "linux" and command in _NEED_LINUX and "--help" not in sys.argv:
        typer.echo(_IN_A_CONTAINER.format(command), err=True)
        raise typer.Exit(ExitStatus.BAD_INPUT)


_MEASURING = compare.compare, ranges.log, ranges.bisect, profile.profile
_LOCAL = *_MEASURING, phases.phases, setup.init, setup.doctor, setup.schema
for command in (*_LOCAL, commands.serve, commands.worker, commands.migrate, commands.register):
    app.command()(command)
app.command("import")(commands.import_files)
app.command()(commands.export)
app.command()(commands.upload)
app.add_typer(repositories.app, name="repository")
app.add_typer(tokens.app, name="token")
app.add_typer(action.app, name="action", hidden=True)


def keep_only(names: list[str]) -> None:
    """If they name a command. Typer works out the options of all that it has, at every start."""
    known = app.registered_commands
    if named := [e for e in known if e.callback and (e.name or e.callback.__name__) in names]:
        app.registered_commands, app.registered_groups = named, []
