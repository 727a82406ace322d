"""What the commands show and export of a real compiler's runs."""

import shlex

from tests.support import toy
from tests.support.lab import row
from tests.support.readers import callgrind_costs, flame_titles, pprof_costs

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
    text = lab.run("compare", "main", "change", "--all", "--config", unsilenced, cwd=repo.path).out
    assert "- mostly-other: More than half" in text


def test_each_export_of_a_real_run_has_the_same_calls_in_its_reader(lab):
    repo = lab.repo(toy.config('phases.functions.parse = "parse"'), toy.toy())
    files = {name: lab.folder / name for name in ("pprof", "folded", "callgrind")}
    flags = [f"--{name}={file}" for name, file in files.items()]
    done = lab.run("profile", "--metric=instructions", "--format=json", *flags, cwd=repo.path)
    parse = row(done.json["rows"], phase="parse")["value"]
    own, with_callees = pprof_costs(files["pprof"])["parse"]
    assert own < with_callees == parse
    assert callgrind_costs(files["callgrind"], "--inclusive=yes")["parse"] == parse
    titles = flame_titles(files["folded"])
    assert titles["parse"].startswith(f"{parse:,} samples")
    assert titles["all"].startswith(f"{row(done.json['rows'])['value']:,} samples")


def test_only_a_full_profile_records_calls_unasked(lab):
    repo = lab.repo(toy.config('phases.functions.parse = "parse"'), toy.toy())
    profile = "profile", "--format=html"
    assert "<flame-graph>" in lab.run(*profile, cwd=repo.path).out
    assert "<flame-graph>" not in lab.run(*profile, "--metric=instructions", cwd=repo.path).out


def test_a_report_links_to_github_once_the_head_is_there(lab):
    repo = lab.repo()
    head = repo.branch("change", "slower-check")
    repo.git("remote", "add", "origin", "https://me:secret@github.com/acme/minic.git")
    command = "compare", "main", "change", "--metric=instructions", "--format=markdown"
    assert "github.com" not in lab.run(*command, cwd=repo.path).out
    repo.git("update-ref", "refs/remotes/origin/change", head)
    comment = lab.run(*command, cwd=repo.path).out
    assert f"(<https://github.com/acme/minic/blob/{head}/src/check.c#L" in comment
    assert "secret" not in comment
