"""Asks each side's benchmark program what it has, and makes a case of each answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from phasewatch.core.config.harnesses import Harness
from phasewatch.core.errors import MeasurementError, PhasewatchError
from phasewatch.core.records import storable
from phasewatch.core.results import ListedBenchmark
from phasewatch_workers.measure.explain.benchmark_code import code_digests
from phasewatch_workers.measure.files.cache import cache_key
from phasewatch_workers.measure.plan.cases import MAX_FILES_PER_WORKLOAD, Case
from phasewatch_workers.measure.run.job import JobContext
from phasewatch_workers.measure.run.runnable import Runnable, place
from phasewatch_workers.measure.sides import Entry, Side, SideBuild, failure_of

_MAX_LISTING_BYTES = 16 << 20
_MAX_NAME_LENGTH = 1000


def list_benchmarks(job: JobContext, builds: Sequence[SideBuild]) -> Iterator[Entry]:
    """Adds the cases to the plan."""
    for suite in job.plan.harnessed:
        listed: dict[Side, dict[str, str]] = {}
        for build in builds:
            if build.built and build.variant.name == suite.variant.for_build.name:
                try:
                    built = job.python_setup.built_for(suite, build, build.built)
                    runnable = place(job.bench, suite, build.side, built, job.sources)
                    listed[build.side] = _with_digests(runnable)
                except PhasewatchError as error:
                    yield build.side, failure_of("workload", error, suite.name, suite.variant)
        for side, digests in listed.items():
            about = partial(ListedBenchmark, suite=suite.name, variant=suite.variant.name)
            for name, digest in digests.items():
                yield side, about(workload=_title(suite, name), digest=digest)
        cases = [
            _case(suite, name, digest, [side for side in listed if name in listed[side]])
            for name, digest in listed.get(job.sides[0], {}).items()
        ]
        job.bench.tracker.expect(len(cases))
        job.plan.add(cases)


def _title(suite: Case, name: str) -> str:
    return f"{suite.name}: {name}"


def _case(suite: Case, name: str, digest: str, sides: Sequence[Side]) -> Case:
    harness = _harness_of(suite)
    values = {"benchmark": harness.pattern_for(name), "cores": str(suite.cores or 1)}
    return replace(
        suite,
        name=_title(suite, name),
        values=suite.values | values,
        commands=[[*suite.commands[0], *harness.run]],
        code_digest=digest,
        only_on=frozenset(side.name for side in sides),
    )


def _harness_of(case: Case) -> Harness:
    assert case.harness, "the plan lists only such cases as harnessed"
    return case.harness


def _with_digests(runnable: Runnable) -> dict[str, str]:
    bench, workload, harness = runnable.bench, runnable.case.workload, _harness_of(runnable.case)
    runnable = replace(runnable, commands=[[*runnable.commands[0], *harness.list]])
    key = cache_key(runnable.digest, runnable.commands)
    bench.tracker.expect(1)
    with bench.tracker.step(f"Listing the benchmarks of {runnable.title}"):
        ask = partial(_listing, runnable)
        text = bench.cache.text("benchmarks", key, ask)[0] if runnable.digest else ask()
        found = re.findall(harness.listed, text, re.MULTILINE)
        names = [
            name for name in dict.fromkeys(map(storable, found)) if len(name) <= _MAX_NAME_LENGTH
        ]
        if not names:
            advice = f"Check that `run` starts a program of the harness `{workload.harness}`."
            raise MeasurementError(f"It lists no benchmark. {advice}", text[-2000:])
        globs = workload.benchmarks or ["*"]
        if not (
            names := [name for name in names if any(fnmatchcase(name, glob) for glob in globs)]
        ):
            raise MeasurementError(f"`benchmarks` matches no name, such as `{found[0][:200]}`.")
        if len(names) > MAX_FILES_PER_WORKLOAD:
            raise MeasurementError(f"It lists more than {MAX_FILES_PER_WORKLOAD:,} benchmarks.")
        return code_digests(bench, runnable.side.revision, harness, names)


def _listing(runnable: Runnable) -> str:
    with runnable.bench.cpu(), runnable.prepared() as workdir:
        [argv] = runnable.argvs(workdir)
        io = runnable.case.io(runnable.subject)
        streams = workdir.run("Listing the benchmarks", argv, io=io)[1]
        return streams.printed(_MAX_LISTING_BYTES)
