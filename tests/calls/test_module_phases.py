"""Phases that are a compiler's source files and modules, and what `profile` shows of them."""

import json
import re

from tests.calls.modular_compiler import FILES, PHASES, config


def discovered(lab, repo):
    result = lab.run("profile", "--format=json", cwd=repo.path).json
    return {row["phase"]: row["value"] for row in result["rows"] if row["phase"]}


def changes(comparison):
    rows = (row for row in comparison.rows if row.phase and row.metric == "instructions")
    return {row.phase: row.difference for row in rows}


def test_the_lexer_is_a_phase_and_what_all_stages_use_is_not(lab):
    repo = lab.repo(config(), FILES)
    slower = FILES["src/hoist.c"].replace("500", "900")
    found = changes(lab.compare(repo, repo.commit("Hoist", {"src/hoist.c": slower}), repo.base))
    assert found.keys() == {*PHASES, "other"}
    assert [phase for phase, change in found.items() if change] == ["hoist"]


def test_written_in_a_config_they_take_in_a_new_function_without_a_note(lab):
    lines = "".join(f"{name} = {json.dumps(globs)}\n" for name, globs in PHASES.items())
    repo = lab.repo(config(more=f"[phases.functions]\n{lines}"), FILES)
    edits = {
        "src/scan.c": FILES["src/scan.c"] + "long peek(void) { return lookup(40); }",
        "src/parser/top.c": "long peek(void);\n"
        + FILES["src/parser/top.c"].replace("advance();", "peek(); advance();"),
    }
    comparison = lab.compare(repo, repo.commit("Peek", edits), repo.base)
    found = changes(comparison)
    assert found["scan"] > 20 * abs(found["parser"]) > 0
    assert not comparison.notes


def test_a_renamed_file_gets_its_phase_back_and_the_others_stay(lab):
    repo = lab.repo(config(), FILES)
    stored = {"reading": PHASES["parser"], "scan": PHASES["scan"], "emit": PHASES["emit"]}
    stored["hoist"] = PHASES["hoist"]
    renamed = repo.commit("Rename", {"src/scan.c": None, "src/lexer.c": FILES["src/scan.c"]})
    comparison = lab.compare(repo, renamed, renamed, known_cuts={("toy", None): stored})
    assert changes(comparison).keys() == {"reading", "lexer", "hoist", "emit", "other"}


def test_a_stored_cut_by_functions_is_not_cut_again_by_files(lab):
    repo = lab.repo(config(), FILES)
    stored = {"program": ["program"], "hoist": ["hoist"], "write": ["write_code"]}
    comparison = lab.compare(repo, repo.base, repo.base, known_cuts={("toy", None): stored})
    assert changes(comparison).keys() - {"main"} == {"program", "hoist", "finish", "other"}


PYTHON = {
    "toy/__init__.py": "",
    "toy/util.py": "def spin(n):\n    return sum(i * i for i in range(n))\n",
    "toy/tables.py": "from toy.util import spin\nspin(1000)\n",
    "toy/lexer.py": "from toy.util import spin\ndef advance():\n    spin(30)\n",
    "toy/parser.py": "from toy import lexer, util\ndef wrapper(f):\n    f()\n"
    "def statement():\n    lexer.advance()\n    util.spin(20)\n"
    "def program():\n    for _ in range(300):\n        wrapper(statement)\n",
    "run.py": "from toy import parser, tables\nparser.program()\n",
}


def test_a_profile_of_python_has_its_modules_and_its_own_functions(lab):
    workload = 'name = "toy"\nrun = "python3 -S {src}/run.py"\nmetrics = "instructions"'
    repo = lab.repo(f'[build]\nrun = "true"\n[[workload]]\n{workload}', PYTHON)
    text = lab.run("profile", "--all", cwd=repo.path).out
    phases, tree, own = re.split(r"  Function \(instr, .*", text.partition("Phase (")[2])
    assert set(re.findall(r"(?m)^  (\w+) .*%$", phases)) - {"imports", "run"} == {
        "lexer",
        "parser",
        "other",
    }
    assert re.search(r"program → statement .*\n  · advance → spin ", tree)
    assert "spin.<locals>.<genexpr>" in own
    assert "_PyEval" not in own


def test_a_terminal_gets_the_tree_with_the_largest_pass_and_the_rest_on_request(lab):
    repo = lab.repo(config().replace('metrics = "instructions"', ""), FILES)
    brief = lab.run("profile", cwd=repo.path).out
    assert re.search(r"\n  main .*\n  · program .*\n  · · expression ", brief)
    assert "Function (instr, self)" not in brief
    assert "Function (instr, self)" in lab.run("profile", "--all", cwd=repo.path).out

    same = lab.run("compare", "main", "main", cwd=repo.path).out
    assert len(same.splitlines()) < 15
    assert re.search(r"toy \(instr\) .* 0.000%", same)
    assert "wall" not in same
    assert same.endswith("--all shows the rest\n")
    assert "wall" in lab.run("compare", "main", "main", "--all", cwd=repo.path).out


def test_an_interpreter_that_hides_its_script_gives_a_note_and_no_phase_or_call(lab):
    script = "my %seen; $seen{$_ % 97} .= $_ for 1 .. 9000;"
    workload = 'name = "toy"\nrun = "perl {src}/toy.pl"\nmetrics = "instructions"'
    repo = lab.repo(f'[build]\nrun = "true"\n[[workload]]\n{workload}', {"toy.pl": script})
    head = repo.commit("Slower", {"toy.pl": script.replace("9000", "19000")})
    comparison = lab.compare(repo, head, repo.base)
    assert comparison.regressions
    assert not changes(comparison)
    assert not [path for each in comparison.workloads for path in each.paths]
    assert any("runs on Perl, which phasewatch cannot see into" in n for n in comparison.notes)


def test_an_interpreter_that_is_itself_measured_keeps_its_phases(lab):
    files = {name: text.replace("lookup", "luaH_get") for name, text in FILES.items()}
    repo = lab.repo(config(), files)
    assert discovered(lab, repo).keys() == {*PHASES, "other"}
