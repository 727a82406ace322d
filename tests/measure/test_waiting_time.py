"""Changes that people wait for, and that instructions alone would miss."""

import time

import pytest

from phasewatch.report.formats import render_comment, standalone_html
from phasewatch.report.layout.comparison import comparison_document, headline
from tests.support.lab import row

SOURCE = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#define KEPT __attribute__((noinline))
#define SPIN(n) for (volatile long i = 0; i < (n); i++)
volatile long way = WAY;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

KEPT void parse(void) { SPIN(500000); }
KEPT void intern(void) {
    pthread_mutex_lock(&lock);
    SPIN(way ? 20000 : 10);
    pthread_mutex_unlock(&lock);
}
KEPT void *codegen(void *none) { SPIN(2000000); return none; }
KEPT void *resolve(void *none) { SPIN(50) { intern(); SPIN(way ? 10 : 20000); } return none; }

KEPT void in_threads(void *(*work)(void *), int count, int at_once) {
    pthread_t threads[64];
    for (int n = 0; n < count; n++) {
        pthread_create(&threads[n], NULL, work, NULL);
        if (!at_once) pthread_join(threads[n], NULL);
    }
    for (int n = 0; at_once && n < count; n++) pthread_join(threads[n], NULL);
}

KEPT void hold(long mib) {
    mmap(0, mib << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    usleep(80000);
}

KEPT void emit(int is_buffered) {
    FILE *out = fopen("a.s", "w");
    SPIN(150000) is_buffered ? fprintf(out, "%ld\n", i) : write(fileno(out), "nop\n", 4);
    fclose(out);
}

KEPT unsigned walk(unsigned stride) {
    enum { NODES = 1 << 22 };
    unsigned *next = malloc(NODES * sizeof *next), at = 0;
    for (unsigned n = 0; n < NODES; n++) next[n] = (n * stride + 1) % NODES;
    SPIN(NODES / 2) at = next[at];
    return at;
}

int main(void) { parse(); BODY; }
"""


def compared(lab, body, more="", **settings):
    config = f"""
        build = {{ run = "cc -O1 -g1 -w -pthread cc.c -o cc", compiler = "cc", artifacts = "cc" }}
        phases.functions = {{ parse = "parse", codegen = "codegen", emit = "emit" }}
        [[workload]]
        name = "compile"
        run = "{{compiler}}"
        {more}
    """
    text = SOURCE.replace("BODY", body)
    repo = lab.repo(config, {"cc.c": text.replace("WAY", "0")})
    head = repo.branch("change", files={"cc.c": text.replace("WAY", "1")})
    return lab.compare(repo, head, **settings)


COUNTS = 'metrics = ["instructions", "critical-path"]'


def test_lost_parallelism_is_a_regression_of_the_phase_that_became_serial(lab):
    comparison = compared(lab, "in_threads(codegen, 4, !way)", COUNTS)
    path = row(comparison.rows, "critical-path", "codegen")
    assert path["head"] / path["base"] == pytest.approx(4, rel=0.05)
    assert [each.metric for each in comparison.moved] == ["critical-path"]
    assert "codegen became serial: on average 4.00 → 1.00" in render_comment(comparison)
    timelines = comparison.workloads[0].timelines
    assert len(timelines["base"].threads) >= 4 > len(timelines["head"].threads)
    page = standalone_html(lambda limits: comparison_document(comparison, limits))
    assert page.count('aria-label="When each thread works.') == 2


def test_the_holder_of_a_lock_is_named(lab):
    comparison = compared(lab, "in_threads(resolve, 4, 1)", COUNTS)
    assert row(comparison.rows, "critical-path")["verdict"] == "regressed"
    assert "Threads wait for a lock that `intern` holds" in render_comment(comparison)


def test_a_side_with_one_thread_has_a_path_if_the_other_has_several(lab):
    body = "if (way) in_threads(codegen, 2, 1); else codegen(0), codegen(0)"
    rows = compared(lab, body).rows
    assert row(rows, "critical-path")["base"] == row(rows)["base"]
    assert row(rows, "critical-path")["verdict"] == "improved"


def test_one_thread_has_no_path_and_no_further_rounds(lab):
    comparison = compared(lab, "SPIN(way * 10000)")
    assert "critical-path" not in {each.metric for each in comparison.rows}
    assert (headline(comparison), comparison.unmeasured) == ("1 regression", [])
    assert row(comparison.rows, "wall")["threshold"] is None


def test_two_cores_can_judge_a_compile_on_eight(lab):
    body = "in_threads(codegen, way ? 16 : sysconf(_SC_NPROCESSORS_ONLN), 1)"
    rows = compared(lab, body, f"{COUNTS}\ncores = 8").rows
    work, path = (row(rows, metric, "codegen") for metric in ("instructions", "critical-path"))
    threads = [work[side] / path[side] for side in ("base", "head")]
    assert threads == pytest.approx([8, 8], rel=0.05)


def test_a_sleep_is_a_regression_of_the_wall_time(lab):
    comparison = compared(lab, "usleep(way * 150000)")
    assert headline(comparison) == "1 regression, slower by the clock"
    assert "The time goes to waiting" in render_comment(comparison)


def test_unbuffered_writes_are_no_gain_and_their_call_is_named(lab):
    comparison = compared(lab, "emit(!way)")
    work, calls = row(comparison.rows), row(comparison.rows, "system-calls", "emit")
    assert (work["head"] < work["base"], work["doubt"]) == (True, "clock-disagrees")
    assert calls["head"] == pytest.approx(150_000, abs=5)
    text = render_comment(comparison)
    assert "`write` is now called 150,000 times from `emit`" in text
    assert "for system calls" in text
    assert "🟢" not in text.partition("<details>")[0].replace("(output size)", "")


def test_a_worse_layout_is_put_down_to_the_function_that_misses_the_cache(lab):
    comparison = compared(lab, "way = walk(1 + way * 1664524)")
    assert row(comparison.rows)["verdict"] == "unchanged"
    assert row(comparison.rows, "cpu")["verdict"] == "regressed"
    [cause] = comparison.workloads[0].clock
    assert (cause.kind, cause.functions[0].function) == ("cache-misses", "walk")


def test_a_child_that_outlives_the_command_is_measured(lab):
    body = "if (way && fork()) return 0; hold(64), codegen(0)"
    rows = compared(lab, body, 'metrics = ["instructions", "peak-rss"]').rows
    assert {row(rows, each)["verdict"] for each in ("instructions", "peak-rss")} == {"unchanged"}


def test_a_child_that_stays_idle_is_ended_and_not_timed(lab):
    started = time.monotonic()
    comparison = compared(lab, "if (way && !fork()) pause()", 'metrics = "wall"\nbest_of = 1')
    assert row(comparison.rows, "wall")["head"] < 1 < 3 < time.monotonic() - started < 100


@pytest.mark.parametrize(
    ("body", "mib"),
    [
        ("SPIN(4) if (!fork()) hold(20), _exit(0); while (wait(0) > 0)", 80),
        ("hold(60); SPIN(3) if (!fork()) hold(0), _exit(0); while (wait(0) > 0)", 60),
        ("SPIN(2) fork() ? wait(0) : (hold(30), _exit(0), 0)", 30),
    ],
)
def test_peak_memory_is_what_all_processes_hold_at_once(lab, body, mib):
    peak = row(compared(lab, body, 'metrics = "peak-rss"').rows, "peak-rss")
    assert peak["head"] / 2**20 == pytest.approx(mib + 2, abs=3)
