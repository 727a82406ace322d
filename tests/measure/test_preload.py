"""Counting at native speed."""

import subprocess
from functools import partial

import pytest

from phasewatch_workers.measure.engines import choice
from phasewatch_workers.measure.engines.hardware import find_hardware
from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import row

SOFTWARE_PAGE_FAULTS, NO_SUCH_EVENT = (1, 2), (1, 9999)
# Phases that allocate so often and touch so many new pages, in a child process and in a thread.
PROGRAM = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}
static void *allocate(void *times) {
    for (long i = 0; i < (long)times; i++) free(i % 2 ? malloc(8) : calloc(2, 4));
    return NULL;
}
int main(int argc, char **argv) {
    char *pages = mmap(0, 300 << 12, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long start = now();
    if (!fork()) allocate((void *)1000), _exit(0);
    wait(NULL);
    long middle = now();
    for (int i = 0; i < 300; i++) pages[i << 12] = 1;
    long end = now();
    pthread_t thread;
    pthread_create(&thread, NULL, allocate, (void *)500);
    pthread_join(thread, NULL);
    if (argc < 2) return 0;
    const char *span = "{\"ph\": \"X\", \"name\": \"%s\", \"ts\": %ld, \"dur\": %ld}%s";
    FILE *trace = fopen(argv[1], "w");
    fputs("[", trace);
    fprintf(trace, span, "allocate", start, middle - start, ",");
    fprintf(trace, span, "touch", middle, end - middle, "]");
}
"""
CONFIG = """
    build = { run = "cc -fno-builtin -pthread %s program.c -o program", compiler = "program" }
    phases.flags = "{trace}"
    workload = [{ name = "w", run = "{compiler}", metrics = %s }]
"""
ALLOCATIONS = '["allocations", "allocated-bytes"]'


def measured(lab, flags="", metrics=ALLOCATIONS, prefix="", name="repo", **options):
    repo = lab.repo(prefix + CONFIG % (flags, metrics), {"program.c": PROGRAM}, name)
    return lab.compare(repo, "main", **options)


def test_allocations_alone_are_counted_natively_and_agree_with_valgrinds(lab):
    native = measured(lab)
    counted = measured(lab, prefix='counter = "valgrind"', name="other")
    assert row(native.rows, "allocations", "allocate")["head"] == 1000
    assert row(native.rows, "allocated-bytes", "allocate")["head"] == 8000
    totals = [row(each.rows, "allocations") for each in (native, counted)]
    assert totals[0]["head"] == totals[1]["head"] > 1500
    assert totals[0]["testbed"] != totals[1]["testbed"]
    assert not any("timers on" in note for note in native.notes)


def test_native_counts_repeat_although_they_depend_on_addresses(lab, monkeypatch):
    source = """#include <stdlib.h>
        int main() { for (long n = ((long)malloc(1) >> 12) % 9973; n; n--) free(malloc(1)); }"""
    config = CONFIG.replace('phases.flags = "{trace}"', "") % ("", ALLOCATIONS)
    repo = lab.repo(config, {"program.c": source})
    native = row(lab.compare(repo, "main", fresh=True).rows, "allocations")
    assert len(lab.did("Counting")) == 2
    assert native["base"] == native["head"]

    monkeypatch.setattr(
        "phasewatch_workers.measure.engines.preload._AT_FIXED_ADDRESSES", ("/bin/false",)
    )
    valgrinds = Machine.for_service(lab.home).testbed.id
    assert row(lab.compare(repo, "main").rows, "allocations")["testbed"] == valgrinds
    assert native["testbed"] != valgrinds
    demanded = measured(lab, prefix='counter = "native"', name="other")
    assert any("may not repeat" in note for note in demanded.notes)


def test_a_commands_allocations_by_phase_take_one_run_and_say_where_the_total_is_from(lab):
    lab.write("sum.c", "int sum(int a, int b) { return a + b; }")
    options = ("--toolchain", "clang", "--metric", "allocations", "--format", "json")
    done = lab.run("profile", *options, "--", "clang-14", "-O2", "-c", "sum.c")
    assert (done.err.count("Tracing"), done.err.count("Counting")) == (1, 0)
    assert "the total is that with the compiler's timers on" in done.err
    values = {each["phase"]: each["value"] for each in done.json["rows"]}
    assert values.pop(None) == sum(values.values()) > values["other"] > 0


def test_valgrind_takes_over_for_a_static_program_unless_native_was_demanded(lab):
    assert row(measured(lab, "-static").rows, "allocations")["head"] > 1500
    assert lab.did("The native counter missed a process")
    demanded = measured(lab, "-static", prefix='counter = "native"', name="other")
    assert "missed a process" in demanded.failures[0].message
    assert not [each for each in demanded.rows if each.workload]


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        ("int main() { for (volatile int i = 0; i < 3e8; i++); }", "-static", "missed a process"),
        (
            "char heap[99999], *top = heap; void free(void *p) {}\n"
            "void *malloc(unsigned long n) { return (top += n + 16) - n; } int main() {}",
            "-rdynamic",
            "this program has another",
        ),
    ],
)
def test_a_child_that_the_library_cannot_see_into_gives_no_number(lab, source, flags, cause):
    subprocess.run(
        ["cc", flags, lab.write("child.c", source), "-o", lab.folder / "child"], check=True
    )
    options = ("--counter", "native", "--metric", "allocations")
    assert cause in lab.run("profile", *options, "--", "sh", "-c", "./child; true", status=3).out


def natively_counting(event, lab, monkeypatch):
    """As on a CPU whose instruction counter is this event."""
    monkeypatch.setattr(choice, "find_hardware", partial(find_hardware, event=event))
    return measured(lab, metrics='["instructions", "allocations"]', prefix='counter = "native"')


def test_an_event_of_the_kernel_is_split_by_phase_as_the_cpus_would_be(lab, monkeypatch):
    comparison = natively_counting(SOFTWARE_PAGE_FAULTS, lab, monkeypatch)
    assert comparison.notes == [], "This needs root, or kernel.perf_event_paranoid at 2 or less."
    assert row(comparison.rows, phase="touch")["head"] == pytest.approx(300, abs=5)
    assert row(comparison.rows)["head"] > row(comparison.rows, phase="touch")["head"]


def test_without_the_cpus_counter_instructions_are_missing_and_not_a_zero(lab, monkeypatch):
    comparison = natively_counting(NO_SUCH_EVENT, lab, monkeypatch)
    assert {each.metric for each in comparison.rows if each.workload} == {"allocations"}
    assert [note.kind for note in comparison.notes] == ["no-hardware"]
