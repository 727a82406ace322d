"""What a sandbox is asked to run, and what it must offer."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from phasewatch_workers.measure.sandbox.limits import Quota


@dataclass(frozen=True)
class Mount:
    source: Path
    writable: bool = False


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    timeout_s: float
    # Each appears under the sandbox's root by its name, so every side has the same paths.
    mounts: Mapping[str, Mount] = field(default_factory=dict)
    network: bool = False
    limits: Quota | None = None


class Sandbox(Protocol):
    @property
    def root(self) -> str:
        """The folder in which commands find their mounts."""

    @property
    def confines(self) -> bool:
        """Only then can two commands run at once, since each has a root of its own."""

    def enter(self, command: Command, *, as_init: bool) -> AbstractContextManager[list[str]]:
        """Puts the mounts in place, and gives the words to put before the command."""
