"""Misses of the caches and the branch predictor, from cachegrind's simulation of one fixed CPU."""

from pathlib import Path

from phasewatch_workers.measure.engines.cachegrind import find_cachegrind, read_summaries
from phasewatch_workers.measure.engines.interface import Abilities, CountRequest, Counts, Tally
from phasewatch_workers.measure.engines.valgrind import ValgrindTool, find_valgrind

SIMULATED = frozenset({"cache-misses", "branch-misses", "estimated-cycles"})
# Bytes, ways and bytes to a line. Left alone, cachegrind would copy this machine's caches.
_GEOMETRY = "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"
_EVENTS = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim"
_CYCLES_PER_MISS, _CYCLES_PER_LAST_LEVEL_MISS = 10, 100


class Simulator(ValgrindTool):
    abilities = Abilities(SIMULATED)

    def _options(self, request: CountRequest, prefix: str, per_process: str) -> list[str]:
        output = f"--cachegrind-out-file={per_process}.cachegrind"
        return ["--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes", *_GEOMETRY, output]

    def _counts(self, report_dir: Path, request: CountRequest) -> Counts:
        sums, warnings = read_summaries(report_dir, len(_EVENTS.split()))
        event = dict(zip(_EVENTS.split(), sums, strict=True))
        first_level = event["I1mr"] + event["D1mr"] + event["D1mw"]
        last_level = event["ILmr"] + event["DLmr"] + event["DLmw"]
        branches = event["Bcm"] + event["Bim"]
        stalls = _CYCLES_PER_MISS * (first_level + branches)
        cycles = event["Ir"] + stalls + _CYCLES_PER_LAST_LEVEL_MISS * last_level
        more = {"cache-misses": first_level, "branch-misses": branches, "estimated-cycles": cycles}
        return Counts(Tally(event["Ir"], more=more), warnings=warnings)


def find_simulator(cache_dir: Path) -> Simulator | None:
    valgrind = find_valgrind()
    found = valgrind and find_cachegrind(valgrind, cache_dir.absolute(), None)
    return Simulator(**vars(found)) if found else None
