"""The command line. A command imports heavy libraries only when it runs."""

from typing import Annotated

import typer

from phasewatch import __version__
from phasewatch_cli import garbage
from phasewatch_cli.action import commands as action
from phasewatch_cli.local import compare, doctor, init, phases, profile
from phasewatch_cli.service import commands, history, tokens

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        typer.echo(f"phasewatch {__version__}")
        raise typer.Exit


_VERSION = typer.Option(
    "--version", callback=_show_version, is_eager=True, help="Print the version."
)


@app.callback()
def main(version: Annotated[bool, _VERSION] = False) -> None:
    """Count a compiler's instructions and allocations, phase by phase."""
    garbage.collect_rarely()


app.command()(compare.compare)
app.command()(profile.profile)
app.command()(phases.phases)
app.command()(commands.serve)
app.command()(commands.worker)
app.command()(commands.migrate)
app.command()(commands.register)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(init.schema)
app.command("import")(history.import_files)
app.command()(history.export)
app.command()(history.upload)
app.add_typer(tokens.app, name="token")
app.add_typer(action.app, name="action", hidden=True)
