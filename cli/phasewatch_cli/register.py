"""phasewatch register"""

from pathlib import Path
from typing import Annotated

import typer

from phasewatch_cli.console import reporting_errors


def register(
    url: Annotated[str, typer.Argument(help="The address at which GitHub will reach the bot.")],
    org: Annotated[
        str | None, typer.Option(help="The organization that owns the repositories, if not you.")
    ] = None,
    out: Annotated[
        Path, typer.Option(file_okay=False, help="A new folder for the App's key and settings.")
    ] = Path("secrets"),
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The local port for your browser.")
    ] = 8765,
    api_url: Annotated[
        str, typer.Option(envvar="PHASEWATCH_GITHUB_API_URL", help="For GitHub Enterprise.")
    ] = "https://api.github.com",
) -> None:
    """Register a GitHub App for the bot, and save its credentials."""
    from phasewatch_cli.registration import Registration

    with reporting_errors():
        Registration(url, api_url, org, out).run(port)
