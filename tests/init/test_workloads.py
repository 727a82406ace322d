"""How `init` learns to call a compiler."""

from itertools import count
from types import SimpleNamespace

import pytest

from phasewatch_cli.local.init.search import workloads
from phasewatch_cli.local.init.search.calls import Call, Places
from phasewatch_cli.local.init.search.documented import shapes_in_help, shapes_in_readme
from tests.init.projects import SAMPLES, script_project, tried_draft

# It takes nothing but `--to=FILE --level=2 SOURCE`, and only sources that start with a statement.
FUSSY = """
[ "$2" = --level=2 ] && read -r line < "$3" || exit 2
case $line in v0*) echo "$line" > "${1#--output=}" ;; *) exit 1 ;; esac
"""
FUSSY_RUN = "{compiler} --output={out}/out.s --level=2 {file}"


def test_it_calls_the_compiler_as_the_tests_do_on_the_largest_files_that_compile(lab):
    makefile = """
bin/toy: toy.in
\tinstall -D toy.in bin/toy
test:
\tcd examples && ../bin/toy --output=small.s --level=2 small.toy
"""
    files = {"Makefile": makefile, "examples/wrong.toy": "wrong\n" * 20_000}
    repo = script_project(lab, FUSSY, SAMPLES | files)
    [workload] = tried_draft(lab, repo).config.workloads
    assert (workload.run, workload.files) == ((FUSSY_RUN,), ("examples/large.toy",))
    assert workload.output == "{out}/out.s"


def test_it_calls_the_compiler_as_the_readme_does_on_files_of_one_name(lab):
    files = {f"tests/{folder}/main.toy": SAMPLES["examples/large.toy"] for folder in ("a", "b c")}
    files["Readme.MD"] = "\ufeff$ ./toy --output=hello.s \\\r\n  --level=2 hello.toy\r\n"
    repo = script_project(lab, FUSSY, files)
    [workload] = tried_draft(lab, repo).config.workloads
    assert (workload.run, workload.name, len(workload.files)) == ((FUSSY_RUN,), "{file}", 2)


def test_an_interpreter_is_kept_from_running_the_file(lab):
    script = """
    case $1 in
        --help) echo '  -k  Compile the script, but do not execute it' ;;
        -k) read -r line < "$2" && [ "${line%% *}" = v0 ] ;;
        *) read -r line < "$1" && [ "${line%% *}" = v0 ] && echo ran > log.txt ;;
    esac
    """
    repo = script_project(lab, script, SAMPLES)
    assert tried_draft(lab, repo).config.workloads[0].run == ("{compiler} -k {file}",)


def test_a_library_in_the_language_is_preferred_to_tiny_samples(lab):
    files = {"tests/a.toy": "v0 = 1\n", "library/list.toy": SAMPLES["examples/large.toy"]}
    repo = script_project(lab, 'read -r line < "$1" && [ "${line%% *}" = v0 ]', files)
    draft = tried_draft(lab, repo)
    assert draft.config.workloads[0].files == ("library/list.toy",)
    assert "writes no file" in draft.warnings[0]


def test_a_fuzzers_files_are_no_workload(lab):
    large = SAMPLES["examples/large.toy"]
    files = {"tests/fuzzy/id_1.toy": large * 2, "tests/a.toy": large}
    repo = script_project(lab, 'read -r line < "$1" && [ "${line%% *}" = v0 ]', files)
    assert [each.files for each in tried_draft(lab, repo).config.workloads] == [("tests/a.toy",)]


def test_a_slow_compiler_is_still_tried_on_the_second_ending(lab, monkeypatch):
    monkeypatch.setattr(workloads, "time", SimpleNamespace(monotonic=count(0, 15).__next__))
    files = {f"tests/{number}.case": "wrong\n" for number in range(6)}
    files["data/a.gram"] = SAMPLES["examples/large.toy"]
    repo = script_project(lab, 'read -r line < "$1" && [ "${line%% *}" = v0 ]', files)
    assert tried_draft(lab, repo).config.workloads[0].files == ("data/a.gram",)


