"""phasewatch repository"""

from typing import TYPE_CHECKING, Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.service.database import transaction

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from phasewatch.store.models import StoredRepository

app = typer.Typer(no_args_is_help=True, help="List, hide, publish and delete repositories.")

Which = Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Or its id in the list.")]


@app.command("list")
def list_repositories() -> None:
    """Show each repository's id and name, and why it is public or private."""
    from phasewatch.store import repositories, visibility

    with transaction() as session:
        for each in repositories.every(session):
            typer.echo(f"{each.id}\t{each.full_name}\t{visibility.in_words(each)}")


@app.command()
def publish(which: Which) -> None:
    """Let anybody read it, even if it is private on GitHub."""
    _choose(which, published=True)


@app.command()
def hide(which: Which) -> None:
    """Ask for a token to read it, even if it is public on GitHub."""
    _choose(which, published=False)


@app.command()
def follow(which: Which) -> None:
    """Undo `publish` or `hide`: it is public while GitHub says so."""
    _choose(which, published=None)


@app.command()
def delete(
    which: Which,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete it from the database, with its history, jobs and logs."""
    from phasewatch.store.removal import delete_repository

    with transaction() as session:
        repository = _locked(session, which)
    if not yes:
        typer.confirm(f"Delete {repository.full_name} and all its history, for good?", abort=True)
    with transaction() as session:
        delete_repository(session, _locked(session, str(repository.id)).id)
    typer.echo(f"Deleted {repository.full_name}.")
    if repository.github_id:
        typer.echo("Its next webhook brings it back, unless PHASEWATCH_REPOSITORIES leaves it out.")


def _choose(which: str, *, published: bool | None) -> None:
    from phasewatch.store import visibility

    with transaction() as session:
        repository = _locked(session, which)
        repository.published = published
    typer.echo(f"{repository.full_name} is {visibility.in_words(repository)}.")


def _locked(session: "Session", which: str) -> "StoredRepository":
    from phasewatch.store import repositories

    every, wanted = repositories.every(session), which.strip().lower()
    named = [each for each in every if wanted in (str(each.id), each.full_name.lower())]
    if len(named) != 1:
        cause = "Several repositories have had" if named else "No repository has"
        raise InputError(f"{cause} the name {which!r}. `phasewatch repository list` has their ids.")
    return repositories.lock(session, named[0].id)
