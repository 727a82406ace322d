"""Running a compiler that is written in Python as its users do, and with its side's own code."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path
from stat import S_ISREG

from phasewatch.core.config.placeholders import expand
from phasewatch.core.errors import MeasurementError
from phasewatch.core.text import decode_output
from phasewatch.frozen import frozen
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.files.trees import link_tree, list_tree
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.git.repository import Commit
from phasewatch_workers.measure.host.workbench import Workbench
from phasewatch_workers.measure.plan.cases import Case
from phasewatch_workers.measure.sandbox.interface import CommandIo, Mount
from phasewatch_workers.measure.sides import Built, SideBuild

_INTERPRETER = re.compile(r"""(?:^|[\s"'!;&(])([\w./{}+-]*(?<![\w.-])python[\d.]*)(?=[\s"']|$)""")
_SCRIPT_START_BYTES = 4096
_MAX_SCRIPT_BYTES = 64 << 20
_TIMEOUT_S = 300
# `pip install -e` leaves a folder on the path, or a finder that maps each package to its folder.
_LIST_FOLDERS = """import os, sys
finders = [m for name, m in sys.modules.items() if name.startswith("__editable__")]
mapped = [os.path.dirname(p) for m in finders for p in getattr(m, "MAPPING", {}).values()]
print("\\n".join(map(os.path.realpath, sys.path[1:] + mapped)))"""


@frozen
class PythonSetup:
    """For one job, since each of a suite's cases would otherwise do it again."""

    bench: Workbench
    _done: dict[tuple[SideBuild, str], Built] = field(default_factory=dict)

    def built_for(self, case: Case, build: SideBuild, built: Built) -> Built:
        revision = build.side.revision
        if not (isinstance(revision, Commit) and (python := self._interpreter(case, built))):
            return built
        if (build, python) not in self._done:
            # If this Python cannot run, the workload will say so.
            with suppress(MeasurementError, FileExistsError, NotADirectoryError):
                if self.bench.machine.is_own and (checkout := revision.repository.root):
                    built = self._importing_its_own(built, python, checkout)
                built = self._with_bytecode(built, python)
            self._done[build, python] = built
        return self._done[build, python]

    def _interpreter(self, case: Case, built: Built) -> str | None:
        """The Python that a command names, or the script that it starts."""
        values = {**built.setting.values, "src": self.bench.path("src")}
        for words in case.commands:
            texts = " ".join(words), self._start_of_script(expand(words[0], values), built)
            if found := next(filter(None, map(_INTERPRETER.search, texts)), None):
                return expand(found[1], values)
        return None

    def _start_of_script(self, program: str, built: Built) -> str:
        folder, inside = built.setting.mounts["src"].source, self.bench.path("src/")
        if not program.startswith(inside):
            found = shutil.which(program, path=self.bench.machine.env["PATH"])
            folder, program = Path("/"), found or ""
        path = program.removeprefix(inside)
        with suppress(MeasurementError), open_untrusted(folder, path, _MAX_SCRIPT_BYTES) as file:
            start = file.read(_SCRIPT_START_BYTES)
            return decode_output(start) if start.startswith(b"#!") else ""
        return ""

    def _importing_its_own(self, built: Built, python: str, checkout: Path) -> Built:
        """An editable install would have every side import the user's checkout."""
        with self.bench.workdir(built.setting) as workdir:
            answer = workdir.run("Python", [python, "-c", _LIST_FOLDERS])[1].stdout
            folders = map(Path, decode_output(answer.read_bytes()).splitlines())
        inside = (each.relative_to(checkout) for each in folders if each.is_relative_to(checkout))
        src = built.setting.mounts["src"].source
        own = [
            os.path.normpath(f"{{src}}/{each}")
            for each in inside
            if (src / each).is_dir() and "site-packages" not in each.parts
        ]
        if not own:
            return built
        search_path = os.pathsep.join(dict.fromkeys(own))
        return replace(built, setting=built.setting.adding(env={"PYTHONPATH": search_path}))

    def _with_bytecode(self, built: Built, python: str) -> Built:
        """{src} is read-only, so each run would compile the compiler's own source again."""
        from phasewatch_workers.measure.explain.edits.functions import is_beside_the_compiler

        bench, src = self.bench, built.setting.mounts["src"].source
        paths = list_tree(src)
        compiled = {
            re.sub(r"__pycache__/([^.]+)\..*", r"\1.py", each)
            for each in paths
            if each.endswith(".pyc")
        }
        sources = [
            each
            for each in paths
            if each.endswith(".py") and each not in compiled and not is_beside_the_compiler(each)
        ]
        if not sources:
            return built

        def make(entry: Path) -> None:
            with bench.cpu(), bench.workdir(built.setting) as workdir:
                listed = "".join(f"{bench.path('src')}/{each}\n" for each in sources)
                (workdir.folder / "tmp/sources").write_bytes(os.fsencode(listed))
                # The files never change, so a run need not check them.
                how = ["-qq", "--invalidation-mode=unchecked-hash", "-i", "-"]
                workdir.run(
                    "Python",
                    [python, "-m", "compileall", *how],
                    env={"PYTHONPYCACHEPREFIX": bench.path("out")},
                    timeout_s=_TIMEOUT_S,
                    io=CommandIo("{tmp}/sources", exit_codes=(0, 1)),
                )
                workdir.reclaim()
                _keep_bytecode(workdir.folder / "out", bench.path("src")[1:], entry)

        key = cache_key(built.digest, python, bench.testbed.stamp)
        bytecode, copy = bench.cache.folder("bytecode", key, make).path, bench.cache.new_folder()
        # It goes in first, so that no link of the tree's can lead it elsewhere.
        link_tree(bytecode, copy)
        made = list_tree(copy)
        link_tree(src, copy, (each for each in paths if each not in made))
        setting = built.setting.adding({"src": Mount(copy)})
        return replace(built, setting=setting, digest=key)


def _keep_bytecode(out: Path, src: str, entry: Path) -> None:
    """Under its prefix, Python leaves out the folder `__pycache__`."""
    for path, status in list_tree(out).items():
        if path.startswith(f"{src}/") and path.endswith(".pyc") and S_ISREG(status.st_mode):
            inside = Path(path).relative_to(src)
            kept = entry / inside.parent / "__pycache__" / inside.name
            kept.parent.mkdir(parents=True, exist_ok=True)
            (out / path).rename(kept)
