"""How much of a workload is spent whatever the compiler is given to do."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from phasewatch.core.config.placeholders import expand
from phasewatch.frozen import frozen
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.host.workbench import Workdir
from phasewatch_workers.measure.plan.flag_placement import Argv
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sandbox.interface import Mount

Evidence = Literal["loader", "empty-input", "interpreter"]

# What runs before `main`: the dynamic loader, and static initialisers.
FUNCTIONS = {"start-up": ("_dl_start", "_dl_init", "__libc_csu_init", "_GLOBAL__sub_I_*")}
# The arguments with which each interpreter starts, and does nothing.
_EMPTY_RUNS = {
    r"(python|pypy)[\d.]*": ["-c", "pass"],
    r"node|nodejs|ruby|perl|lua[\d.]*": ["-e", "0;"],
    r"java": ["-version"],
}
_EMPTIED = "empty.inputs"


@frozen
class StartUp:
    """At least this many instructions."""

    evidence: Evidence
    instructions: int


def before_main(counts: Counts) -> StartUp | None:
    found = counts.phases.get("start-up")
    return StartUp("loader", found.instructions) if found else None


@contextmanager
def idle(runnable: Runnable) -> Iterator[tuple[Evidence, Runnable] | None]:
    """The workload with its input files empty or, if it names none, its interpreters alone."""
    with runnable.bench.workdir(runnable.setting) as workdir:
        argvs, workload = runnable.argvs(workdir), runnable.case.workload
        emptied = [[argv[0], *(_emptied(word, workdir) for word in argv[1:])] for argv in argvs]
        stdin = workload.stdin_path and expand(workload.stdin_path, workdir.values)
        evidence: Evidence = "empty-input"
        if emptied == argvs and not stdin:
            evidence, emptied = (
                "interpreter",
                [*filter(None, (_alone(each, workdir) for each in argvs))],
            )
        # Refusing an empty file is as good as compiling it.
        changes = {"stdin": None, "exit_code": tuple(range(256)), "warm": False}
        case = replace(runnable.case, workload=workload.model_copy(update=changes))
        (workdir.folder / _EMPTIED).mkdir(exist_ok=True)
        setting = runnable.setting.adding({_EMPTIED: Mount(workdir.folder / _EMPTIED)})
        without_work = replace(runnable, case=case, setting=setting, commands=emptied)
        yield (evidence, without_work) if emptied else None


def _emptied(word: str, workdir: Workdir) -> str:
    """Each input file in it gives way to an empty one of the same name."""
    inputs = workdir.bench.path("inputs")

    def empty_for(path: str) -> str | None:
        seen_at = os.path.normpath(os.path.join(workdir.cwd, path))
        if not (seen_at.startswith(f"{inputs}/") and _file_at(seen_at, workdir)):
            return None
        relative = os.path.relpath(seen_at, inputs)
        empty = workdir.folder / _EMPTIED / relative
        empty.parent.mkdir(parents=True, exist_ok=True)
        empty.touch()
        return workdir.bench.path(f"{_EMPTIED}/{relative}")

    # It may also be part of an option, or of a script for a shell.
    within = rf"{re.escape(inputs)}/[^\s'\";:,]+"
    return empty_for(word) or re.sub(within, lambda found: empty_for(found[0]) or found[0], word)


def _alone(argv: Argv, workdir: Workdir) -> Argv | None:
    """The interpreter that the command or its script starts, with nothing to do."""
    words = argv[:1]
    search_path = workdir.bench.machine.env["PATH"]
    path = argv[0] if "/" in argv[0] else shutil.which(argv[0], path=search_path) or ""
    if file := _file_at(os.path.normpath(os.path.join(workdir.cwd, path)), workdir):
        with suppress(OSError), file.open("rb") as script:
            line = script.readline(256).decode(errors="replace")
            words += line.removeprefix("#!").split() if line.startswith("#!") else []
    for word in words:
        for name, arguments in _EMPTY_RUNS.items():
            if re.fullmatch(name, os.path.basename(word)):
                return [word, *arguments]
    return None


def _file_at(seen_at: str, workdir: Workdir) -> Path | None:
    """Where a plain file that commands see at this path lies on this machine."""
    file = Path(seen_at)
    for name, mount in workdir.setting.mounts.items():
        if file.is_relative_to(workdir.bench.path(name)):
            file = mount.source / file.relative_to(workdir.bench.path(name))
            break
    return file if os.path.isfile(file) else None
