"""Keeps the user's files from the one step that has a network.

`init` runs commands that nobody has read, and those run a stranger's install scripts.
"""

import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from phasewatch_workers.measure.build.fetch_and_train import certificates
from phasewatch_workers.measure.host.machine import Machine, default_mounts
from phasewatch_workers.measure.host.toolchain_folders import credentials_in, installation, showable
from phasewatch_workers.measure.host.version_managers import find_managers
from phasewatch_workers.measure.sandbox.bubblewrap import Bubblewrap, is_system_folder, system_view
from phasewatch_workers.measure.sandbox.interface import Command, Sandbox


@dataclass(frozen=True)
class _ByNetwork:
    offline: Sandbox
    online: Sandbox
    root: str = Bubblewrap.root
    confines: bool = True

    def enter(self, command: Command, *, as_init: bool) -> AbstractContextManager[list[str]]:
        return (self.online if command.network else self.offline).enter(command, as_init=as_init)


def with_private_files(machine: Machine, checkout: Path, tools: Iterable[str]) -> Machine:
    """The testbed stays the same, so `compare` finds in the cache what this machine made."""
    if not machine.sandbox.confines:
        return machine
    shown = [*find_managers(machine.env).folders, *default_mounts()]
    shown += [Path(path).absolute() for path in certificates().values()]
    for tool in tools:
        if program := shutil.which(tool, path=machine.env["PATH"]):
            shown += installation(Path(program))
    hidden = [machine.home, checkout, *filter(is_system_folder, [Path.home()])]
    online = Bubblewrap(
        system_view(showable(shown), [*hidden, *credentials_in(shown)]), own_machine=False
    )
    return replace(machine, sandbox=_ByNetwork(machine.sandbox, online))
