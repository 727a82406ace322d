"""The reports in samples/, against values that can be read off them.

A difference is a row's time less that of the rows inside it.
"""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from phasewatch.core.errors import InputError
from tests.timing.reading import read, run_phases, self_times

FOLDER = Path(__file__).parent / "samples"


class Sample(NamedTuple):
    format: str
    unit: str
    total: float
    phases: dict[str, float]
    # How many more phases it has than are listed here.
    unlisted: int = 0
    style: str | None = None
    warning: str | None = None
    options: tuple[str, ...] = ()


SAMPLES = {
    "clang.json": Sample(
        "chrome-trace",
        "us",
        6181,
        {
            "ExecuteCompiler": 6181 - 1643 - 2493,
            "Frontend": 1643 - 385,
            "CodeGen Function": 385,
            "Backend": 2493 - 1532,
            "CodeGenPasses": 1532 - 1502,
            "OptModule": 1502 - 1194,
            "OptFunction": 1194 - 693 - 154,
            "RunPass": 693 + 154,
        },
    ),
    "clang.txt": Sample(
        "llvm-timers",
        "s",
        0.1886,
        {
            "Clang front-end timer": 0.1886 - 0.0086 - 0.0027,
            "LLVM IR Generation Time": 0.0086,
            "Code Generation Time": 0.0027 - 0.0018 - 0.0002 - 0.0001,
            "PrintModulePass": 0.0018,
            "AnnotationRemarksPass": 0.0002,
            "AlwaysInlinerPass": 0.0001,
            "CoroConditionalWrapper": 0,
        },
    ),
    "clang-json.txt": Sample(
        "llvm-timers",
        "s",
        0.003301382064819336 + 0.0005702972412109375 + 0.0014777183532714844,
        {
            "Front end": 0.003301382064819336,
            "LLVM IR generation": 0.0005702972412109375,
            "AlwaysInlinerPass": 0.0008320808410644531,
        },
        unlisted=7,
        style="json",
    ),
    "gcc.txt": Sample(
        "gcc-time-report",
        "s",
        0.41,
        {
            "phase setup": 0.01,
            "phase parsing": 0.32,
            "phase lang. deferred": 0.01,
            "phase opt and generate": 0.07,
        },
    ),
    "gcc-time.txt": Sample(
        "regex",
        "s",
        0.17 + 0.01,
        {"cc1plus": 0.17, "as": 0.01},
        options=("--pattern", r"^# (?P<phase>\S+) (?P<value>\S+)"),
    ),
    "go.txt": Sample(
        "go-bench",
        "ns",
        12037944,
        {
            "fe:init": 1904028,
            "fe:loadsys": 1227676,
            "fe:parse": 2634467,
            "fe:pgo-load-profile": 2697,
            "fe:devirtualize-and-inline": 404970,
            "fe:escapes": 20269,
            "be:compilefuncs": 5504399,
            "be:dumpobj": 339438,
        },
    ),
    "ldc.json": Sample(
        "chrome-trace",
        "us",
        21996,
        {
            "ExecuteCompiler": 21996 - 3683 - 983 - 2868,
            "Sema1: Module twice": 3683 - 3675,
            "Sema1: Import object": 3675 - 3673,
            "Sema1: Module object": 3673,
            "Sema2: Module twice": 983 - 975,
            "Sema2: Import object": 975 - 974,
            "Sema2: Module object": 974,
            "Codegen all modules": 2868 - 2856,
            "Codegen module twice": 2856 - 2096,
            "Write file(s)": 2096,
        },
    ),
    "lld.json": Sample(
        "chrome-trace",
        "us",
        4009,
        {
            "ExecuteLinker": 4009 - 524 - 2154,
            "Load input files": 524,
            "Link": 2154 - 178 - 111 - 295 - 523 - 442,
            "Create output files": 178,
            "Split sections": 111,
            "Merge/finalize input sections": 295,
            "Scan relocations": 523,
            "Write output file": 442 - 270,
            "Write sections": 270,
        },
    ),
    "mlir-tree.txt": Sample(
        "mlir-timing",
        "s",
        0.0027,
        {
            "Parser": 0.0016,
            "'func.func' Pipeline": 0.0004 - 0.0001 - 0.0003,
            "CSE": 0.0001,
            "(A) DominanceInfo": 0,
            "Canonicalizer": 0.0003,
            "Output": 0.0005,
            "Rest": 0.0002,
        },
        style="tree",
    ),
    "mlir-list.txt": Sample(
        "mlir-timing",
        "s",
        0.0009,
        {
            "Parser": 0.0005,
            "Pipeline Collection : ['func.func']": 0,
            "'func.func' Pipeline": 0,
            "Output": 0.0001,
            "Canonicalizer": 0.0001,
            "CSE": 0.0001,
            "(A) DominanceInfo": 0,
            "Rest": 0.0002,
        },
        style="list",
        warning="The list display gives no nesting",
    ),
    "mlir.json": Sample(
        "mlir-timing",
        "s",
        0.0009,
        {
            "Parser": 0.0005,
            "'func.func' Pipeline": 0.0001 - 0.0001,
            "CSE": 0,
            "(A) DominanceInfo": 0,
            "Canonicalizer": 0.0001,
            "Output": 0.0001,
            "Rest": 0.0002,
        },
        style="json",
    ),
    "opt.txt": Sample(
        "llvm-timers",
        "s",
        0.0098 + 0.0034 + 0.0034 + 0.0013 + 0.0010,
        {
            "Parse IR": 0.0098,
            "InstCombinePass": 0.0034,
            "SROAPass": 0.0034,
            "VerifierPass": 0.0013,
            "GVNPass": 0.0010,
        },
    ),
    "rustc.txt": Sample(
        "rustc-time-passes",
        "s",
        0.423,
        {
            "parse_crate": 0.012,
            "expand_crate": 0.085,
            "macro_expand_crate": 0.085 - 0.085,
            "resolve_crate": 0.009 - 0.003 - 0.004,
            "type_check_crate": 0.048 - 0.006,
            "generate_crate_metadata": 0.018 - 0.009,
            "codegen_crate": 0.018 - 0.017,
            "finish_ongoing_codegen": 0.071,
            "link_binary": 0.002 - 0.001,
            "link": 0.002 - 0.002,
        },
        unlisted=32,
        style="text",
    ),
    "rustc-json.txt": Sample(
        "rustc-time-passes",
        "s",
        0.018655314,
        {
            "parse_crate": 0.000282242,
            "macro_expand_crate": 0.002440113 - 0.00236826 - 0.000011676,
            "type_check_crate": 0.002034162 - 0.00056716 - 0.000021293,
            "misc_checking_3": 0.000463614 - 0.000103776 - 0.000024463 - 0.000016113,
            "link": 0.00014238 - 0.000009957 - 0.000084873,
        },
        unlisted=43,
        style="json",
    ),
    "tsc.txt": Sample(
        "tsc-diagnostics", "s", 0.47, {"Program": 0.16, "Bind": 0.06, "Check": 0.22, "Emit": 0.03}
    ),
    "wasm-opt.txt": Sample(
        "binaryen-pass-debug",
        "s",
        0.000685013,
        {"vacuum": 2.2682e-05 + 3.998e-06, "inlining-optimizing": 0.000658333},
    ),
}


