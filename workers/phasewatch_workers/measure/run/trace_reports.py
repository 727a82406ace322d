"""Finding and reading the reports that a traced run left."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from phasewatch.core.config.toolchains import Toolchain
from phasewatch.core.errors import InputError, MeasurementError
from phasewatch_workers.measure.files.trees import list_tree
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.host.workbench import Workdir
from phasewatch_workers.measure.phases import NoReport, Timing, read_timing
from phasewatch_workers.measure.sandbox.process import Streams

MAX_TRACE_BYTES = 4 << 30
_TRACE_SUFFIXES = (".json", ".time-trace")


def read_reports(workdir: Workdir, timers: Toolchain, streams: Sequence[Streams]) -> list[Timing]:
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
