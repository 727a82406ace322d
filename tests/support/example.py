"""A git repository of the example compiler, to commit changes to."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from tests.support.paths import ROOT

MINIC = ROOT / "examples" / "minic"
PATCHES = ROOT / "examples" / "patches"

Files = Mapping[str, str | None]


class ExampleRepo:
    object_format = "sha1"

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        shutil.copytree(
            MINIC,
            self.path,
            ignore=shutil.ignore_patterns("build", "__pycache__"),
            dirs_exist_ok=True,
        )
        self.git(
            "init", "--quiet", "--initial-branch=main", f"--object-format={self.object_format}"
        )
        self.git("config", "user.name", "phasewatch tests")
        self.git("config", "user.email", "tests@phasewatch.invalid")
        self.base = self.commit("Add minic")

    def git(self, *args: str | Path) -> str:
        # The user's own settings (signing, hooks, line endings) must not reach this repository.
        env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"git {args} failed:\n{done.stderr}"
        return done.stdout.strip()

    def commit(self, message: str, files: Files | None = None) -> str:
        """Write `files` (None deletes one), and commit the whole tree on the current branch."""
        for name, text in (files or {}).items():
            file = self.path / name
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def branch(
        self, name: str, patch: str | None = None, files: Files | None = None, start: str = "main"
    ) -> str:
        """Make a branch with one commit, and return to main. `patch` is a stem in PATCHES."""
        self.git("checkout", "--quiet", "-B", name, start)
        if patch:
            self.git("apply", PATCHES / f"{patch}.patch")
        sha = self.commit(patch or name, files)
        self.git("checkout", "--quiet", "main")
        return sha
