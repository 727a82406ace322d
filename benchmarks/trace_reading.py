"""Reads large Chrome traces beside `json.load`, and checks three ratios.

Run from the repository's root: .venv/bin/python -m benchmarks.trace_reading

Each reading runs in a process of its own. Its CPU time leaves out the imports; its peak memory
includes them. Our side also computes every self and inclusive time. `json.load` only parses.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_TIME_RATIO = 1.0
MAX_MEMORY_RATIO = 0.5
MAX_GROWTH = 12.0

NAMES = [f"{verb}{noun}" for verb in ("Parse", "Instantiate", "Run") for noun in range(50)]


def clang_events(name, detail, start, end, children):
    """Complete events, children first, and asynchronous pairs for included files."""
    yield from children
    head, args = '{"pid":4242,"tid":4242,', f',"args":{{"detail":"{detail}"}}}}'
    if name.endswith("00"):
        yield f'{head}"ts":{start},"cat":"Source","ph":"b","id":0,"name":"Source"{args}'
        yield f'{head}"ts":{end + 1},"cat":"Source","ph":"e","id":0,"name":"Source"}}'
    else:
        yield f'{head}"ph":"X","ts":{start},"dur":{end - start},"name":"{name}"{args}'


def ldc_events(name, detail, start, end, children):
    """A counter for each span, and details in the names, which the reader folds."""
    yield from children
    memory = f'"memoryInUse_bytes":{end * 7},"allocatedMemory_bytes":{end * 9},"GC collections":0'
    yield f'\n{{"ph":"C","name":"ctr","ts":{end},"args": {{{memory}}},"pid":101,"tid":101}}'
    yield (
        f'\n{{"ph":"X","name": "{name}: {detail}","ts":{start},"dur":{end - start},"loc":"a.d:1",'
        f'"args":{{"detail": "{detail}","loc":"a.d:1"}},"pid":101,"tid":101}}'
    )


def tsc_events(name, detail, start, end, children):
    """Pairs of a beginning and an end, with fractional times."""
    head, tail = (
        '\n{"pid":1,"tid":1,"cat":"check"',
        f'"name":"{name}","args":{{"path":"{detail}"}}}}',
    )
    yield f'{head},"ph":"B","ts":{start * 1.001:.3f},{tail}'
    yield from children
    yield f'{head},"ph":"E","ts":{end * 1.001:.3f},{tail}'


SHAPES = {"clang": clang_events, "ldc": ldc_events, "tsc": tsc_events}


def write_trace(path, shape, megabytes):
    rng = random.Random(0)

    def tree(start, depth):
        children, now = [], start + rng.randrange(3)
        while depth < 12 and rng.random() < 0.5:
            events, now = tree(now, depth + 1)
            children += events
        end = now + rng.randrange(50)
        name = "Source00" if rng.random() < 0.03 else rng.choice(NAMES)
        detail = f"std::vector<Item{rng.randrange(10**6)}>::push_back"
        return list(SHAPES[shape](name, detail, start, end, children)), end

    with path.open("w") as file:
        size, now = file.write('{"traceEvents":['), 0
        while size < megabytes * 10**6:
            events, now = tree(now, 0)
            size += file.write(",".join(events) + ",")
        root = f'{{"pid":4242,"tid":4242,"ph":"X","ts":0,"dur":{now + 1},"name":"Compile"}}'
        file.write(root + "]}")


def read_once(reader, path):
    if reader == "phasewatch":
        from phasewatch_workers.measure.phases.readers import chrome_trace  # noqa: F401
        from phasewatch_workers.measure.phases.reading import read_timing

        def read(file):
            return read_timing(file, name=path, fold=lambda name: name.partition(":")[0])
    else:
        read = json.load

    with open(path, "rb") as file:
        started = time.thread_time()
        result = read(file)
        cpu_s = time.thread_time() - started
    assert result
    # Not ru_maxrss, which starts from the parent's peak.
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(json.dumps([cpu_s, peak_kib / 1024]))


def measure(reader, path, repeats=1):
    """Mean CPU seconds and peak MiB."""
    command = [sys.executable, __file__, "--read", reader, path]
    samples = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return tuple(map(statistics.mean, zip(*samples, strict=True)))


def measure_round(large, small):
    # The small file is read ten times, so that both sizes meet as much of the machine's noise.
    small_s, _ = measure("phasewatch", small, repeats=10)
    return small_s, *measure("phasewatch", large), *measure("json", large)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        return read_once(*options.read)

    print("| Shape | phasewatch | `json.load` | Time | Memory | Time at ten times the size |")
    print("|---|--:|--:|--:|--:|--:|")
    is_met = True
    for shape in options.shape or SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            large, small = Path(folder, "large.json"), Path(folder, "small.json")
            write_trace(large, shape, options.megabytes)
            write_trace(small, shape, options.megabytes / 10)
            rounds = [measure_round(large, small) for _ in range(options.rounds)]
        small_s, our_s, our_mib, peer_s, peer_mib = map(
            statistics.median, zip(*rounds, strict=True)
        )
        time_ratio, memory_ratio, growth = our_s / peer_s, our_mib / peer_mib, our_s / small_s
        print(
            f"| {shape} | {our_s:.2f} s, {our_mib:,.0f} MiB | {peer_s:.2f} s, {peer_mib:,.0f} MiB "
            f"| {time_ratio:.2f}× | {memory_ratio:.2f}× | {growth:.1f}× |",
            flush=True,
        )
        is_met &= time_ratio < MAX_TIME_RATIO and memory_ratio < MAX_MEMORY_RATIO
        is_met &= growth <= MAX_GROWTH
    return None if is_met else "A target was missed."


if __name__ == "__main__":
    sys.exit(main())