def exactly(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_command_prints_the_times_that_the_tool_reported(name):
    sample = SAMPLES[name]
    printed = json.loads(run_phases(FOLDER / name, "--format", "json", *sample.options).stdout)
    assert printed["format"] == sample.format + (f"-{sample.style}" if sample.style else "")
    assert (printed["unit"], printed["total"]) == (sample.unit, exactly(sample.total))
    phases = printed["phases"]
    assert {phase: phases[phase]["self"] for phase in sample.phases} == exactly(sample.phases)
    assert len(phases) == len(sample.phases) + sample.unlisted
    causes = [warning.partition(",")[0] for warning in printed["warnings"]]
    assert causes == ([sample.warning] if sample.warning else [])


def test_every_format_on_offer_has_a_sample():
    with pytest.raises(InputError, match="Choose from") as refusal:
        read("", format="?")
    offered = str(refusal.value).partition("Choose from ")[2].rstrip(".").split(", ")
    assert set(offered) == {sample.format for sample in SAMPLES.values()}


def test_every_sample_is_tested_and_says_where_it_came_from():
    assert {path.name for path in FOLDER.iterdir()} == {*SAMPLES, "README.md"}
    readme = (FOLDER / "README.md").read_text()
    assert [name for name in SAMPLES if f"\n| `{name}` |" not in readme] == []


def test_gccs_passes_and_what_it_left_out_add_up_to_its_total():
    times = self_times(read((FOLDER / "gcc.txt").read_bytes(), by_pass=True))
    assert (times["parser (global)"], times["other"]) == (0.14, 0.01)
    assert sum(times.values()) == exactly(0.41)
    assert not times.keys() & {"phase parsing", "|name lookup", "callgraph ipa passes"}


def test_the_passes_of_clangs_back_end_can_go_by_their_own_names():
    times = self_times(read((FOLDER / "clang.json").read_bytes(), by_pass=True))
    assert times["Expand Atomic instructions"] == 693
    assert times["X86 DAG->DAG Instruction Selection"] == 154
    assert "RunPass" not in times


def test_what_rustc_does_on_other_threads_is_listed_apart():
    printed = json.loads(run_phases(FOLDER / "rustc.txt", "--format", "json").stdout)
    assert printed["other_thread"] == {"LLVM_passes": {"inclusive": 0.068, "runs": 1}}
    assert printed["phases"]["link_rlib"]["parent"] == "link_binary"
