"""Runs a built compiler once, as a workload would, and tells what came of it."""

import re
import shlex
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import field, replace
from pathlib import Path, PurePosixPath

from phasewatch.core.config.placeholders import expand_script, expand_words
from phasewatch.core.errors import MeasurementError
from phasewatch.frozen import frozen
from phasewatch_cli.local.init.reading.files import is_plain, sizes_in, start_of, text_of
from phasewatch_cli.local.init.search.programs import Program
from phasewatch_workers.measure.host.workbench import RunSetting, Workbench, Workdir
from phasewatch_workers.measure.sandbox.interface import CommandIo, Mount

_COPY, _BARE_COPY, _COPYING = "<copy>", "<copy without its ending>", "cp {file} {out}"
_OUT = "{out}/out"
_NONSENSE = ')]} @ "` ?? \\ 0x {[( \n' * 4
_COMPLAINT = re.compile(r"(?<![\w/.-])(?:error|fatal|panic|usage)(?![\w/.-])", re.IGNORECASE)
# Counting takes some tens of times as long.
_TIMEOUT_S = 10
_COMPARED_BYTES = 8 << 20


@frozen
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

    @property
    def takes_any_file(self) -> bool:
        return "{file}" in self.run or "<copy" in self.run or self.stdin

    def adding(self, flags: str) -> "CallShape":
        """Puts them first, or after a subcommand."""
        words = self.run.split(" ") if self.run else []
        words.insert(bool(words) and words[0].isalpha(), flags)
        return replace(self, run=" ".join(words))

    def keys(self, program: Program, suffix: str) -> dict[str, str]:
        """The keys of a [[workload]] that calls `program` this way, on files with this ending."""
        run = f"{' '.join(map(quoted, program.words))} {self.run}".strip()
        return {
            **({"setup": _COPYING} if "<copy" in run else {}),
            "run": run.replace(_COPY, quoted(f"{{out}}/{{stem}}{suffix}")).replace(
                _BARE_COPY, "{out}/{stem}"
            ),
            **({"stdin": "{file}"} if self.stdin else {}),
            **({"cwd": self.cwd} if self.cwd != "{out}" else {}),
        }


@frozen
class Attempt:
    file: str
    # Why it does not count as a success, and the end of what it printed.
    problem: str | None
    log: str
    cpu_s: float = 0
    # The sizes of what it left in {out}.
    written: Mapping[str, int] = field(default_factory=dict)
    printed_bytes: int = 0
    # A checksum of its output, or else of what it printed.
    result: int = 0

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


@frozen
class ProgramRunner:
    """Runs one program of a built tree on sample files."""

    bench: Workbench
    # With the mounts `src` and `inputs`.
    setting: RunSetting
    program: Program
    timeout_s: float = _TIMEOUT_S

    def seeing(self, mount: str, folder: Path) -> "ProgramRunner":
        return replace(self, setting=self.setting.adding({mount: Mount(folder)}))

    @contextmanager
    def prepared(
        self, shape: CallShape, file: str, mount: str = "inputs"
    ) -> Iterator[tuple[Workdir, list[str], CommandIo]]:
        """A folder in which the call can start, with its words and its input."""
        keys = shape.keys(self.program, PurePosixPath(file).suffix)
        with self.bench.workdir(replace(self._for(file, mount), cwd=shape.cwd)) as workdir:
            words = {key: expand_words(shlex.split(keys[key]), workdir.values) for key in keys}
            if "setup" in keys:
                workdir.run("Copying the file", words["setup"])
            yield workdir, words["run"], CommandIo(keys.get("stdin"))

    def run(self, shape: CallShape, file: str, mount: str = "inputs") -> Attempt:
        try:
            return self._run(shape, file, mount)
        except MeasurementError as error:
            return Attempt(file, str(error), error.log)

    def _run(self, shape: CallShape, file: str, mount: str) -> Attempt:
        with self.prepared(shape, file, mount) as (workdir, argv, io):
            usage, streams = workdir.run("It", argv, io=io)
            workdir.reclaim()
            written = sizes_in(workdir.folder / "out")
            if "<copy" in shape.run:
                written.pop(PurePosixPath(file).name, None)
            printed_bytes = streams.stdout.stat().st_size
            done = Attempt(file, None, streams.tail(), usage.cpu_s, written, printed_bytes)
            made = start_of(workdir.folder / "out", done.output or "", _COMPARED_BYTES)
            printed = start_of(streams.stdout.parent, streams.stdout.name, _COMPARED_BYTES)
            done = replace(done, result=zlib.crc32(made or printed))
            if shape.writes is None:
                return done
            start = made[:4096].decode("latin-1")
            # A program that was run may write files too, but not where the compiler was told to.
            is_as_told = _OUT not in shape.run or f"{{out}}/{done.output}".startswith(_OUT)
            if start and is_as_told and re.search(shape.writes, start):
                return done
            return replace(done, problem="It wrote no such file.")

    def help(self) -> str:
        """Many compilers show their usage only when they are called without a file."""
        texts = []
        for option in ("--help", "-h", ""):
            script = f"{' '.join(map(quoted, self.program.words))} {option} || true"
            with self.bench.workdir(self._for("", "inputs")) as workdir, suppress(MeasurementError):
                _, streams = workdir.run("It", expand_script(script, workdir.values), one_log=True)
                texts.append(text_of(streams.stdout.parent, streams.stdout.name))
            if re.search("(?i)usage|options", "".join(texts)):
                break
        return "\n".join(texts)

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
