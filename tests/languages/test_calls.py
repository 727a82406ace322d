"""Guilty calls and discovered phases in compilers that are not written in C."""

import re

import pytest

from tests.support.languages import RECHECKS, source_program, toy_files


def without_phases(files):
    """Neither named in the config nor marked by the compiler."""
    return {
        name: re.sub(r"\[phases.functions\]\n(.+\n)+", "", text).replace("/proc/phasewatch", "/no")
        for name, text in files.items()
    }


@pytest.mark.parametrize(
    ("language", "guilty", "phase", "file"),
    [
        ("python", "Checker.check_names", "Checker", "toy.py"),
        ("ocaml", "Toy.check_names", "Toy.check_names", "toy.ml"),
        ("rust", "toy::check_names", "toy::check_names", None),
    ],
)
def test_a_slowdown_has_its_phase_and_its_call_by_the_names_in_the_source(
    lab, language, guilty, phase, file
):
    files = without_phases(toy_files(language)) | {"program.txt": source_program()}
    repo = lab.repo(files=files | {"Makefile": None})
    repo.branch("slower", files=without_phases(toy_files(language, RECHECKS[language])))

    found = lab.run("compare", "main", "slower", "--format=json", cwd=repo.path).json

    phases = [row for row in found["rows"] if row["phase"] and row["metric"] == "instructions"]
    assert max(phases, key=lambda row: row["head"] - row["base"])["phase"] == phase
    first = found["workloads"][0]["paths"][0]
    assert (first["changed"], first["file"]) == (guilty, file)
    assert not first["path"][0].startswith(("_start", "std::", "caml_"))


def test_a_scripts_function_is_not_mixed_up_with_the_librarys_of_that_name(bench, tmp_path):
    script = tmp_path / "toy.py"
    script.write_text("import re\ndef parse(): re.compile('a+b')\nparse()\n")
    graph = bench.count("python3", script, calls=True, source_functions=True, seed=1).calls.graph
    named = dict(zip(graph.names, graph.files, strict=True))
    assert named[f"{tmp_path.name}/toy.py:parse"] == str(script)
    assert "re/_parser.py:parse" in named
