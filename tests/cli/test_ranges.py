"""`log` and `bisect`, mostly on a compiler in shell whose one number is its output's size."""

import os
import re
import signal
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from demo.processes import wait_for
from phasewatch.core.errors import InputError
from phasewatch_cli.local.ranges.lineage import ends_of
from phasewatch_workers.measure.git.repository import Repository
from tests.support.example import PATCHES
from tests.support.lab import COMMAND, row

CONFIG = """
[build]
run = "sh build.sh"
[[workload]]
name = "emit"
run = "sh {src}/compiler.sh {inputs}/input.txt {out}/a.out"
output = "{out}/a.out"
metrics = ["size"]
"""
# It passes over an input that is missing.
COMPILER = 'cat "$1" > "$2"; head -c $(($(cat "${0%/*}"/sizes/*) 0)) /dev/zero >> "$2"\n'
BROKEN, MENDED = {"build.sh": "echo 'a.c:1: error: oops'; false"}, {"build.sh": ""}


def adding(size, name="main"):
    return {f"sizes/{name}": f"{size} +"}


class Toy:
    def __init__(self, lab, files=None):
        self.lab, self.repo = lab, lab.repo()
        self.repo.git("rm", "--quiet", "-r", ".")
        start = {".phasewatch.toml": CONFIG, "compiler.sh": COMPILER, "input.txt": ""}
        start |= MENDED | adding(1000) | (files or {})
        self.start = self.commit("Start", {k: v for k, v in start.items() if v is not None})

    def commit(self, subject, files=None):
        return self.repo.commit(subject, files or {"notes": subject})

    def quiet(self, count):
        return [self.commit(f"Reword {os.urandom(4).hex()}") for _ in range(count)]

    def run(self, command, *options, **how):
        return self.lab.run(command, f"{self.start}..", *options, cwd=self.repo.path, **how)

    def changes(self):
        found = self.run("log", "--format", "json").json["commits"]
        rows = (each["comparison"] and row(each["comparison"]["rows"], "size") for each in found)
        return [
            own["head"] - own["base"] if own else each["state"]
            for each, own in zip(found, rows, strict=True)
        ]


def test_log_gives_each_commit_its_own_change_and_phase_and_builds_incrementally(lab):
    repo = lab.repo()
    repo.git("apply", PATCHES / "slower-check.patch")
    slower = repo.commit("Count the uses")
    year = repo.commit("Update the year", {"README.md": "Copyright 2027"})
    command = "log", "HEAD~2..HEAD", "--metric", "instructions"
    done = lab.run(*command, "--verbose", "--fail-on-regression", cwd=repo.path, status=1)
    assert done.out.startswith("Perf log: 2 commits, 1 regressed\n")
    guilty = rf"{slower[:7]} Count the uses +🔴 \+10\.\d+%  check in compile big.c \(instr\)\n"
    assert re.search(guilty + rf" +{year[:7]} Update the year +0\.000%\n", done.out)
    compiled = re.findall(r" -c .* src/(\w+)\.c$", done.err, re.MULTILINE)
    assert compiled.count("parse") == 1 < compiled.count("check")

    again = lab.run(*command, "--all", cwd=repo.path)
    assert "count_uses" in again.out
    assert "Building" not in again.err
    assert repo.git("status", "--porcelain") == ""


def test_log_skips_what_does_not_build_and_follows_a_change_of_the_build(lab):
    toy = Toy(lab, BROKEN)
    toy.commit("Mend it", MENDED)
    toy.commit("Break it, and emit more", BROKEN | adding(1100))
    toy.commit("Mend @it | again", MENDED)
    renamed = {".phasewatch.toml": CONFIG.replace("build.sh", "make.sh"), "make.sh": ""}
    toy.commit("Rename the script", renamed | {"build.sh": None})
    toy.commit("Emit less", adding(1050))
    toy.commit("Lengthen the input", {"input.txt": "x" * 500})
    assert toy.changes() == ["first", "skipped", 100, "first", -50, 0]
    text = toy.run("log", "--format", "markdown").out
    assert "6 commits, 1 regressed, 1 improved, 1 skipped, 2 not compared" in text
    assert "| skipped | does not build |" in text
    assert "a.c:1: error: oops" in text
    assert "@it | again" not in text


def test_commits_from_before_the_config_and_its_inputs_use_todays(lab):
    toy = Toy(lab, {".phasewatch.toml": None, "input.txt": None})
    toy.commit("Emit more", adding(1500))
    keeps = 'artifacts = ["compiler.sh", "sizes", "newer.h"]\n[[workload]]'
    lab.write("repo/.phasewatch.toml", CONFIG.replace("[[workload]]", keeps))
    lab.write("repo/input.txt", "x" * 4000)
    done = toy.run("log")
    assert "+10.00%" in done.out
    assert "lack the workloads' inputs, and used today's" in done.out


