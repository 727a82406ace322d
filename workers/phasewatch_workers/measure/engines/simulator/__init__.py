"""Misses of the caches and the branch predictor, from cachegrind's simulation of one fixed CPU."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from phasewatch.core.records import storable
from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.cachegrind import find_cachegrind, read_summaries
from phasewatch_workers.measure.engines.interface import Abilities, CountRequest, Counts, Tally
from phasewatch_workers.measure.engines.valgrind import ValgrindTool, find_valgrind

SIMULATED = frozenset({"cache-misses", "branch-misses", "estimated-cycles"})
# Bytes, ways and bytes to a line. Left alone, cachegrind would copy this machine's caches.
_GEOMETRY = "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"
_EVENTS = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim"
_CYCLES_PER_MISS, _CYCLES_PER_LAST_LEVEL_MISS = 10, 100
_FUNCTIONS_KEPT = 2000
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")


class Simulator(ValgrindTool):
    abilities = Abilities(SIMULATED)

    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]:
        output = f"--cachegrind-out-file={per_process}.cachegrind"
        return ["--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", *_GEOMETRY, output]

    def _counts(self, report_dir: Path, request: CountRequest) -> Counts:
        sums, warnings = read_summaries(report_dir, len(_EVENTS.split()))
        event = dict(zip(_EVENTS.split(), sums, strict=True))
        more = {
            "cache-misses": _first_level(event),
            "branch-misses": _branches(event),
            "estimated-cycles": event["Ir"] + sum(_stalls(event).values()),
        }
        stalls = _stalls_by_function(report_dir) if request.stalls else {}
        return Counts(Tally(event["Ir"], more=more), warnings=warnings, stalls=stalls)


def _first_level(event: Mapping[str, int]) -> int:
    return event["I1mr"] + event["D1mr"] + event["D1mw"]


def _branches(event: Mapping[str, int]) -> int:
    return event["Bcm"] + event["Bim"]


def _stalls(event: Mapping[str, int]) -> dict[str, int]:
    last_level = event["ILmr"] + event["DLmr"] + event["DLmw"]
    caches = _CYCLES_PER_MISS * _first_level(event) + _CYCLES_PER_LAST_LEVEL_MISS * last_level
    return {"cache-misses": caches, "branch-misses": _CYCLES_PER_MISS * _branches(event)}


def _stalls_by_function(report_dir: Path) -> dict[str, dict[str, int]]:
    reader, events = report_files.LineReader(report_dir), ["line", *_EVENTS.split()]
    stalls, function = {"cache-misses": Counter[str](), "branch-misses": Counter[str]()}, ""
    for name in report_files.list_files(report_dir, ".cachegrind"):
        for line in reader.lines(name):
            if line.startswith("fn="):
                function = storable(_RUST_HASH.sub("", line[3:4096]))
            elif line[:1].isdigit():
                counts = report_files.parse_counts(line.strip(), len(events))
                for kind, cycles in _stalls(dict(zip(events, counts, strict=True))).items():
                    stalls[kind][function] += cycles
    return {kind: dict(own.most_common(_FUNCTIONS_KEPT)) for kind, own in stalls.items()}


def find_simulator(cache_dir: Path) -> Simulator | None:
    valgrind = find_valgrind()
    found = valgrind and find_cachegrind(valgrind, cache_dir.absolute(), None)
    return Simulator(**vars(found)) if found else None
