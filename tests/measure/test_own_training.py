import pytest

from tests.support.lab import row

CONFIG = """
    phases = {}
    [training]
    run = '''
    cc -O2 -fprofile-generate -c toy.c && cc -fprofile-generate toy.o -o toy && ./toy
    cp toy.gcda {profile}/
    '''
    [build]
    run = "cp {profile}/toy.gcda . && cc -O2 -w -fprofile-use -c toy.c && cc toy.o -o toy"
    compiler = "toy"
    [[workload]]
    name = "hash"
    run = "{compiler}"
    metrics = ["instructions"]
    [[workload]]
    name = "idle"
    run = "{compiler} idle"
    metrics = ["instructions"]
"""
SOURCE = """
unsigned char text[100000];
__attribute__((noinline)) unsigned %s(unsigned char *p, int n, int base) {
  unsigned h = 0;
  for (int i = 0; i < n; i++) h += p[i] * base + (p[i] >> 2);
  return h;
}
int main(int argc, char **argv) {
  volatile int size = sizeof text, passes = argc > 1 ? 0 : %d;
  for (int pass = 0; pass < passes; pass++) text[pass] = %s(text, size, pass);
}
"""


def source(name="hash", passes=20):
    return {"toy.c": SOURCE % (name, passes, name)}


@pytest.mark.parametrize(
    ("change", "verdict"),
    [(source("digest"), "unchanged"), (source("digest", 22), "regressed")],
    ids=["rename", "slowdown"],
)
def test_what_moves_with_the_bases_profile_is_judged_with_the_heads_own(lab, change, verdict):
    repo = lab.repo(CONFIG, source())
    comparison = lab.compare(repo, repo.branch("change", files=change))

    total = row(comparison.rows, workload="hash")
    assert (total["verdict"], len(lab.did("Training"))) == (verdict, 2)
    assert total["head"] < 1.11 * total["base"]
    assert [each.workload for each in comparison.moved] == ["hash"] * (verdict == "regressed")
    assert lab.did("Counting idle (head)") == ["Counting idle (head)"]
    assert any("this side's own" in note for note in comparison.notes)


def test_where_nothing_moves_the_head_is_not_trained(lab):
    repo = lab.repo(CONFIG, source())
    comparison = lab.compare(repo, repo.branch("change", files={"README.md": "new"}))

    assert (comparison.moved, len(lab.did("Training")), len(lab.did("Building"))) == ([], 1, 2)


def test_a_head_that_cannot_be_trained_keeps_its_numbers_and_says_so(lab):
    repo = lab.repo(CONFIG.replace("cp toy.gcda", "test ! -e broken; cp toy.gcda"), source())
    comparison = lab.compare(repo, repo.branch("change", files=source(passes=40) | {"broken": ""}))

    assert row(comparison.rows, workload="hash")["verdict"] == "regressed"
    assert [(each.side, each.message[:8]) for each in comparison.failures] == [("head", "Training")]
