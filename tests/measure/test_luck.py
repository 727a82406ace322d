"""No verdict comes from where a block lay, from the loader, or from the first seed."""

import pytest

from phasewatch.report.layout.comparison import headline
from tests.support.lab import row
from tests.support.toy import config

GROWING = r"""
#include <stdlib.h>
#include <string.h>
char *volatile kept;
void lower(void) {
    for (int n = 0; n < 2000; n++) {
        char *volatile block = malloc(1280);
        for (int size = 2560; size < 30000; size *= 2) block = realloc(block, size);
        free(block);
    }
}
void check(void) { for (volatile long n = 0; n < WORK; n++) {} }
int main(void) {
    char *volatile scratch = malloc(1500);
    if (KEEPS) kept = strdup("an option");
    free(scratch);
    lower();
    check();
    for (int n = 0; n < TEMPORARIES; n++) free(kept = malloc(2000));
}
"""
# A slow path for half of the seeds, which the first one does not take.
COLLIDING = r"""
#include <sys/random.h>
int main(int argc, char **argv) {
    unsigned draw;
    if (getrandom(&draw, sizeof draw, 0) < 0) return 1;
    for (volatile long n = 0; n < 500000; n++) {}
    if ((draw >> BIT & 1) == SIDE) for (volatile long n = 0; n < COST; n++) {}
}
"""


def source(text, **knobs):
    return {"toy.c": "".join(f"#define {name} {n}\n" for name, n in knobs.items()) + text}


def test_a_block_that_no_longer_grows_in_place_is_luck_but_more_calls_are_not(lab):
    def files(**knobs):
        return source(GROWING, **{"WORK": 2_000_000, "KEEPS": 0, "TEMPORARIES": 0} | knobs)

    repo = lab.repo(config(), files())

    def compared(name, **knobs):
        return lab.compare(repo, repo.branch(name, files=files(**knobs)))

    moved = row(compared("moved", KEEPS=1).rows)
    assert moved["head"] > 1.02 * moved["base"]
    assert (moved["verdict"], max(moved["luck"], key=moved["luck"].get)) == (
        "unchanged",
        "allocator",
    )

    slower = compared("slower", KEEPS=1, WORK=2_020_000)
    assert 0.005 < next(each for each in slower.rows if each.workload).change < 0.01
    paths = [path for path in slower.workloads[0].paths if path.metric == "instructions"]
    assert [(each.path[-1], round(each.share, 1)) for each in paths] == [("check", 1)]

    busier = row(compared("busier", TEMPORARIES=500).rows)
    assert (busier["verdict"], busier["luck"]) == ("regressed", {})


def test_more_symbols_to_bind_are_no_regression_but_a_large_library_is(lab):
    names = [
        "getenv",
        "clock",
        "time",
        "rand",
        "abort",
        "puts",
        "atoi",
        "qsort",
        "strtod",
        "getchar",
    ]
    calls = " ".join(f"void {name}(); {name}();" for name in names)
    text = config().replace("cc toy.c", "cc -w -fno-builtin -Wl,-z,now toy.c $(cat flags)")
    main = "int main(int argc, char **argv) { if (argc > 9) { %s } }"
    repo = lab.repo(text, {"toy.c": main % "", "flags": ""})
    heads = {
        "symbols": {"toy.c": main % calls},
        "library": {"flags": "-Wl,--no-as-needed -lstdc++"},
    }

    few, many = (row(lab.compare(repo, repo.branch(k, files=v)).rows) for k, v in heads.items())

    assert few["head"] - few["base"] > 3000
    assert (few["verdict"], many["verdict"]) == ("unchanged", "regressed")


@pytest.mark.parametrize("cost", [1, 100_000], ids=["unseen in the count", "seen"])
def test_a_path_that_the_first_seed_misses_is_measured_each_time(lab, cost):
    first = lab.repo(config(), source(COLLIDING, BIT=0, SIDE=0, COST=1_000_000), name="first")
    [total] = [
        each
        for each in lab.run("profile", "--format=json", cwd=first.path).json["rows"]
        if each["metric"] == "instructions" and not each["phase"]
    ]
    knobs = {"BIT": 0, "SIDE": int(total["value"] > 5_000_000)}
    repo = lab.repo(config(), source(COLLIDING, **knobs, COST=cost))

    for number in (1, 2):
        files = source(COLLIDING, **knobs, COST=number * 2_000_000)
        assert (
            headline(lab.compare(repo, repo.branch(f"dearer{number}", files=files)))
            == "1 regression"
        )


def test_once_the_seeds_have_shown_no_noise_one_is_enough(lab):
    repo = lab.repo(config(), source(COLLIDING, BIT=0, SIDE=2, COST=1))
    seeds = []
    for cost in (2, 3):
        files = source(COLLIDING + f"int unused = {cost};", BIT=0, SIDE=2, COST=1)
        assert (
            row(lab.compare(repo, repo.branch(f"b{cost}", files=files)).rows)["verdict"]
            == "unchanged"
        )
        seeds.append(1 + len(lab.did("Confirming")) // 2)
    assert seeds == [8, 1]


def test_the_files_of_a_suite_share_the_two_levels_that_one_has_shown(lab):
    text = config().replace('name = "toy"', 'name = "{stem}"\nfiles = "in/*"')
    text = text.replace('run = "{compiler}"', 'run = "{compiler} {file}"')
    knobs = {"SIDE": 1, "COST": 200_000}
    inputs = {f"in/{'x' * n}": "" for n in range(1, 5)}
    bit = "(__builtin_strlen(argv[1]) * {}) % 31"
    repo = lab.repo(text, inputs | source(COLLIDING, BIT=bit.format(1), **knobs))

    head = repo.branch("other-bits", files=source(COLLIDING, BIT=bit.format(7), **knobs))

    rows = [each for each in lab.compare(repo, head).headline_totals if each.workload]
    assert [(each.verdict, each.repeats) for each in rows] == [("inconclusive", False)] * 4
