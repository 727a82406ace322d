import pytest

from tests.support.lab import row

SOURCE = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }\n"
CLANG = """
    phases = %s
    [[workload]]
    name = "sum.c"
    run = "{compiler} -O2 -c {inputs}/sum.c -o {out}/sum.o"
    metrics = ["instructions"]
"""


def prebuilt(lab, folder, phases, *compilers):
    lab.write(f"{folder}/sum.c", SOURCE)
    config = lab.write(f"{folder}/perf.toml", CLANG % phases)
    arguments = ("--prebuilt", *compilers, "--config", config, "--format", "json")
    return lab.run("compare", *arguments, cwd=config.parent).json["rows"]


def by_phase(rows, side):
    return {each["phase"]: each[side] for each in rows if each["workload"] and each[side]}


def test_two_installed_clangs_are_compared_pass_by_pass_and_the_counts_repeat(lab):
    phases = '{ toolchain = "clang" }'
    rows = prebuilt(lab, "a", phases, "clang-14", "clang-15")
    instcombine = row(rows, phase="InstCombinePass")
    assert instcombine["phase_source"] == "trace"
    assert 0 < instcombine["base"] != instcombine["head"] > 0
    # Both have libLLVM, although only one of them may have a link to it in its own folder.
    size = row(rows, "size", workload=None)
    assert 150 << 20 < size["base"] < size["head"] < size["base"] * 1.1

    elsewhere = lab.write("a much longer folder name/sum.c", SOURCE).parent
    config = lab.write(f"{elsewhere.name}/perf.toml", CLANG % phases)
    arguments = ("--prebuilt", "clang-14", "--config", config, "--format", "json")
    again = lab.run("profile", *arguments, cwd=elsewhere).json["rows"]
    assert by_phase(again, "value") == pytest.approx(by_phase(rows, "base"), rel=1e-5)


def test_ldcs_trace_is_folded_to_its_phases(lab):
    lab.write("app.d", "extern(C) int twice(int x) { return 2 * x; }\n")
    options = ("--toolchain", "ldc", "--metric", "instructions", "--format", "json")
    rows = lab.run("profile", *options, "--", "ldc2", "-c", "app.d").json["rows"]
    phases = by_phase(rows, "value")
    total = phases.pop(None)
    known = [
        "parse",
        "sema1",
        "sema2",
        "sema3",
        "sema_other",
        "ctfe",
        "dfa",
        "inline",
        "codegen",
        "other",
    ]
    assert {"sema1", "codegen", "other"} <= set(phases) <= set(known)
    assert sum(phases.values()) == pytest.approx(total, rel=0.1)