def test_after_ctrl_c_log_shows_what_it_has_and_goes_on_from_there(lab):
    toy, gate, said = Toy(lab), lab.folder / "gate", lab.folder / "said"
    first = toy.commit("Emit more", adding(1100))
    waits = toy.commit("Wait", {"build.sh": f"until [ -e {gate} ]; do sleep 0.1; done"})
    env = os.environ | {"PHASEWATCH_HOME": str(lab.home)}
    arguments = "log", f"{toy.start}..", "--repo", toy.repo.path
    with (
        said.open("w") as stderr,
        subprocess.Popen(
            [COMMAND, *arguments],
            cwd=lab.folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
    ):
        try:
            wait_for(lambda: f"Building {waits[:7]}" in said.read_text(), "the second build", 90)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        partial, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "+10.00%" in partial
    assert "Stopped, with 1 commit to go" in partial
    gate.touch()
    done = lab.run(*arguments)
    assert done.out.startswith("Perf log: 2 commits, 1 regressed\n")
    assert re.findall(r"Building (\w+)", done.err) == [waits[:7]]
    assert f"[1/2] {first[:7]} Emit more" in done.err


def test_bisect_finds_both_of_two_changes_in_few_builds(lab):
    toy = Toy(lab)
    toy.quiet(4)
    smaller = toy.commit("Emit more", adding(1100))
    toy.quiet(19)
    broken = toy.commit("Break it", BROKEN)
    larger = toy.commit("Mend it, and emit much more", MENDED | adding(1300))
    toy.quiet(5)
    toy.commit("Break the tip", BROKEN)
    found = toy.run("bisect", "--format", "json").json
    assert [each["sha"] for each in found["culprits"]] == [larger, smaller]
    assert [[s["sha"] for s in each["suspects"]] for each in found["culprits"]] == [[broken], []]
    assert (found["commits"], found["remainders"]) == (32, [])
    assert found["measured"] <= 14
    done = toy.run("bisect", "--fail-on-regression", status=1)
    assert done.out.startswith(f"Bisection: {larger[:7]} Mend it, and emit much more, or 1 commit")
    assert "stands in for it" in done.out
    assert "Building" not in done.err


def test_a_merge_is_one_line_of_the_log_and_bisect_goes_into_it(lab):
    toy = Toy(lab)
    toy.repo.git("checkout", "--quiet", "-b", "topic")
    toy.commit("Prepare", {"topic": "1"})
    guilty = toy.commit("Emit more", adding(200, "topic"))
    toy.commit("Polish", {"topic": "2"})
    toy.repo.git("checkout", "--quiet", "main")
    toy.quiet(1)
    toy.repo.git("merge", "--quiet", "--no-edit", "topic")
    assert toy.changes() == [0, 200]
    [found] = toy.run("bisect", "--format", "json").json["culprits"]
    assert (found["sha"], found["merged_by"]["subject"]) == (guilty, "Merge branch 'topic'")


def test_bisect_blames_nobody_for_no_change_or_a_creep(lab):
    toy = Toy(lab, adding(100_000))
    toy.quiet(2)
    assert toy.run("bisect").out.startswith("Nothing to bisect in ")
    for size in (100_080, 100_160):
        toy.commit("Emit a little more", adding(size))
    assert toy.run("bisect").out.startswith("Bisection: no single commit did it")


class Unavailable(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(503)


@pytest.fixture
def broken_server():
    with HTTPServer(("127.0.0.1", 0), Unavailable) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_old_submodule_whose_server_is_away_does_not_end_the_log(lab, broken_server):
    toy = Toy(lab, {".gitmodules": f'[submodule "old"]\npath = old\nurl = {broken_server}/old\n'})
    toy.repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},old")
    toy.repo.git("commit", "--quiet", "--message", "Add a submodule")
    toy.start = toy.repo.git("rev-parse", "HEAD")
    toy.commit("Drop it", {".gitmodules": None})
    toy.commit("Emit more", adding(1100))
    assert toy.changes() == ["first", 100]


def test_a_range_in_which_nothing_builds_says_why(lab):
    toy = Toy(lab, BROKEN)
    toy.quiet(1)
    assert "error: oops" in toy.run("log", status=3).out
    assert "error: oops" in toy.run("bisect", status=3).err


def test_a_bad_range_is_explained(lab):
    repository, _ = Repository.containing(Toy(lab).repo.path)
    causes = {"main": "is no range", "HEAD..HEAD~1": "`HEAD~1..HEAD`", "no..": "no commit `no`"}
    for text, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            ends_of(repository, text)


def test_compare_with_many_revisions_fits_a_terminal_and_points_to_log(lab):
    toy = Toy(lab)
    heads = [sha[:7] for sha in (toy.commit("Emit more", adding(1100)), *toy.quiet(4))]
    lines = lab.run("compare", toy.start[:7], *heads, cwd=toy.repo.path).out.splitlines()
    assert len(lines) < 16
    assert max(map(len, lines)) <= 100
    assert f"phasewatch log {toy.start[:7]}..{heads[-1]}" in "".join(lines)
