"""Short ways for tests to read a timing file."""

import io
import json

from typer.testing import CliRunner

from phasewatch_cli.main import app
from phasewatch_workers.measure.phases.reading import read_timing


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_timing(io.BytesIO(data), name="report", **options)


def read_events(events, **options):
    return read(json.dumps({"traceEvents": events}), **options)


def span(name, ts, dur, tid=1):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": tid}


def self_times(timing):
    return {name: phase.self_time for name, phase in timing.phases.items()}


def run_phases(*arguments):
    return CliRunner().invoke(app, ["phases", *map(str, arguments)], catch_exceptions=False)
