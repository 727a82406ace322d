"""Turning a compiler's own timers on, and finding the reports that they leave."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from phasewatch.core.config.placeholders import expand
from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch_workers.measure.files.trees import list_tree
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.host.workbench import Workdir
from phasewatch_workers.measure.phases.model import NoReport, Timing
from phasewatch_workers.measure.plan.flag_placement import Argv, with_flags
from phasewatch_workers.measure.run.runnable import Runnable
from phasewatch_workers.measure.sandbox.process import Streams

# Granularity is set in instructions. An allocation, or a microsecond, is worth about this many.
_TICK_INSTRUCTIONS = {"instructions": 1, "allocated-bytes": 10, "allocations": 1000, "wall": 1000}
_SOURCE = r"(?i)[^-].*\.(?:c|cc|cp|cpp|cppm|cxx|c\+\+|ii?|mm?|cu|cl|hip|h|hpp|s|ll|bc)"
_TAKES_A_FILE = r"-include|-imacros|-M[FTQJ]|-X\w+|-main-file-name"
MAX_TRACE_BYTES = 4 << 30
_TRACE_SUFFIXES = (".json", ".time-trace")


def tracing(
    runnable: Runnable, workdir: Workdir, timers: Toolchain, clock: str
) -> tuple[list[Argv], list[dict[str, str]]]:
    """The commands to run, and the environment that each needs."""
    workdir.add_folder("traces")
    traces = workdir.bench.path("traces")
    ticks = timers.granularity // _TICK_INSTRUCTIONS[clock]
    granularity = ticks if clock == "wall" else ticks * timers.ns_per_count // 1000
    flags, envs = [], []
    for number in range(len(runnable.commands)):
        own = {"trace": f"{traces}/{number}.trace", "granularity": str(granularity)}
        values = {**workdir.values, **own}
        flags.append([expand(flag, values) for flag in timers.flags])
        envs.append({name: expand(value, values) for name, value in timers.env.items()})
    argvs = runnable.argvs(workdir, flags)
    # The trace lands beside the output, which may be /dev/null or among the user's own files.
    # Only the last command's can move: another's output may be needed.
    if timers.report == "beside-output" and "{trace_flags}" in runnable.commands[-1]:
        parts = _one_for_each_output(argvs.pop(), timers)
        argvs += [_writing_to(f"{traces}/output{n}", part, timers) for n, part in enumerate(parts)]
        envs += [envs[-1]] * (len(parts) - 1)
    return argvs, envs


def _one_for_each_output(argv: Argv, timers: Toolchain) -> list[Argv]:
    """`clang -c a.c b.c` takes no -o, so each source gets a command of its own."""
    named = (n for n in range(1, len(argv)) if re.fullmatch(_SOURCE, argv[n]))
    sources = {n for n in named if not re.fullmatch(_TAKES_A_FILE, argv[n - 1])}
    if len(sources) < 2 or not set(timers.per_source_flags) & set(argv):
        return [argv]
    return [
        [word for n, word in enumerate(argv) if n == source or n not in sources]
        for source in sorted(sources)
    ]


def _writing_to(output: str, argv: Argv, timers: Toolchain) -> Argv:
    if "-fsyntax-only" in argv:
        # The driver would drop a plain -o, and the trace would go to the current folder.
        return with_flags(argv, ["-Xclang", "-o", "-Xclang", output], timers)
    return with_flags(argv, ["-o", output], timers)


def read_reports(workdir: Workdir, timers: Toolchain, streams: Sequence[Streams]) -> list[Timing]:
    # The readers are slow to load, and most workloads have no timers.
    from phasewatch_workers.measure.phases.reading import read_timing

    def no_phases(cause: object) -> MeasurementError:
        return MeasurementError(
            f"There are no phases. {cause} "
            f"Check that the toolchain `{timers.name}` fits the compiler.",
            streams[-1].tail(),
        )

    timings, silences = [], []
    for root, path in _report_files(workdir, timers, streams):
        is_stream = root == workdir.folder
        try:
            with open_untrusted(root, path, MAX_TRACE_BYTES) as file:
                timing = read_timing(
                    file,
                    name=f"The compiler's {timers.report}" if is_stream else f"`{path}`",
                    format=timers.format,
                    fold=timers.fold if timers.folds else None,
                    pattern=timers.pattern,
                    unit=timers.unit,
                    by_pass=True,
                )
            timings.append(timing)
        except InputError as error:
            # Of several commands, some may print no report. One that is there must be whole.
            if not (is_stream and isinstance(error, NoReport)):
                raise no_phases(error) from error
            silences.append(error)
    if not timings:
        raise no_phases(silences[0] if silences else "The compiler wrote no trace.")
    return timings


def _report_files(
    workdir: Workdir, timers: Toolchain, streams: Sequence[Streams]
) -> Iterator[tuple[Path, str]]:
    if timers.report in ("stdout", "stderr"):
        yield from ((workdir.folder, getattr(each, timers.report).name) for each in streams)
        return
    for name in ("traces", "out", "tmp") if timers.report == "beside-output" else ("traces",):
        root = workdir.folder / name
        for path in list_tree(root):
            if (timers.report == "trace" and not (root / path).is_dir()) or (
                path.endswith(_TRACE_SUFFIXES) and (name == "traces" or _starts_a_trace(root, path))
            ):
                yield root, path


def _starts_a_trace(root: Path, path: str) -> bool:
    try:
        with open_untrusted(root, path, MAX_TRACE_BYTES) as file:
            return b'"traceEvents"' in file.read(200)
    except MeasurementError:
        return False
