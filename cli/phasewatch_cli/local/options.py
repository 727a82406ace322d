"""The options that the measuring commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


def _keep_to(what: str) -> Any:
    return typer.Option(f"--{what}", help=f"Keep to this {what}. May be repeated.")


def _export(name: str, what: str) -> Any:
    return typer.Option(f"--{name}", dir_okay=False, help=f"Also write {what}.")


HERE = Path()

Repo = Annotated[
    Path, typer.Option("--repo", help="The compiler's git repository.", file_okay=False)
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", help="A config to use in place of the revision's own.")
]
Workloads = Annotated[list[str] | None, _keep_to("workload")]
Suites = Annotated[list[str] | None, _keep_to("suite")]
Variants = Annotated[list[str] | None, _keep_to("variant")]
Metrics = Annotated[list[str] | None, _keep_to("metric")]
Reference = Annotated[
    str | None,
    typer.Option("--reference", help="The variant or revision that the others are shown against."),
]


class CounterChoice(StrEnum):
    AUTO = "auto"
    VALGRIND = "valgrind"
    NATIVE = "native"


CounterOption = Annotated[
    CounterChoice | None,
    typer.Option("--counter", case_sensitive=False, help="Overrides the config's `counter`."),
]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Build and count again, whatever is already known.")
]
Callgrind = Annotated[Path | None, _export("callgrind", "functions and calls for KCachegrind")]
Pprof = Annotated[Path | None, _export("pprof", "the call tree for pprof")]
Folded = Annotated[Path | None, _export("folded", "the call tree as stacks for flamegraph.pl")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, metavar="N", help="Use at most N cores.")
]
PassEnv = Annotated[
    list[str] | None,
    typer.Option(
        "--pass-env", metavar="NAME", help="Pass a variable on, such as CC. May be repeated."
    ),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", help="Print the builds' logs as they run.")
]
Everything = Annotated[
    bool, typer.Option("--all", help="Print every measurement and note, not only what matters.")
]
FailOnRegression = Annotated[
    bool,
    typer.Option("--fail-on-regression", help="Exit with 1 on a regression or a broken check."),
]


def as_flags(repo: Path, config_file: Path | None) -> tuple[str, ...]:
    """For a command that a report suggests."""
    flags = ("--repo", str(repo)) * (repo != HERE)
    return (*flags, "--config", str(config_file)) if config_file else flags
