"""Runs a built compiler once, as a workload would, and tells what came of it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from phasewatch.core.config.placeholders import expand_script, expand_words
from phasewatch.core.errors import MeasurementError
from phasewatch_cli.local.init.reading.files import is_plain, sizes_in, start_of, text_of
from phasewatch_cli.local.init.search.programs import Program
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench
from phasewatch_workers.measure.sandbox.interface import CommandIo, Mount

_COPY, _COPYING = "<copy>", "cp {file} {out}"
_OUT = "{out}/out"
_NONSENSE = ')]} @ "` ?? \\ 0x {[( \n' * 4
_COMPLAINT = re.compile(r"(?<![\w/.-])(?:error|fatal|panic|usage)(?![\w/.-])", re.IGNORECASE)
# Counting takes some tens of times as long.
_TIMEOUT_S = 10


@dataclass(frozen=True)
class CallShape:
    """A way to call a compiler. shapes.toml explains the fields."""

    run: str
    writes: str | None = None
    stdin: bool = False
    only_compiles: bool = False
    cwd: str = "{out}"

    @property
    def may_run(self) -> bool:
        """Whether this call might run the file and not only compile it, as an interpreter does."""
        return self.writes is None and not self.only_compiles

    def keys(self, program: Program, suffix: str) -> dict[str, str]:
        """The keys of a [[workload]] that calls `program` this way, on files with this ending."""
        run = f"{' '.join(map(quoted, program.words))} {self.run}".strip()
        return {
            **({"setup": _COPYING} if _COPY in run else {}),
            "run": run.replace(_COPY, quoted(f"{{out}}/{{stem}}{suffix}")),
            **({"stdin": "{file}"} if self.stdin else {}),
            **({"cwd": self.cwd} if self.cwd != "{out}" else {}),
        }


@dataclass(frozen=True)
class Attempt:
    file: str
    # Why it does not count as a success, and the end of what it printed.
    problem: str | None
    log: str
    cpu_s: float = 0
    # The sizes of what it left in {out}.
    written: Mapping[str, int] = field(default_factory=dict)
    printed_bytes: int = 0

    @property
    def timed_out(self) -> bool:
        return "timed out" in (self.problem or "")

    @property
    def made_bytes(self) -> int:
        return sum(self.written.values()) + self.printed_bytes

    @property
    def output(self) -> str | None:
        """The largest file that it wrote."""
        names = [name for name, size in self.written.items() if size and is_plain(name)]
        return max(names, key=self.written.__getitem__, default=None)


def quoted(word: str) -> str:
    """Quotes a word for a workload's command, in which braces need no quotes."""
    return word if re.fullmatch(r"[\w{}@%+=:,./-]+", word) else shlex.quote(word)


@dataclass(frozen=True)
class ProgramRunner:
    """Runs one program of a built tree on sample files."""

    bench: Workbench
    # With the mounts `src` and `inputs`.
    setting: RunSetting
    program: Program
    timeout_s: float = _TIMEOUT_S

    def seeing(self, mount: str, folder: Path) -> "ProgramRunner":
        return replace(self, setting=self.setting.adding({mount: Mount(folder)}))

    def run(self, shape: CallShape, file: str, mount: str = "inputs") -> Attempt:
        name = PurePosixPath(file)
        keys = shape.keys(self.program, name.suffix)
        with self.bench.workdir(replace(self._for(file, mount), cwd=shape.cwd)) as workdir:
            words = {key: expand_words(shlex.split(keys[key]), workdir.values) for key in keys}
            try:
                if "setup" in keys:
                    workdir.run("Copying the file", words["setup"])
                usage, streams = workdir.run("It", words["run"], io=CommandIo(keys.get("stdin")))
                workdir.reclaim()
                written = sizes_in(workdir.folder / "out")
            except MeasurementError as error:
                return Attempt(file, str(error), error.log)
            if "setup" in keys:
                written.pop(name.name, None)
            printed_bytes = streams.stdout.stat().st_size
            done = Attempt(file, None, streams.tail(), usage.cpu_s, written, printed_bytes)
            if shape.writes is None:
                return done
            start = start_of(workdir.folder / "out", done.output or "", 4096).decode("latin-1")
            # A program that was run may write files too, but not where the compiler was told to.
            is_as_told = _OUT not in shape.run or f"{{out}}/{done.output}".startswith(_OUT)
            if start and is_as_told and re.search(shape.writes, start):
                return done
            return replace(done, problem="It wrote no such file.")

    def help(self) -> str:
        with self.bench.workdir(self._for("", "inputs")) as workdir:
            script = f"{' '.join(map(quoted, self.program.words))} --help || true"
            with suppress(MeasurementError):
                argv = expand_script(script, workdir.values)
                _, streams = workdir.run("It", argv, one_log=True)
                return text_of(streams.stdout.parent, streams.stdout.name)
        return ""

    def _for(self, file: str, mount: str) -> RunSetting:
        values = {"file": f"{self.bench.path(mount)}/{file}", "stem": PurePosixPath(file).stem}
        values["compiler"] = f"{self.bench.path('src')}/{self.program.path}"
        return replace(self.setting, timeout_s=self.timeout_s).adding(values=values)

    def run_all(self, runs: Sequence[tuple[CallShape, str]]) -> Iterator[Attempt]:
        """Runs a few at a time and yields them in order, so that the caller may stop early."""
        width = self.bench.machine.cores if self.bench.machine.sandbox.confines else 1
        with ThreadPoolExecutor(width) as pool:
            for start in range(0, len(runs), width):
                yield from pool.map(lambda run: self.run(*run), runs[start : start + width])

    def reads(self, shape: CallShape, done: Attempt) -> bool:
        """Whether it really reads the file: given nonsense, it must fail or write less."""
        with self.bench.cache.temporary_folder() as folder:
            (folder / done.file).parent.mkdir(parents=True, exist_ok=True)
            (folder / done.file).write_text(_NONSENSE)
            other = self.seeing("sample", folder).run(shape, done.file, "sample")
        if not compiles(other):
            return True
        return other.made_bytes < done.made_bytes and other.made_bytes != len(_NONSENSE)


def compiles(done: Attempt) -> bool:
    """Whether the file was compiled. Some compilers report an error and still exit with 0."""
    return not done.problem and bool(done.output or not _COMPLAINT.search(done.log[-300:]))