def test_a_compiler_that_misses_its_library_is_told_where_that_is(lab):
    script = """
    [ "$1" = build ] && [ -f "${2#-I}/core/prelude.toy" ] && read -r line < "$3" ||
        { echo "error: cannot find 'core/prelude.toy'" >&2; exit 1; }
    [ "${line%% *}" = v0 ] && echo "$line" > "$5"
    """
    files = {"runtime/src/core/prelude.toy": "a", "tests/mock/core/prelude.toy": "b"}
    config = tried_draft(lab, script_project(lab, script, SAMPLES | files)).config
    assert config.workloads[0].run == ("{compiler} build -I{src}/runtime/src {file} -o {out}/out",)
    assert config.build.artifacts == ("bin/toy", "runtime")


def test_a_tool_that_only_reads_files_is_not_taken_for_the_compiler(lab):
    reads = '#!/bin/sh\nread -r line < "$1" && [ "${line%% *}" = v0 ]'
    files = {"count.in": reads + "\n" + "#" * 99, "other.in": reads + ' && echo a > "$3"'}
    installs = (f"\tinstall -D {name}.in bin/{name}\n" for name in ("toy", "count", "other"))
    files["Makefile"] = "all:\n" + "".join(installs)
    draft = tried_draft(lab, script_project(lab, "exit 1", SAMPLES | files))
    assert draft.compiler == "bin/other"
    assert "`bin/toy` compiled no file, so this measures `bin/other`" in draft.warnings[0]


def test_artifacts_and_inputs_hold_what_the_compiler_reads_and_no_more(lab):
    script = """
    . "${0%/*}/../lib/prelude" && . "${1%/*}/../include/common" || exit 1
    read -r line < "$1" && [ "${line%% *}" = v0 ] && echo "$line" > "$3"
    """
    files = {"lib/prelude": ":", "include/common": ":", "docs/a.md": "a", "tools/other": "b"}
    repo = script_project(lab, script, SAMPLES | files)
    config = tried_draft(lab, repo).config
    assert config.build.artifacts == ("bin/toy", "lib")
    assert config.workloads[0].inputs == ("examples", "include")
    assert config.ignore == ("docs/**", "**/*.md")


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("Run `toy [options] --emit=c <file>`.", ["--emit=c {file}"]),
        ("    toy a.toy -O2 > a.c\n    toy -o b a.toy", ["-o {out}/out {file}", "{file} -O2"]),
        ("Usage: other emit [-v] [-I DIR] <source file> <output>", ["emit {file} {out}/out"]),
        (
            "usage: toy [options] [script [args]]\n$ python3 toy.py a.toy a.s",
            ["{file} {out}/out.s", "{file}"],
        ),
        ("%.s: %.toy\n\t./toy --to $@ $<", ["--to {out}/out {file}"]),
        ("$ toy run a.toy\n$ toy fmt a.toy\n$ toy a.toy b.toy\n$ mytoy a.toy", []),
        ("$ toy '$(reboot)' a.toy\n$ toy {src} a.toy\n$ toy 'a.toy\n$ toy \x1b[2J a.toy", []),
    ],
)
def test_only_plain_calls_are_taken_from_a_readme(text, runs):
    assert [each.run for each in shapes_in_readme(text, "bin/toy", ".toy")] == runs


def test_an_option_that_skips_another_program_is_not_taken_for_one_that_only_compiles():
    text = "-c  Do not run the linker\r\n--check (-n)  Parse, without running it.\r\n"
    assert [each.run for each in shapes_in_help(text)] == ["--check {file}"]


@pytest.mark.parametrize(
    ("arguments", "placed"),
    [
        ("-Ilib -I tests tests/a.toy", "-I{src}/lib -I {inputs}/tests {inputs}/tests/a.toy"),
        ("--root lib tests/a.toy", "--root {src}/lib {inputs}/tests/a.toy"),
        ("build ./lib", "build {inputs}/lib"),
    ],
)
def test_each_side_has_its_own_library_unless_that_is_what_is_compiled(arguments, placed):
    places = Places("/toy", {"lib/prelude.toy": 1, "tests/a.toy": 1})
    assert places.placed(Call("/toy", arguments.split())) == placed.split()
