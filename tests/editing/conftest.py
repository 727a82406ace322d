"""A checkout of the example compiler in which the user edits, and compares again and again."""

import re

import pytest

from tests.support.example import PATCHES
from tests.support.lab import row


class Checkout:
    def __init__(self, lab, files=None, build="make -j{jobs}"):
        self.lab, self.repo = lab, lab.repo()
        self.path = self.repo.path
        self.edit(".phasewatch.toml", "make -j{jobs}", build)
        self.repo.base = self.repo.commit("Set up", files)

    def edit(self, name, old, new):
        file = self.path / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    def slow_down(self):
        self.repo.git("apply", PATCHES / "slower-check.patch")

    def compare(self, *arguments, status=0):
        """Then `compiled` has the sources that the builds compiled, and `said` what was printed."""
        options = "--metric", "instructions", "--verbose", "--format", "json"
        done = self.lab.run("compare", *arguments, *options, cwd=self.path, status=status)
        self.said = done.err
        self.compiled = sorted(re.findall(r" -c .* src/(\w+)\.c$", done.err, re.MULTILINE))
        return done.json

    def head_count(self, *arguments):
        return row(self.compare(*arguments)["rows"])["head"]


@pytest.fixture
def checkout(lab):
    return Checkout(lab)
