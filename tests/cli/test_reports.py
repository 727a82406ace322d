"""What the commands show and export of a real compiler's runs."""

import shlex

from tests.support import toy

TWO_WORKLOADS = """
[[workload]]
name = "it's unchecked"
run = "{compiler} --no-check"
metrics = ["instructions"]
"""
DERIVED = """headline = false
[[workload]]
name = "unchecked"
run = "{compiler} --no-check"
metrics = ["instructions"]
headline = false
[[derived]]
name = "checking"
workload = "toy"
minus = "unchecked"
"""


def test_the_comments_last_line_measures_the_same_change_again(lab):
    repo = lab.repo(toy.config(more=TWO_WORKLOADS), toy.toy())
    repo.branch("change", files=toy.toy(WORK=600_000))
    comment = lab.run("compare", "main", "change", "--format=markdown", cwd=repo.path).out
    *_, command, _ = comment.splitlines()
    again = lab.run(*shlex.split(command)[1:], "--format=markdown", cwd=repo.path).out
    [total, *_] = (line for line in comment.splitlines() if line.startswith("| toy (instr)"))
    assert "🔴" in total
    assert total in again
    assert ("unchecked" in comment, "unchecked" in again) == (True, False)


def test_a_config_sets_workloads_aside_and_silences_notes(lab):
    top = 'report.silence = ["mostly-other", "thread"]\n'
    top += 'phases.functions = { lex = "lex" }'
    repo = lab.repo(toy.config(top, more=DERIVED), toy.toy())
    repo.branch("change", files=toy.toy(EMIT=400_000))
    comment = lab.run("compare", "main", "change", "--format=markdown", cwd=repo.path).out
    shown = comment.partition("<details>")[0]
    assert shown.startswith("### Perf check: no change")
    assert "Did you mean `threads`?" in shown
    assert "More than half" not in comment
    assert "🔴" not in comment
    unsilenced = lab.write("perf.toml", toy.config(top.partition("\n")[2], more=DERIVED))
    text = lab.run("compare", "main", "change", "--config", unsilenced, cwd=repo.path).out
    assert "- mostly-other: More than half" in text
