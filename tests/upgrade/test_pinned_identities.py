"""What bbb247d computed, and every later release must. Each value here was taken from it.

A series is known by its testbed's id, and a step in it is excused when a digest changes. So do
not update a value to make a test pass: docs/extending.md says what to do.
"""

import platform
from pathlib import Path

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure.engines import counter, preload
from phasewatch_workers.measure.engines.valgrind import fingerprint_of
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.host.testbed import Testbed
from phasewatch_workers.measure.retries import measure

FACTS = {
    "architecture": "x86_64",
    "cpu": "A Processor",
    "cpu features": "0123456789abcdef",
    "libc": "glibc 2.36 0123456789abcdef",
    "counter": "fedcba9876543210",
    "cc": "1111111111111111",
    "go": "2222222222222222",
}
EVERY_KEY = """
    [fetch]
    run = "echo size=3 > {fetched}/vars"
    env = { MIRROR = "none" }
    [training]
    run = "touch {profile}/trained"
    [build]
    run = "true {flags}"
    env = { B = "2", A = "1" }
    [phases]
    allocators = ["take:2"]
    [[variant]]
    name = "fast"
    axis = "level"
    flags = "-O2 -g"
    env = { LEVEL = 2 }
    build_flags = "-DFAST"
    build_env = { FAST = "yes" }
    training = "per-side"
    [[workload]]
    name = "everything"
    run = "sh -c 'cat $0 > a.out' {inputs}/a.txt {flags}"
    setup = "true"
    warm = true
    edit = "true"
    after = "true"
    output = "a.out"
    program = "true"
    env = { NAME = "naïve" }
    measure.lines = { run = "wc -l < a.out", pattern = '(\\d+)' }
    metrics = "size"
    program_metrics = []
    [[workload]]
    name = "declared"
    run = "true"
    inputs = "*.txt"
    metrics = "size"
    [[workload]]
    name = "{stem}"
    files = "b.txt"
    run = "cat {file}"
    metrics = "size"
"""
FIXED_PROGRAM = """
    build = { run = "cc -nostdlib -static fixed.c -o fixed", compiler = "fixed" }
    phases.functions = { start = "read_strings", work = "work" }
    [[workload]]
    name = "fixed"
    run = "{compiler} {inputs}/fixed.c {out}"
    metrics = [
        "instructions", "allocations", "allocated-bytes", "allocator-instructions", "peak-heap",
        "code-pages",
    ]
"""


def measured_alone(lab, config, files):
    repository, _ = Repository.containing(lab.repo(config, files).path)
    commit = Commit(repository, repository.resolve("main"), trusted=True)
    [result] = measure(parse_config(config.encode()), [commit], Machine.for_service(lab.home))
    assert result.failures == []
    return result


def test_the_same_facts_give_the_same_testbed_id():
    assert Testbed(FACTS, stamp="any").id == "ec1dd1f68169"


def test_each_engine_has_the_same_fingerprint(lab):
    files = [lab.write("valgrind", "a file of Valgrind")]
    assert fingerprint_of("counter", counter.COUNTING_VERSION, files) == "4e6215deadfc8e19"
    assert fingerprint_of("cachegrind", 1, files) == "9e482025d9ef3ecf"
    library = preload.find_library(lab.home / "tools").fingerprint
    assert library == f"library-{platform.machine()}-2f075e661fb32dd1 None True"


@pytest.mark.parametrize(
    ("run", "makefile", "is_used"),
    [
        ("true", "", False),
        ("make", "all:\n\ttrue # here we go\n", False),
        ("go build", "", True),
        ("make", "all:\n\tgo build\n", True),
    ],
)
def test_installing_go_changes_the_testbed_only_where_go_is_used(lab, run, makefile, is_used):
    config = f'''
        build.run = "{run} || true"
        workload = [{{ name = "w", run = "true", metrics = "instructions" }}]
    '''
    repo, tools = lab.repo(config, {"Makefile": makefile}), lab.folder / "bin"
    search_path = {"PATH": f"{tools}:/usr/bin:/bin"}
    testbeds = set()
    for version in ("1.22", "1.23"):
        lab.write("bin/go", f"#!/bin/sh\n# {version}\n", executable=True)
        rows = lab.run("profile", "--format=json", cwd=repo.path, env=search_path).json["rows"]
        testbeds |= {each["testbed"] for each in rows}
    assert len(testbeds) == 1 + is_used


def test_the_same_config_and_inputs_give_the_same_digests(lab):
    details = measured_alone(lab, EVERY_KEY, {"a.txt": "a\n", "b.txt": "b\n"}).details
    assert {each.workload: (each.config_digest, each.inputs_digest) for each in details} == {
        "everything": ("b3772bb23997cd852edf10a7a689cbda", "331acd6b3f2ddcc92b63d1a096f121a8"),
        "declared": ("6a3b51a118f6234f3c30e8aa62505e93", "0a65818ef826a3f405be96d2b64914c7"),
        "b": ("0069c7a50f3e93ecfd74d04c6e2cdf53", "a312f9206f65f2407678e73fdda7d740"),
    }


def test_a_fixed_program_gets_the_same_counts(lab):
    source = Path(__file__).with_name("fixed.c").read_text()
    result = measured_alone(lab, FIXED_PROGRAM, {"fixed.c": source})
    counts = {}
    for each in result.measurements:
        if each.workload:
            counts.setdefault(each.metric, {})[each.phase] = each.value
    # Counts may change only together with the method. Before it was named, `work` took 6,702.
    assert {each.method for each in result.measurements if each.workload} == {"0.3"}
    assert counts == {
        "instructions": {None: 4375, "start": 946, "work": 3422, "other": 7},
        "allocations": {None: 100, "start": 0, "work": 100, "other": 0},
        "allocated-bytes": {None: 5050, "start": 0, "work": 5050, "other": 0},
        "allocator-instructions": {None: 550},
        "peak-heap": {None: 2551, "start": 0, "work": 2551, "other": 2550},
        "code-pages": {None: 1},
    }
