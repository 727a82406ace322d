"""The command line. A command imports heavy libraries only when it runs."""

import typer

from phasewatch_cli import (
    compare,
    doctor,
    garbage,
    history,
    init,
    phases,
    profile,
    register,
    service,
    tokens,
)
from phasewatch_cli.action import commands as action

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Count a compiler's instructions and allocations, phase by phase."""
    garbage.collect_rarely()


app.command()(compare.compare)
app.command()(profile.profile)
app.command()(phases.phases)
app.command()(service.serve)
app.command()(service.worker)
app.command()(service.migrate)
app.command()(register.register)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(init.schema)
app.command("import")(history.import_files)
app.command()(history.export)
app.command()(history.upload)
app.add_typer(tokens.app, name="token")
app.add_typer(action.app, name="action", hidden=True)
