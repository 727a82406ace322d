"""A git repository of the example compiler, with a short history made of its patches."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
# Each push's commits: a patch, or else the title of a change to the README.
_PUSHES = (
    ("comment-only",),
    ("longer-pipeline",),
    ("Explain the flags", "slower-check", "Mention the tests"),
    ("faster-parse",),
)


class Example:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        shutil.copytree(EXAMPLES / "minic", folder, ignore=shutil.ignore_patterns("build"))
        self._git("init", "--quiet", "--initial-branch=main")
        self._commit("Add minic")

    def branch(self, patch: str) -> str:
        self._git("checkout", "--quiet", "-b", patch)
        sha = self._change(patch)
        self._git("checkout", "--quiet", "main")
        return sha

    def pushes(self) -> Iterator[str]:
        """Adds to main, and gives its tip after each push."""
        yield self._git("rev-parse", "main")
        for changes in _PUSHES:
            yield [self._change(each) for each in changes][-1]

    def title(self, sha: str) -> str:
        return self._git("show", "--no-patch", "--format=%s", sha)

    def _change(self, name: str) -> str:
        patch = EXAMPLES / "patches" / f"{name}.patch"
        if patch.exists():
            self._git("apply", patch)
            return self._commit(patch.read_text().partition("\n")[0])
        with (self._folder / "README.md").open("a") as readme:
            readme.write(f"\n{name}.\n")
        return self._commit(name)

    def _commit(self, title: str) -> str:
        self._git("add", "--all")
        self._git("commit", "--quiet", f"--message={title}")
        return self._git("rev-parse", "HEAD")

    def _git(self, *arguments: str | Path) -> str:
        who = ["-c", "user.name=phasewatch demo", "-c", "user.email=demo@phasewatch.invalid"]
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", *who, *arguments]
        return subprocess.check_output(command, cwd=self._folder, env=env, text=True).strip()
