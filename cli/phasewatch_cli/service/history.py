"""The commands that move history in and out: import, export and upload."""

import os
from pathlib import Path
from typing import Annotated

import typer

from phasewatch_cli.console import reporting_errors
from phasewatch_cli.local import options


def import_files(
    files: Annotated[list[Path], typer.Argument(help="Files, or folders to search for *.json.")],
    repository: Annotated[
        str | None,
        typer.Option(
            "--repository",
            "--repo",
            metavar="OWNER/NAME",
            help="Whose history it is. By default the one that the file names or implies.",
        ),
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="A repository that is new here needs a token to see.")
    ] = False,
) -> None:
    """Load history from DMD's results, github-action-benchmark, LNT, or `phasewatch export`."""
    from phasewatch_cli.service import import_export

    with reporting_errors():
        for line in import_export.import_files(files, repository, private=private):
            typer.echo(line)


def export(
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="By default, standard output.")
    ] = None,
) -> None:
    """Write the whole database to one file, which `phasewatch import` loads into another."""
    from phasewatch_cli.service import import_export

    with reporting_errors():
        import_export.export(file)


def upload(
    file: Annotated[Path, typer.Argument(help="What `phasewatch profile --format json` printed.")],
    server: Annotated[str, typer.Option(envvar="PHASEWATCH_SERVER", help="The server's address.")],
    repository: Annotated[str, typer.Option(envvar="GITHUB_REPOSITORY", metavar="OWNER/NAME")],
    repo: options.Repo = options.HERE,
    public: Annotated[
        bool, typer.Option("--public", help="A repository that is new there needs no token to see.")
    ] = False,
) -> None:
    """Send a default-branch commit's results to a server, with the token in PHASEWATCH_TOKEN."""
    from phasewatch_cli.service import upload
    from phasewatch_workers.measure.git.repository import Repository

    with reporting_errors():
        clone, token = Repository.containing(repo)[0], os.environ.get("PHASEWATCH_TOKEN", "")
        count = upload.upload(file, clone, server, repository, token.strip(), private=not public)
    typer.echo(f"Uploaded {count:,} measurements.")
