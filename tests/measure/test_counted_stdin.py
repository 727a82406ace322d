"""`stdin` and `exit_code` in warming, counted and traced runs."""

import pytest

from tests.support.lab import row

SOURCE = """
    #include <stdio.h>
    #include <time.h>
    static long now(void) {
        struct timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec * 1000000 + time.tv_nsec / 1000;
    }
    int main(void) {
        long start = now(), read = 0;
        while (getchar() != EOF) read++;
        fprintf(stderr, "read %ld\\n", now() - start);
        return read ? 3 : 0;
    }
"""
CONFIG = """
    build = { run = "cc reader.c -o reader", compiler = "reader" }
    [[workload]]
    name = "w"
    run = "{compiler}"
    metrics = ["instructions", "wall"]
    exit_code = 3
"""
TIMERS = "phases = { report = 'stderr', pattern = '(?P<phase>read) (?P<value>\\d+)', unit = 'us' }"
FILES = {"reader.c": SOURCE, "short": "x", "long": "x" * 10_001}


def measured(lab, repo, *keys):
    config = lab.write("perf.toml", CONFIG + "\n".join(keys))
    return lab.run("profile", "--config", config, "--format=json", cwd=repo.path).json["rows"]


def test_every_run_of_the_compiler_reads_it_and_may_fail(lab):
    keys = 'stdin = "long"', "warm = true", "profile = true", TIMERS
    rows = measured(lab, lab.repo(files=FILES), *keys)
    assert row(rows, phase="read")["value"] > 10 * 10_000
    assert row(rows, "wall", "read")["phase_source"] == "timers"


def test_another_file_is_counted_again(lab):
    repo = lab.repo(files=FILES)
    short, long = (row(measured(lab, repo, f'stdin = "{name}"')) for name in ("short", "long"))
    assert long["value"] - short["value"] > 10 * 10_000


def test_opening_it_costs_nothing(lab):
    repo = lab.repo(files=FILES | {"reader.c": "int main(void) { return 3; }"})
    plain, reading = (row(measured(lab, repo, key)) for key in ("", 'stdin = "short"'))
    assert (reading["value"], reading["cached"]) == (plain["value"], False)


@pytest.mark.parametrize("command", ["profile", "doctor"])
def test_a_cached_count_does_not_excuse_another_exit_code(lab, command):
    repo = lab.repo(files=FILES)
    text = CONFIG.replace(', "wall"', "") + 'stdin = "short"'
    lab.run(command, "--config", lab.write("perf.toml", text), cwd=repo.path)
    config = lab.write("perf.toml", text.replace("= 3", "= 4"))
    done = lab.run(command, "--config", config, cwd=repo.path, status=3)
    assert "exited with status 3, but its `exit_code` is 4" in done.out
