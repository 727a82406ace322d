"""phasewatch token"""

import re
from typing import Annotated

import typer

from phasewatch.core.errors import InputError
from phasewatch_cli.service.database import transaction

app = typer.Typer(no_args_is_help=True, help="Make, list and revoke tokens for the API.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Whom or what it is for.")],
    repositories: Annotated[
        list[str],
        typer.Option("--repository", metavar="OWNER/NAME", help="Or OWNER/*. May be repeated."),
    ],
    write: Annotated[
        bool, typer.Option("--write", help="It may also start jobs and upload results.")
    ] = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from phasewatch.store import tokens

    with transaction() as session:
        if not re.fullmatch(r"[\w .-]{1,100}", name):
            raise InputError("A token's name has letters, digits, spaces, dots and hyphens.")
        for pattern in repositories:
            if not re.fullmatch(r"\*|[\w.*-]+/[\w.*-]+", pattern):
                raise InputError(f"Write {pattern!r} as OWNER/NAME, or OWNER/* for all of them.")
        _, secret = tokens.create(session, name, repositories, can_write=write)
    typer.echo(secret)


@app.command("list")
def list_tokens() -> None:
    """Show each token's id, name and rights."""
    from phasewatch.store import tokens

    with transaction() as session:
        for token in tokens.every(session):
            rights = "revoked" if token.revoked_at else "write" if token.can_write else "read"
            typer.echo(f"{token.id}\t{token.name}\t{rights}\t{','.join(token.repositories)}")


@app.command()
def revoke(which: Annotated[str, typer.Argument(help="The token's id or name.")]) -> None:
    """End a token, at once."""
    from phasewatch.store import tokens
    from phasewatch.store.columns import utc_now

    with transaction() as session:
        live = [each for each in tokens.every(session) if each.revoked_at is None]
        named = [each for each in live if which in (str(each.id), each.name)]
        if len(named) != 1:
            raise InputError(
                f"{len(named)} tokens in use match {which!r}. See `phasewatch token list`."
            )
        named[0].revoked_at = utc_now()
    typer.echo(f"Revoked {named[0].name}.")
