import subprocess
from pathlib import Path

import pytest

from phasewatch_workers.measure.engines.choice import find_counter
from phasewatch_workers.measure.engines.interface import CountRequest

PROGRAMS = Path(__file__).parent / "programs"
COMPILERS = {".c": "gcc", ".cpp": "g++"}


@pytest.fixture(scope="session")
def counter(tools_folder):
    found = find_counter(tools_folder)
    assert found is not None, "Valgrind is not installed"
    assert found.kind == "counter", found.note
    return found


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    return program_builder(tmp_path_factory)


def program_builder(tmp_path_factory, prefix=""):
    """Compiles a file of programs/, once for each set of flags."""
    built = {}

    def build(name, *flags):
        if (name, flags) not in built:
            source = PROGRAMS / name
            output = tmp_path_factory.mktemp("program") / source.stem
            if source.suffix == ".d":
                argv = ["ldc2", "-betterC", source, f"-of={output}"]
            else:
                argv = [prefix + COMPILERS[source.suffix], "-O1", "-fno-builtin", "-pthread"]
                argv += ["-Wl,-z,now", source, "-o", output]
            subprocess.run([*argv, *flags], check=True)
            built[name, flags] = str(output)
        return built[name, flags]

    return build


class Bench:
    """Runs commands under a counter, all reporting to one folder."""

    def __init__(self, counter, folder):
        self.counter = counter
        self.folder = folder
        self.report_dir = folder / "report 100%p"
        self.report_dir.mkdir(parents=True)
        self.request = CountRequest()

    def run(self, *argv, launcher=(), env=None, **request):
        self.request = CountRequest(**request)
        command, extra = self.counter.wrap(
            [str(word) for word in argv],
            self.request,
            directory=str(self.counter.directory),
            report_dir=str(self.report_dir),
        )
        return subprocess.run(
            [*launcher, *command],
            env={"PATH": "/usr/bin:/bin", **(env or {}), **extra},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def read(self):
        return self.counter.read(self.report_dir, self.request)

    def count(self, *argv, **request):
        """The counts of this command alone."""
        for old in self.report_dir.iterdir():
            old.unlink()
        done = self.run(*argv, **request)
        assert done.returncode == 0, done.stderr + self.counter.log(self.report_dir)
        self.stdout, self.stderr = done.stdout, done.stderr
        return self.read()


@pytest.fixture
def bench(counter, tmp_path):
    return Bench(counter, tmp_path)
