import os
import signal
import subprocess

import pytest

from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.purpose import Purpose
from tests.editing.conftest import Checkout
from tests.support.lab import COMMAND, row

EVERY_SOURCE = ["check", "emit", "main", "optimise", "parse", "support", "trace"]
# It runs at the compiler's start, for as long as it is linked in.
SPINS = "__attribute__((constructor)) static void spin(void) { for (volatile int n = %s; n;) n--; }"


def test_an_edit_rebuilds_one_file_and_counts_as_a_clean_build(checkout):
    before = checkout.head_count()
    assert checkout.compiled == EVERY_SOURCE
    checkout.slow_down()

    after = checkout.head_count()
    assert checkout.compiled == ["check"]
    assert "(base)\n" not in checkout.said.replace("Confirming compile big.c (base)", "")
    checkout.repo.commit("Keep it")
    assert checkout.head_count("main~") == after != before
    assert checkout.compiled == []

    assert checkout.head_count("main~", "--no-cache") == after
    assert checkout.compiled == sorted(2 * EVERY_SOURCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('artifacts = ["build/minic"]', 'artifacts = ["build/*"]'),
        ('artifacts = ["build/minic"]', ""),
        ("[phases.functions]", '[thresholds]\ninstructions = "50%"\n[phases.functions]'),
        ('"emit_program"', '"emit_*"'),
    ],
)
def test_a_change_of_the_config_counts_at_once_and_builds_nothing(checkout, old, new):
    checkout.slow_down()
    checkout.compare()
    checkout.edit(".phasewatch.toml", old, new)

    verdict = row(checkout.compare()["rows"])["verdict"]

    assert verdict == ("unchanged" if "50%" in new else "regressed")
    assert "Building" not in checkout.said


def test_files_that_no_build_uses_cost_no_build(checkout):
    checkout.compare()
    checkout.edit("README.md", "minic", "Minic")
    (checkout.path / "bench/new.c").write_text("")

    checkout.compare()

    assert "Building" not in checkout.said


def test_changed_build_settings_take_effect(checkout):
    before = checkout.head_count()
    checkout.edit(".phasewatch.toml", "make ", "make CFLAGS=-O0 ")

    assert checkout.head_count() > 1.2 * before


def test_a_header_that_the_makefile_does_not_know_rebuilds_only_what_includes_it(lab):
    files = {"src/spin.c": '#include "outer.h"\n' + SPINS % "TURNS"}
    files |= {"src/outer.h": '#include "turns.h"\n', "src/turns.h": "#define TURNS 1\n"}
    checkout = Checkout(lab, files)
    before = checkout.head_count()
    checkout.edit("src/turns.h", "1", "900000")

    assert checkout.head_count() > before + 900_000
    assert checkout.compiled == ["spin"]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("test -e done || make && touch done", "the build did not make `build/check.o` again"),
        ("mkdir build && make", "that failed, and not over a file that changed"),
        ("echo 'int added = 1;' >> src/trace.c && make", "the build rewrites `src/trace.c`"),
    ],
)
def test_a_build_that_cannot_run_twice_starts_from_scratch(lab, build, cause):
    checkout = Checkout(lab, build=build)
    checkout.compare()
    checkout.slow_down()

    assert row(checkout.compare()["rows"])["verdict"] == "regressed"
    assert f"from scratch, since {cause}" in checkout.said


def test_a_typo_costs_no_clean_build(checkout):
    checkout.compare()
    checkout.edit("src/emit.c", "#include", "typo\n#include")
    for _ in range(2):
        assert "typo" in checkout.compare(status=3)["failures"][0]["log"]
        assert checkout.compiled == ["emit"]
    checkout.edit("src/emit.c", "typo\n", "\n")

    assert row(checkout.compare()["rows"])["verdict"] == "unchanged"
    assert checkout.compiled == ["emit"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_is_thrown_away_and_the_finished_one_kept(lab, ending):
    pause = lab.write("pause", "")
    half_written = "echo half > build/emit.o; echo pausing; sleep 600"
    build = f"make; if test src/check.c -nt src/emit.c && test -e {pause}; then {half_written}; fi"
    checkout = Checkout(lab, build=build)
    checkout.slow_down()
    env = {**os.environ, "PHASEWATCH_HOME": str(lab.home)}
    command = [COMMAND, "compare", "--metric", "instructions", "--verbose"]
    # The sandbox shows the current folder's part of /tmp.
    with subprocess.Popen(command, cwd=checkout.path, env=env, stderr=subprocess.PIPE) as run:
        assert b"pausing\n" in iter(run.stderr)
        run.send_signal(ending)
    pause.unlink()

    assert row(checkout.compare()["rows"])["verdict"] == "regressed"
    assert checkout.compiled == ["check"]


def test_go_keeps_what_it_has_compiled(lab):
    files = {"go.mod": "module toy\n", "lexer/lexer.go": "package lexer\nvar Line int\n"}
    files["main.go"] = 'package main\nimport "toy/lexer"\nfunc main() { lexer.Line = 1 }\n'
    checkout = Checkout(lab, files, build="CGO_ENABLED=0 go build -v -o build/minic main.go")
    checkout.edit(".phasewatch.toml", 'output = "{out}/big.s"', "")
    checkout.compare()
    assert "toy/lexer" in checkout.said
    checkout.edit("main.go", "= 1", "= 2")

    checkout.compare()

    assert ("command-line-arguments" in checkout.said, "toy/lexer" in checkout.said) == (
        True,
        False,
    )


def test_the_service_neither_keeps_trees_nor_takes_their_builds(checkout):
    checkout.repo.branch("change", "slower-check")
    checkout.compare("main", "change")
    lab, kept = checkout.lab, checkout.lab.home / "cache/kept-trees"
    assert any(kept.iterdir())
    assert not (lab.home / "cache/builds").exists()
    kept.rename(lab.folder / "aside")

    lab.compare(
        checkout.repo,
        "change",
        machine=Machine.for_service(lab.home),
        purpose=Purpose.LOCAL_COMPARISON,
    )

    assert (len(lab.did("Building")), kept.exists()) == (2, False)
