"""Measuring what a workload wrote."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from phasewatch.core.config.patterns import search
from phasewatch.core.config.placeholders import expand, expand_script
from phasewatch.core.config.tables import OwnMetric
from phasewatch.core.errors import MeasurementError
from phasewatch.core.metrics import Probe
from phasewatch.core.records import Number
from phasewatch.core.results import Measurement, Subject
from phasewatch_workers.measure.build.artifacts import stripped
from phasewatch_workers.measure.explain.output_diff import MAX_OUTPUT_BYTES
from phasewatch_workers.measure.files import binaries
from phasewatch_workers.measure.files.trees import digest_file, follow_links
from phasewatch_workers.measure.files.untrusted import open_untrusted
from phasewatch_workers.measure.host.workbench import Workdir
from phasewatch_workers.measure.run.runnable import Runnable

_MAX_PRINTED_BYTES = 16 << 20
_NUMBER = re.compile(r"[-+]?(\d{1,3}(,\d{3}){1,5}|\d{1,18})(\.\d+)?([eE][-+]?\d{1,2})?")


def output_digest(runnable: Runnable, workdir: Workdir) -> str | None:
    if not runnable.case.workload.output:
        return None
    return digest_file(workdir.folder / "out" / _output_path(runnable, workdir))


def output_bytes(runnable: Runnable, workdir: Workdir) -> int | None:
    if not runnable.case.workload.output:
        return None
    return (workdir.folder / "out" / _output_path(runnable, workdir)).stat().st_size


def kept_output(runnable: Runnable, workdir: Workdir) -> Path | None:
    """A link to the output that outlasts the workdir. None if it is too large for a diff."""
    if not runnable.case.workload.output:
        return None
    file = workdir.folder / "out" / _output_path(runnable, workdir)
    if file.stat().st_size > MAX_OUTPUT_BYTES:
        return None
    kept = workdir.bench.cache.new_folder() / "output"
    kept.hardlink_to(file)
    return kept


def measure_output(runnable: Runnable, workdir: Workdir) -> Iterator[Measurement]:
    workload = runnable.case.workload
    if workload.output and (runnable.wanted(Probe.FILE) or workload.sections):
        path = _output_path(runnable, workdir)
        file = stripped(
            workdir, workdir.folder / "out" / path, f"{workdir.bench.path('out')}/{path}"
        )
        yield from _sizes(runnable, file)
    for name, metric in workload.measure.items():
        yield runnable.measurement(
            name, [_own_metric(workdir, name, metric)], subject=Subject.OUTPUT
        )


def _output_path(runnable: Runnable, workdir: Workdir) -> str:
    """The output's path within {out}, with all links followed."""
    written, out = runnable.case.workload.output or "", workdir.bench.path("out")
    path = os.path.relpath(os.path.join(out, expand(written, workdir.values)), out)
    way = follow_links(workdir.folder / "out", out, path)
    if not way:
        raise MeasurementError(f"The output `{written}` leads outside `{{out}}`.")
    if not os.path.isfile(workdir.folder / "out" / way[-1]):
        raise MeasurementError(
            f"The workload wrote no file `{written}`. Check its `output` against its command."
        )
    if os.path.getsize(workdir.folder / "out" / way[-1]) > binaries.MAX_FILE_BYTES:
        raise MeasurementError(f"The output is larger than {binaries.MAX_FILE_BYTES >> 30} GiB.")
    return way[-1]


def _sizes(runnable: Runnable, file: Path) -> Iterator[Measurement]:
    for metric in runnable.wanted(Probe.FILE):
        with open_untrusted(file.parent, file.name, binaries.MAX_FILE_BYTES) as content:
            if metric in binaries.COMPRESSORS:
                size, method = binaries.compressed_bytes(content, metric), None
            else:
                size, method = binaries.size_of(file)
        measured = runnable.measurement(metric, [size], subject=Subject.OUTPUT)
        yield measured.model_copy(update={"method": method})
    if runnable.case.workload.sections:
        elf = binaries.read_elf(file)
        if elf is None:
            raise MeasurementError("`sections` is set, but the output is not an ELF file.")
        for name, size in elf.section_bytes.items():
            yield runnable.measurement(
                "size", [size], subject=Subject.OUTPUT, phase=(name[:200], "sections")
            )


def _own_metric(workdir: Workdir, name: str, metric: OwnMetric) -> Number:
    what = f"The command for `{name}`"
    _, streams = workdir.run(what, expand_script(metric.run, workdir.values))
    text = "\n".join(streams.printed(_MAX_PRINTED_BYTES).splitlines())
    if metric.pattern:
        found = search(metric.pattern, text, timeout_s=3, flags=re.MULTILINE)
        text = (found[1 if found.re.groups else 0] or "") if found else ""
    # A pipeline whose first command fails still succeeds, and `wc -l` then prints a false 0.
    if text.strip() == "0" and streams.stderr.stat().st_size:
        raise MeasurementError(f"{what} printed 0 together with an error.", streams.tail())
    number = _NUMBER.fullmatch(text.strip())
    if number is None:
        expected = (
            "nothing that `pattern` reads as a number" if metric.pattern else "no lone number"
        )
        raise MeasurementError(f"{what} printed {expected}.", streams.tail())
    plain = number[0].replace(",", "")
    return float(plain) if number[3] or number[4] else int(plain)
