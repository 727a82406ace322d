"""What can be measured: a commit that we build, or a compiler that is already installed."""

from dataclasses import dataclass
from pathlib import Path

from phasewatch_workers.measure.git.repository import Repository


@dataclass(frozen=True)
class Commit:
    repository: Repository
    sha: str
    label: str = ""
    # Both the code and the config come from the base branch. Only then may its build fill the
    # compiler caches that other builds read.
    trusted: bool = False
    # For a base from outside the base branch, such as a fork's commit: that branch's tip.
    foreign_to: str | None = None


@dataclass(frozen=True)
class Installed:
    # A program, or a folder that holds build.compiler. None if workloads name their own programs.
    path: Path | None
    # Stands in for the base's tree.
    inputs: Path
    label: str = ""


Revision = Commit | Installed
