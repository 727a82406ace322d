import json
import subprocess
import sys

import pytest

from tests.support.example import MINIC, PATCHES, ExampleRepo

PROGRAMS = sorted((MINIC / "bench").glob("*.c"))
BIG = MINIC / "bench" / "big.c"


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


def build(folder, patch=None):
    repo = ExampleRepo(folder)
    repo.git("checkout", repo.branch("change", patch))
    run("make", "-j2", cwd=folder)
    return folder / "build" / "minic"


def output_of(source, folder):
    run("gcc", "-w", source, "-o", folder / "program")
    return run(folder / "program")


@pytest.fixture(scope="module")
def minic(tmp_path_factory):
    return build(tmp_path_factory.mktemp("minic"))


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_a_program_prints_what_it_prints_under_gcc(minic, program, level, tmp_path):
    run(minic, level, program, "-o", tmp_path / "program.s")
    expected = output_of(program, tmp_path)
    assert expected.strip().isdigit()
    assert output_of(tmp_path / "program.s", tmp_path) == expected


def test_the_optimiser_shortens_the_assembly(minic):
    assert len(run(minic, BIG)) < len(run(minic, "-O0", BIG))


@pytest.mark.parametrize(
    ("flags", "phases"),
    [
        ([], ["parse", "check", "optimise", "emit"]),
        (["-O0"], ["parse", "check", "emit"]),
        (["-fsyntax-only"], ["parse", "check"]),
    ],
)
def test_the_trace_has_a_span_for_each_phase_that_ran(minic, flags, phases, tmp_path):
    run(minic, *flags, BIG, f"--trace={tmp_path}/trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events] == [*phases, "compile"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int main(void) { return x; }", "x is not declared"),
        ("int main(void) { return 1 }", "expected ; before }"),
        ("int f(int a); int main(void) { return f(); }", "f takes 1 arguments, not 0"),
    ],
)
def test_a_mistake_is_reported_with_its_line(minic, source, message, tmp_path):
    (tmp_path / "bad.c").write_text("\n" + source)
    done = subprocess.run([minic, "bad.c"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, f"bad.c:2: error: {message}\n")


def test_the_big_workload_is_what_its_generator_prints():
    assert run(sys.executable, MINIC / "generate_big.py") == BIG.read_text()


@pytest.mark.parametrize("patch", ["slower-check", "faster-parse"])
def test_a_change_of_speed_leaves_the_output_alone(minic, patch, tmp_path):
    patched = build(tmp_path, patch)
    assert patched.read_bytes() != minic.read_bytes()
    assert run(patched, BIG) == run(minic, BIG)


def test_a_changed_comment_in_another_folder_gives_the_same_binary(minic, tmp_path):
    assert build(tmp_path, "comment-only").read_bytes() == minic.read_bytes()


def test_the_broken_patch_fails_to_compile(tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        build(tmp_path, "broken-build")
    assert "src/emit.c" in failure.value.stderr


def test_every_patch_applies_and_main_stays_at_the_base(tmp_path):
    repo = ExampleRepo(tmp_path)
    for patch in PATCHES.glob("*.patch"):
        assert repo.git("diff", "--name-only", "main", repo.branch(patch.stem, patch.stem))
    assert repo.git("rev-parse", "HEAD") == repo.base
