import pytest

from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import row

CONFIG = """
    [build]
    run = "make | grep -c -- ' -c ' > compiled"
    compiler = "build/minic"
    incremental = ["src/*.{c,h}"]
    [[workload]]
    name = "compile"
    run = "{compiler} {inputs}/bench/primes.c"
    metrics = ["instructions"]
    [[check]]
    name = "what was built"
    run = "cat {src}/compiled; sha256sum < {compiler}; false"
"""


def built(comparison):
    """How many files the head's build compiled, and the digest of its compiler."""
    compiled, digest, *_ = comparison.checks[0].log.split()
    return int(compiled), digest


def test_an_incremental_build_equals_a_clean_one_and_leaves_the_bases_alone(lab):
    repo = lab.repo(CONFIG)
    lab.compare(repo, repo.branch("first", "faster-parse"))
    head = repo.branch("second", "slower-check")
    incremental = lab.compare(repo, head)
    assert lab.did("Building") == [f"Building {head[:7]}, incrementally"]
    clean = lab.compare(repo, head, fresh=True)
    assert (built(incremental)[0], built(clean)[0]) == (1, 7)
    assert built(incremental)[1] == built(clean)[1]
    assert row(incremental.rows) == row(clean.rows) | {"base_cached": True}


def test_a_file_outside_the_globs_is_built_from_scratch(lab):
    repo = lab.repo(CONFIG)
    assert built(lab.compare(repo, repo.branch("change", files={"bench/new.c": ""})))[0] == 7


LOOP = "fn main() { for n in 0..%d { std::hint::black_box(n); } }"
BY_DATE = {
    "cargo": (
        "cargo build --offline --target-dir {caches}/made && cp {caches}/made/debug/toy .",
        lambda rounds: {
            "Cargo.toml": '[package]\nname = "toy"\nversion = "0.1.0"\n',
            "src/main.rs": LOOP % rounds,
        },
    ),
    "make": (
        "make MADE={caches}/made",
        lambda rounds: {
            "Makefile": "toy: $(MADE)/a.o\n\tcc $< -o $@\n$(MADE)/a.o: a.c\n\tcc -c $< -o $@\n",
            "a.c": f"int main() {{ for (volatile int n = 0; n < {rounds}; n++) {{}} }}",
        },
    ),
}


@pytest.mark.parametrize(("build", "files"), BY_DATE.values(), ids=BY_DATE)
def test_a_cache_that_goes_by_dates_gives_no_revision_the_code_of_another(lab, build, files):
    config = f"""
        build = {{ run = "{build}", compiler = "toy", caches = ["made"] }}
        phases = {{}}
        workload = [{{ name = "toy", run = "{{compiler}}", metrics = ["instructions"] }}]
    """
    repo = lab.repo(config, files(200_000))
    slower = repo.branch("slower", files=files(1_000_000))
    comparison = lab.compare(repo, slower, machine=Machine.own(lab.home))
    assert comparison.failures == []
    total = row(comparison.rows)
    assert total["head"] > 4 * total["base"]
