"""What instructions miss."""

from tests.support.lab import row

METRICS = "instructions", "cache-misses", "branch-misses", "estimated-cycles"
CONFIG = f"""
    [build]
    run = "cc -O1 walk.c -o walk"
    compiler = "walk"
    [[workload]]
    name = "walk the nodes"
    run = "{{compiler}}"
    metrics = {list(METRICS)}
"""
# Only the place of `weight` differs between the sides: beside `next`, or a cache line away.
WALK = """
struct node { struct node *next; %s } __attribute__((aligned(128))) nodes[20000];
int main(void) {
    long sum = 0;
    for (int i = 1; i < 20000; i++) nodes[i - 1].next = &nodes[i];
    for (int round = 0; round < 20; round++)
        for (struct node *node = nodes; node; node = node->next) sum += node->weight;
    return sum;
}
"""


def test_a_change_of_layout_shows_in_the_misses_and_not_in_the_instructions(lab):
    repo = lab.repo(CONFIG, {"walk.c": WALK % "long weight; char name[100];"})
    repo.branch("apart", files={"walk.c": WALK % "char name[100]; long weight;"})

    rows = lab.compare(repo, "apart").rows

    verdicts = [row(rows, metric)["verdict"] for metric in METRICS]
    assert verdicts == ["unchanged", "regressed", "unchanged", "regressed"]
    assert row(rows)["base"] == row(rows)["head"]
    more = {m: row(rows, m)["head"] - row(rows, m)["base"] for m in METRICS}
    assert abs(more["cache-misses"] - 20 * 20000) < 1000
    again = lab.compare(repo, "apart", fresh=True).rows
    assert [row(again, m)["head"] for m in METRICS] == [row(rows, m)["head"] for m in METRICS]


def test_asking_for_them_changes_neither_the_other_counts_nor_the_testbed(lab):
    path = lab.repo().path
    plain = "profile", "--format", "json", "--metric", "instructions"

    alone = lab.run(*plain, cwd=path).json["rows"]
    beside = lab.run(*plain, "--metric", "branch-misses", cwd=path).json["rows"]

    for key in ("value", "testbed"):
        assert row(beside, phase="parse")[key] == row(alone, phase="parse")[key]
    assert 0 < row(beside, "branch-misses")["value"] < row(beside)["value"] / 10
