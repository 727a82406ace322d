"""Importing ten times the commits, while the benchmarks' names keep changing.

Usage: .venv/bin/python -m benchmarks.import_scale
Exits with 1 if that takes more than 13 times as long.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from phasewatch_cli.service.import_export import import_files

TARGET = 13
SIZES = (300, 3000)


def data_js(commits: int) -> str:
    """Each commit has 20 benchmarks, and renames five."""
    runs = [
        {
            "commit": {"id": f"{n:040x}"},
            "date": 1_700_000_000 + 3600 * n,
            "benches": [
                {"name": f"b{5 * n + k}", "value": 10 + k, "unit": "ms"} for k in range(20)
            ],
        }
        for n in range(1, commits + 1)
    ]
    return json.dumps({"entries": {"All": runs}})


def import_s(commits: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PHASEWATCH_HOME"] = folder
        (file := Path(folder, "data.js")).write_text(data_js(commits))
        started = time.process_time()
        import_files([file], "example/renamed", private=False)
        return time.process_time() - started


def main() -> int:
    import_s(1)
    rounds = [list(map(import_s, SIZES)) for _ in range(3)]
    small, large = map(median, zip(*rounds, strict=True))
    print(
        f"{SIZES[0]:,} in {small:.1f} s, {SIZES[1]:,} in {large:.1f} s: {large / small:.1f} times."
    )
    return int(large > TARGET * small)


if __name__ == "__main__":
    sys.exit(main())
