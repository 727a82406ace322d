"""The import hook that keeps released names working. aliases.toml says where each one went."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from phasewatch.resources import table_beside

ALIASES: dict[str, dict[str, Any]] = table_beside(__file__, "aliases.toml")
_PATCHED: dict[tuple[ModuleType, str], object] = {}


class _ReleasedModule(ModuleType):
    """Has its own names, if its file still exists, and looks the others up in the table."""

    def _home_of(self, name: str) -> tuple[ModuleType, str] | None:
        entry = ALIASES[self.__name__]
        if name in vars(self) or name.startswith("__") or name in entry.get("-", ()):
            return None
        module, _, renamed = entry.get(name, entry.get("*", "")).partition(":")
        is_submodule = f"{self.__name__}.{name}" in ALIASES
        return (import_module(module), renamed or name) if module and not is_submodule else None

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_")]
        if home := self._home_of(name):
            return getattr(*home)
        if f"{self.__name__}.{name}" in ALIASES:
            return import_module(f"{self.__name__}.{name}")
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        if (home := self._home_of(name)) and hasattr(*home):
            _PATCHED.setdefault(home, getattr(*home))
            setattr(*home, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """This is how `unittest.mock` undoes a patch of a name that is not the module's own."""
        if (home := self._home_of(name)) and home in _PATCHED:
            setattr(*home, _PATCHED.pop(home))
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        entry = ALIASES[self.__name__]
        moved = dir(import_module(entry["*"])) if "*" in entry else ()
        return sorted({*vars(self), *entry, *moved} - {"*", "-", *entry.get("-", ())})


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _ReleasedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name not in ALIASES:
            return None
        spec = PathFinder.find_spec(name, path)
        # An upgrade can leave an old package's folder behind, with nothing but bytecode in it.
        if spec is None or spec.origin is None:
            spec = ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
