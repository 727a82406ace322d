"""The stand-in for a sandbox: it confines nothing, but puts each side at the same path in turn."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.files.trees import link_tree, remove_tree
from phasewatch_workers.measure.sandbox.interface import Command


class Unconfined:
    confines = False

    def __init__(self, home: Path) -> None:
        self._home = home
        self.root = str(home / "stage")

    @contextmanager
    def enter(self, command: Command, *, as_init: bool) -> Iterator[list[str]]:
        stage = Path(self.root)
        with locked(self._home / "locks/stage"), ExitStack() as afterwards:
            if stage.exists():
                remove_tree(stage)
            stage.mkdir(mode=0o700)
            afterwards.callback(remove_tree, stage)
            for name, mount in command.mounts.items():
                place = stage / name
                if mount.writable:
                    mount.source.rename(place)
                    afterwards.callback(_take_back, place, mount.source)
                elif mount.source.is_relative_to(self._home):
                    # Through a symlink, a program would learn its real path, which differs by side.
                    link_tree(mount.source, place)
                else:
                    place.symlink_to(mount.source)
            yield []


def _take_back(place: Path, source: Path) -> None:
    if place.is_dir() and not place.is_symlink():
        place.rename(source)
    else:
        source.mkdir()
