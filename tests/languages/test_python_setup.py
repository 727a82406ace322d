"""A compiler in Python runs with its bytecode, and with its own side's code."""

import os
import subprocess
import sys

from phasewatch.report.layout.comparison import headline
from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import row

CONFIG = 'phases = {{}}\n[[workload]]\nname = "toy"\nmetrics = ["instructions"]\nrun = "{}"\n'
START = "#!/usr/bin/env python3\nimport toy\ntoy.main()\n"


def package(passes=1, unused=0):
    helpers = (f"def help_{n}(x):\n    return [y + {n} for y in x if y]\n" for n in range(unused))
    main = f"def main():\n    for _ in range({passes} * 100_000):\n        pass\n"
    return {"lib/toy/__init__.py": main + "".join(helpers)}


def test_the_compilers_own_source_is_not_compiled_in_each_run(lab):
    text = CONFIG.format("env PYTHONPATH={src}/lib python3 -S {src}/start")
    repo = lab.repo(text, package() | {"start": START})
    head = repo.branch("more", files=package(unused=100))
    total = row(lab.compare(repo, head).model_dump()["rows"], workload="toy")
    # Compiling each takes some 300,000.
    assert total["head"] - total["base"] < 100 * 50_000


def test_an_editable_install_leads_to_each_sides_own_code(lab, monkeypatch):
    repo = lab.repo(CONFIG.format("python3 {src}/start"), package() | {"start": START})
    head = repo.branch("slower", files=package(passes=5))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", lab.folder / "venv"], check=True)
    [site] = (lab.folder / "venv").glob("lib/*/site-packages")
    (site / "__editable__.toy.pth").write_text(f"{repo.path}/lib\n")
    monkeypatch.setenv("PATH", f"{lab.folder}/venv/bin:{os.environ['PATH']}")

    comparison = lab.compare(repo, head, machine=Machine.own(lab.home, folders=[lab.folder]))

    assert (headline(comparison), comparison.left_out) == ("1 regression", [])


def test_a_changed_file_that_is_read_from_the_checkout_rules_out_no_change(lab):
    run = f"env PYTHONPATH={lab.folder}/repo/lib python3 -S {{src}}/start"
    repo = lab.repo(CONFIG.format(run), package() | {"start": START})
    head = repo.branch("slower", files=package(passes=5))

    comparison = lab.compare(repo, head, machine=Machine.own(lab.home, folders=[lab.folder]))

    assert headline(comparison) == "1 changed file not measured"
    assert [(e.file, e.cause) for e in comparison.left_out] == [("lib/toy/__init__.py", "checkout")]
    assert [each.ran for each in comparison.edits] == [None]
