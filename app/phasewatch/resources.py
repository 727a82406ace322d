"""Finds the data folders: inside the package when installed, else at the repository's root."""

from pathlib import Path


def _folder(name: str) -> Path:
    package = Path(__file__).parent
    installed = package / name
    return installed if installed.is_dir() else package.parents[1] / name


TEMPLATES = _folder("templates")
MIGRATIONS = _folder("migrations")
