import subprocess

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.retries import measure
from tests.support.lab import row

MIB = 1 << 20
HOG = "#include <stdlib.h>\n#include <string.h>\nint main(void) { memset(malloc(%d), 1, %d); }\n"


def test_peak_memory_is_the_programs_own_while_the_worker_holds_a_gigabyte(lab):
    repo = lab.repo(
        """
        build = { run = "cc -fno-builtin hog.c -o hog", compiler = "hog" }
        workload = [{ name = "w", run = "{compiler}", metrics = ["peak-rss"] }]
        """,
        {"hog.c": HOG % (1, 1)},
    )
    head = repo.branch("change", files={"hog.c": HOG % (50 * MIB, 50 * MIB)})
    ballast = b"x" * (1 << 30)
    peak = row(lab.compare(repo, head).rows, "peak-rss")
    assert ballast
    assert peak["base"] < 4 * MIB
    assert 50 * MIB < peak["head"] < 54 * MIB
    assert peak["verdict"] == "regressed"


def test_a_move_in_peak_memory_takes_six_runs_a_side(lab):
    config = """
        build = { run = "cc -fno-builtin hog.c -o hog", compiler = "hog" }
        workload = [{ name = "w", run = "{compiler}", metrics = ["peak-rss"] }]
    """
    repo = lab.repo(config, {"hog.c": HOG % (1, 1)})
    heads = [repo.base, repo.branch("change", files={"hog.c": HOG % (50 * MIB, 50 * MIB)})]
    repository, _ = Repository.containing(repo.path)

    runs = []
    for head in heads:
        commits = [Commit(repository, sha) for sha in (repo.base, head)]
        _, result = measure(parse_config(config.encode()), commits, Machine.for_service(lab.home))
        runs.append(len(row(result.measurements, "peak-rss")["samples"]))

    assert runs == [3, 6]


def test_a_time_is_judged_only_with_a_threshold(lab):
    repo = lab.repo(
        """
        workload = [
          { name = "shown", run = "sh {src}/script", metrics = ["wall"] },
          { name = "judged", run = "sh {src}/script", metrics = ["wall"], thresholds.wall = "10%" },
        ]
        """,
        {"script": "true"},
    )
    comparison = lab.compare(repo, repo.branch("change", files={"script": "sleep 0.3"}))
    assert row(comparison.rows, "wall", workload="shown")["verdict"] == "inconclusive"
    assert row(comparison.rows, "wall", workload="judged")["verdict"] == "regressed"


def test_commands_in_a_list_and_their_children_add_up_and_setup_does_not(lab):
    compile_it = "{compiler} {inputs}/bench/big.c -o big.s"
    repo = lab.repo(f"""
        build = {{ run = "make", compiler = "build/minic" }}
        workload = [
          {{ name = "once", run = "{compile_it}", setup = "{compile_it}" }},
          {{ name = "twice", run = ["{compile_it}", "sh -c '{compile_it}; true'"] }},
        ]
    """)
    rows = lab.compare(repo, "main").rows
    once, twice = (row(rows, workload=name)["head"] for name in ("once", "twice"))
    assert twice == pytest.approx(2 * once, rel=0.02)


def test_a_workload_gets_its_environment_and_folder(lab):
    repo = lab.repo("""
        [build]
        run = "echo $MODE > mode"
        env = { MODE = "release" }
        [[workload]]
        name = "w"
        run = "sh -c 'test -f big.c && test $LEVEL = 2 && grep -q release $ROOT/mode'"
        cwd = "bench"
        env = { LEVEL = 2, ROOT = "{src}" }
        metrics = ["wall"]
    """)
    comparison = lab.compare(repo, "main")
    assert comparison.failures == []
    assert row(comparison.rows, "wall")["head"] > 0


def test_every_run_starts_with_empty_caches_unless_it_asks_for_warm_ones(lab):
    script = (
        "cat ~/.cache $TMPDIR/cache 2>/dev/null > $1; echo x >> ~/.cache; echo x >> $TMPDIR/cache"
    )
    repo = lab.repo(
        """
        [[workload]]
        name = "cold"
        run = "sh {src}/script seen"
        output = "seen"
        [[workload]]
        name = "warm"
        run = "sh {src}/script seen"
        output = "seen"
        warm = true
        edit = "sh -c 'echo edited >> ~/.cache'"
        """,
        {"script": script},
    )
    comparison = lab.compare(repo, "main")
    assert row(comparison.rows, "size", workload="cold")["head"] == 0
    assert row(comparison.rows, "size", workload="warm")["head"] == len("x\nedited\nx\n")
    assert comparison.notes == []


def test_sizes_are_of_stripped_programs(lab):
    repo = lab.repo("""
        build = { run = "make", compiler = "build/minic" }
        [[workload]]
        name = "copy"
        run = "cp {compiler} {out}/a"
        output = "{out}/a"
        metrics = ["size"]
        measure.unstripped = "stat -c %s {out}/a"
        measure.stripped = { run = "strip -o b a; size -A b", pattern = 'Total +(\\d+)' }
        measure.zeroes = { run = "size -A a", pattern = 'bss +(\\d+)' }
    """)
    rows = lab.compare(repo, "main").rows
    size = row(rows, "size")["head"]
    assert size == row(rows, "size", workload=None)["head"] < row(rows, "unstripped")["head"]
    # `size` leaves out the table of the sections' names.
    assert 0 < size - (row(rows, "stripped")["head"] - row(rows, "zeroes")["head"]) < 400


def test_compressed_sizes_match_the_usual_tools(lab):
    repo = lab.repo("""
        [[workload]]
        name = "copy"
        run = "cp {inputs}/bench/big.c {out}/a"
        output = "{out}/a"
        metrics = ["compressed-size", "compressed-size-zstd", "compressed-size-xz"]
    """)
    rows = lab.compare(repo, "main").rows
    for suffix, tool in (("", "gzip"), ("-zstd", "zstd"), ("-xz", "xz")):
        packed = subprocess.check_output([tool, "-c", repo.path / "bench/big.c"])
        assert row(rows, f"compressed-size{suffix}")["head"] == pytest.approx(len(packed), rel=0.03)


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ("echo $LD_PRELOAD > $1", "The counted run wrote another output"),
        ("date +%N > $1", "differs from run to run"),
    ],
)
def test_an_output_that_cannot_be_relied_on_is_pointed_out(lab, script, note):
    config = 'workload = [{ name = "w", run = "sh {src}/script a", output = "a" }]'
    [found] = lab.compare(lab.repo(config, {"script": script}), "main").notes
    assert note in found
