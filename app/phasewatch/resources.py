"""Finds our data: inside the package when installed, else at the repository's root."""

import tomllib
from pathlib import Path
from typing import Any


def table_beside(module_file: str, name: str | None = None) -> dict[str, Any]:
    """A TOML file in the module's folder. By default, the one with the module's name."""
    path = Path(module_file).with_name(name or f"{Path(module_file).stem}.toml")
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _folder(name: str) -> Path:
    package = Path(__file__).parent
    installed = package / name
    return installed if installed.is_dir() else package.parents[1] / name


TEMPLATES = _folder("templates")
MIGRATIONS = _folder("migrations")
WORKFLOWS = _folder("examples/workflows")
