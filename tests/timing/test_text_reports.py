"""Small reports in each compiler's layout, many with the huge times that a counted clock gives."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.errors import InputError
from phasewatch_workers.measure.phases import lines
from phasewatch_workers.measure.phases.readers import user_pattern
from tests.timing.reading import read, self_times, span

RULE = f"==={'-' * 73}==="


def llvm_table(title, *rows):
    heading = (
        "   ---User Time---   --System Time--   --User+System--   ---Wall Time---  --- Name ---"
    )
    body = "".join(
        "{0}        -----     {0}{0}  {1}\n".format(f"  {time:7.4f} ( 50.0%)", name)
        for name, time in [*rows, ("Total", sum(time for _, time in rows))]
    )
    return f"{RULE}\n{title:^79}\n{RULE}\n\n{heading}\n{body}\n"


PASSES = llvm_table(
    "... Pass execution timing report ...",
    ("ModuleInlinerWrapperPass", 12000.5),
    ("GVNPass #2", 12000.0001),
    ("GVNPass", 3),
    ("LoopAnalysis", 1),
)
LLVM = PASSES + llvm_table("Register Allocation", ("Spiller", 2))
GCC = """\
Time variable                                   usr           sys          wall           GGC
 phase parsing                      :12000.25 ( 40%)   0.00 (  0%)12000.25 ( 40%)  1326k ( 86%)
 phase opt and generate             :18000.00 ( 60%)   0.00 (  0%)18000.00 ( 60%)    69M (  5%)
 |name lookup                       : 100.00 (  0%)   0.00 (  0%) 100.00 (  0%)     0  (  0%)
 tree PRE                           :9000.00 ( 30%)   0.00 (  0%)9000.00 ( 30%)  1280  (  0%)
 `- tree PTA                        :   1.00 (  0%)   0.00 (  0%)   1.00 (  0%)    16k (  0%)
 TOTAL                              :30000.25   0.0030000.25         1543k
"""
RUSTC = """\
time: 1000.001; rss:   33MB ->   35MB (   +2MB)\texpand_crate
time:   2.000; rss:   35MB ->   35MB (   +0MB)\ta_pass_of_a_later_version
time: 1500.001; rss:   33MB ->   35MB (   +2MB)\tmacro_expand_crate
time: 900.000; rss:  121MB ->   94MB (  -27MB)\tLLVM_passes
time: 2000.000; rss:   27MB ->   86MB (  +58MB)\ttotal
"""
RUSTC_JSON = """\
time: {"pass":"run_linker","time":1.5e-5,"rss_start":1,"rss_end":null}
time: {"pass":"link","time":0.25,"rss_start":1,"rss_end":2}
time: {"pass":"total","time":1,"rss_start":1,"rss_end":2}
"""
BINARYEN = """\
[PassRunner] running passes
[PassRunner]   running pass: vacuum...   1.5e-05 seconds.
[PassRunner]   (validating)
[PassRunner]   running pass: inlining... [PassRunner] running nested passes
[PassRunner]   running pass: vacuum... 7 seconds.
[PassRunner] nested passes took 7 seconds.
1.23457e+06 seconds.
[PassRunner]   running pass: vacuum...   30 seconds.
[PassRunner] passes took 1.2346e+06 seconds.
"""
GO = """\
goos: linux
BenchmarkCompile:a.org/b:fe:parse       1 9007199254740993 ns/op   99.99 %  15 lines  1 lines/s
BenchmarkCompile:a.org/b:fe:subtotal    1 9007199254740993 ns/op   99.99 %
BenchmarkCompile:a.org/b:be:dumpobj     1                2 ns/op    0.01 %
BenchmarkCompile:a.org/b:total          1 9007199254740995 ns/op  100.00 %
"""
MLIR = f"""\
{RULE}
                         ... Execution time report ...
{RULE}
  Total Execution Time: 20003.0000 seconds

  ----Wall Time----  ----Name----
  20000.0000 ( 99.9%)  'func.func' Pipeline
  10005.0000 ( 50.0%)    CSE
  10000.0000 ( 50.0%)      (A) DominanceInfo
    3.0000 (  0.0%)  CSE
  20003.0000 (100.0%)  Total
"""
MLIR_JSON = """\
[
{"wall": {"duration":   3.0000, "percentage":  75.0}, "name": "CSE", "passes": [
  {"wall": {"duration":   1.0000, "percentage":  25.0}, "name": "(A) DominanceInfo", "passes": [
  {}]},
{}]},
{"wall": {"duration":   4.0000, "percentage": 100.0}, "name": "Total"}
]
"""
TSC = """\
Instantiations:     839
Memory used:     30416K
Parse time:       0.32s
Program time:     0.40s
Check time:   12345.64s
Total time:   12346.04s
"""
REPORTS = {
    LLVM: ("llvm-timers", 12003.0001, {"GVNPass": 12003.0001}),
    GCC: (
        "gcc-time-report",
        30000.25,
        {"phase parsing": 12000.25, "phase opt and generate": 18000},
    ),
    RUSTC: (
        "rustc-time-passes",
        2000,
        {"expand_crate": 1000.001, "macro_expand_crate": 498, "a_pass_of_a_later_version": 2},
    ),
    RUSTC_JSON: ("rustc-time-passes", 1, {"link": 0.249985, "run_linker": 0.000015}),
    BINARYEN: ("binaryen-pass-debug", 1234600, {"inlining": 1234570, "vacuum": 30.000015}),
    GO: ("go-bench", 9007199254740995, {"fe:parse": 9007199254740993, "be:dumpobj": 2}),
    MLIR: (
        "mlir-timing",
        20003,
        {"'func.func' Pipeline": 9995, "CSE": 8, "(A) DominanceInfo": 10000},
    ),
    MLIR_JSON: ("mlir-timing", 4, {"CSE": 2, "(A) DominanceInfo": 1}),
    TSC: ("tsc-diagnostics", 12346.04, {"Program": 0.4, "Check": 12345.64}),
}
TRACE = json.dumps([span("a", 1, 2), span("b", 0, 5)], indent=1)
each_report = pytest.mark.parametrize("report", REPORTS, ids=lambda report: REPORTS[report][0])

SAVED_AS = {
    "UTF-8 with a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "stray spaces": lambda text: text.replace(" ", "  ").replace("\n", " \t\n "),
    "no last newline": str.rstrip,
    "amid other output": lambda text: b"[1/2] caf\xe9.c: warning\n" + text.encode() + b"done\n",
}


@each_report
def test_a_report_is_recognised_and_read(report):
    timing = read(report)
    assert (timing.format, timing.total, self_times(timing)) == REPORTS[report]
    assert (timing.warnings, timing.mixed_clocks) == ((), False)
    assert read(report, format=timing.format) == timing


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_every_format_reads_the_same_however_it_was_saved(saved_as):
    for report in [*REPORTS, TRACE]:
        assert read(SAVED_AS[saved_as](report)) == read(report)


@each_report
def test_colour_codes_are_ignored(report):
    assert read(re.sub(r"[\d.]+", "\x1b[1;32m\\g<0>\x1b[0m", report)) == read(report)


@each_report
def test_several_reports_in_one_stream_add_up(report):
    once, twice = read(report), read(report + "1 warning generated.\n" + report)
    assert twice.total == 2 * once.total
    assert {name: phase.each for name, phase in twice.phases.items()} == {
        name: 2 * phase.each for name, phase in once.phases.items()
    }


@each_report
def test_a_report_cut_anywhere_is_refused_or_gives_the_same_numbers(report):
    whole = read(report)
    for length in range(len(report)):
        try:
            cut = read(report[:length])
        except InputError as error:
            assert re.search("is truncated|unknown format|is empty", str(error))
        else:
            assert (cut.total, cut.phases) == (whole.total, whole.phases), report[:length]


@each_report
def test_a_second_report_that_lost_its_end_is_truncated(report):
    with pytest.raises(InputError, match="report is truncated"):
        read(report + "\n".join(report.rstrip().splitlines()[:-1]))


@each_report
def test_names_are_folded(report):
    assert self_times(read(report, fold=lambda name: "all")) == {
        "all": pytest.approx(sum(REPORTS[report][2].values()))
    }


def test_a_repeated_pass_lists_each_run():
    assert read(BINARYEN).phases["vacuum"].each == (0.000015, 30)


def test_a_table_printed_twice_counts_once():
    assert self_times(read(LLVM + PASSES)) == self_times(read(LLVM))


def test_an_unknown_table_is_never_left_out_in_silence():
    own = llvm_table("Some compiler's own timers", ("Lowering", 5))
    assert read(own + LLVM).phases == read(LLVM).phases
    assert "Tables left out" in read(own + LLVM).warnings[0]
    assert self_times(read(own)) == {"Lowering": 5}
    assert "may overlap" in read(own).warnings[0]


def test_llvms_statistics_may_follow_its_timers():
    statistics = f"{RULE}\n    ... Statistics Collected ...\n{RULE}\n\n3 gvn - Number of loads\n"
    assert read(LLVM + statistics) == read(LLVM)


def test_printed_ir_may_follow_mlirs_json():
    assert read(MLIR_JSON + '"a.op"() {sizes = [1, ?]}\n}\n') == read(MLIR_JSON)


def test_timers_around_the_passes_keep_only_what_is_left_of_them():
    timing = read(
        llvm_table("Pass execution timing report", ("GVNPass", 5))
        + llvm_table("Misc", ("Code Generation Time", 7), ("LLVM IR Generation Time", 1))
        + llvm_table("Clang front-end time report", ("Clang front-end timer", 12))
    )
    assert timing.total == 12
    assert self_times(timing) == {
        "GVNPass": 5,
        "Clang front-end timer": 4,
        "Code Generation Time": 2,
        "LLVM IR Generation Time": 1,
    }


def test_llvm_columns_of_memory_and_instructions_are_not_part_of_a_name():
    report = PASSES.replace("--- Name", "---Mem---  ---Instr---  --- Name")
    assert read(re.sub(r"\)  (?=[A-Z])", ")  -4096  12345678901  ", report)) == read(PASSES)


def rustc_report(**times):
    return "".join(f"time: {t:.3f}; rss: 1MB -> 1MB (+0MB)\t{name}\n" for name, t in times.items())


def test_a_rustc_pass_is_not_put_inside_one_too_short_to_hold_it():
    timing = read(rustc_report(monomorphization_collector=5, codegen_crate=2, total=8))
    assert self_times(timing) == {"monomorphization_collector": 5, "codegen_crate": 2}


def test_rustc_passes_that_exceed_the_total_come_with_a_warning():
    [warning] = read(rustc_report(new_child=5, new_parent=6, total=7)).warnings
    assert "add up to more than the total" in warning


def test_rounding_never_makes_a_time_negative():
    timing = read(rustc_report(run_linker=0.003, link_binary=0.002, total=0.004))
    assert self_times(timing) == {"run_linker": 0.003, "link_binary": 0}


def test_a_run_too_short_for_the_clock_comes_with_a_warning():
    [warning] = read(rustc_report(parse_crate=0, total=0)).warnings
    assert "too short for the compiler's clock" in warning


def test_the_sums_that_end_a_tsc_build_are_not_counted_again():
    sums = "".join(f"Aggregate {line}\n" for line in TSC.splitlines()[:-1])
    assert read(TSC + sums + TSC) == read(TSC + TSC)


def test_parsing_is_a_phase_where_tsc_prints_no_program_time():
    timing = read("I/O read: 0.01s\nParse time: 0.30s\nCheck time: 0.50s\nTotal time: 0.80s\n")
    assert self_times(timing) == {"Parse": 0.3, "Check": 0.5}


def test_an_old_gcc_names_its_columns_in_each_row():
    timing = read(
        "Execution times (seconds)\n"
        " phase parsing :   0.10 (50%) usr   0.02 ( 9%) sys   0.13 (50%) wall   1094 kB (8%) ggc\n"
        " TOTAL         :   0.20             0.03             0.25               1400 kB\n"
    )
    assert (timing.total, self_times(timing)) == (0.25, {"phase parsing": 0.13})


@pytest.mark.parametrize(
    "report",
    [
        GCC.replace(":30000.25", ":    3.25"),
        re.sub(r"(-----\s+)[\d.]+", r"\g<1>0.0100", LLVM),
    ],
    ids=["gcc", "llvm"],
)
def test_wall_time_far_from_cpu_time_means_mixed_clocks(report):
    assert read(report).mixed_clocks


def test_a_second_format_in_the_stream_is_named_and_can_be_chosen():
    assert read(RUSTC + LLVM).warnings == ("The file also holds llvm-timers, which was not read.",)
    assert read(RUSTC + LLVM, format="llvm-timers") == read(LLVM)


def test_an_overlong_line_is_skipped_whole_with_a_warning():
    timing = read("x" * lines.MAX_LINE_CHARACTERS + "Bind time: 9s\n" + TSC)
    assert timing.phases == read(TSC).phases
    assert "Lines skipped" in timing.warnings[0]


def test_too_many_lines_are_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINES", 100)
    with pytest.raises(InputError, match="limit of 100 lines"):
        read(TSC + "\n" * 100)


def test_a_pattern_reads_any_other_report():
    timing = read(
        "note: x\n  lex: 12 \nemit: 5; lex: 3\n",
        pattern=r"(?P<phase>\w+): (?P<value>\d+)",
        unit="ms",
    )
    assert (timing.format, timing.unit, timing.total) == ("regex", "ms", 20)
    assert json.dumps([(name, phase.each) for name, phase in timing.phases.items()]) == (
        '[["lex", [12, 3]], ["emit", [5]]]'
    )


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(user_pattern, "LINE_TIMEOUT_S", 0.05)
    with pytest.raises(InputError, match="too long to search, at line 2"):
        read("ok\n" + "a" * 200 + "!", pattern=r"^(?P<phase>(a|aa)+)(?P<value>\d*)$")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (" \n", {}, "report is empty"),
        ("hello", {}, "report is in an unknown format"),
        (TSC, {"format": "go-bench"}, "report has no phases"),
        (TSC, {"format": "csv"}, "Unknown timing format"),
        (TSC, {"format": "regex"}, "A pattern goes with"),
        (TSC, {"pattern": "("}, "not a regular expression"),
        (TSC, {"pattern": "(?P<phase>.)"}, "needs the named groups"),
        (TSC, {"pattern": "(?P<phase>@)(?P<value>1)"}, "no line matches"),
        (TSC, {"pattern": "(?P<phase>.)(?P<value>1)", "unit": "h"}, "Unknown unit"),
        ("\na 1,234", {"pattern": r"(?P<phase>a) (?P<value>\S+)"}, "line 2 .* '1,234'"),
        ("[PassRunner] running nested passes\n" * 101, {}, "nests deeper"),
        (MLIR_JSON.replace("4.0000", "1e999"), {}, "not a plausible number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(content, options, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **options)


EDIT = st.tuples(
    st.floats(0, 1),
    st.integers(0, 40),
    st.binary(max_size=4)
    | st.sampled_from([b"-", b"e99", b"9" * 5000, b"NaN", b"null", b'"', b"[", b"}", b"\n", b"("]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.sampled_from([*REPORTS, TRACE, ""]), st.lists(EDIT, min_size=1, max_size=4))
def test_a_damaged_file_gives_finite_times_or_a_message(report, edits):
    content = bytearray(report.encode())
    for where, removed, inserted in edits:
        start = int(where * len(content))
        content[start : start + removed] = inserted
    try:
        timing = read(bytes(content))
    except InputError as error:
        assert str(error).startswith("report ")
    else:
        times = [timing.total, *self_times(timing).values()]
        assert all(0 <= time < float("inf") for time in times)


def test_only_the_pass_runners_own_lines_start_and_end_binaryens_passes():
    timing = read(
        "running passes...\n[PassRunner] running passes\n"
        "[PassRunner]   running pass: vacuum... passes took 9 seconds, it says\n"
        "running pass: of its own...\n2 seconds.\n[PassRunner] passes took 2 seconds.\n",
    )
    assert self_times(timing) == {"vacuum": 2}


def test_any_number_of_rustcs_passes_with_an_argument_nest_in_their_parent():
    passes = [(0.01, f"encode_query_results_for(query_{n})") for n in range(150)]
    passes += [(1.75, "encode_query_results"), (2, "total")]
    text = "".join(f"time: {time:.3f}; rss: 1MB -> 1MB ( +0MB)\t{name}\n" for time, name in passes)
    assert self_times(read(text))["encode_query_results"] == 0.25


def tsc_report(check, total):
    return f"Instantiations: 9\nCheck time: {check}s\nTotal time: {total}s\n"


def test_the_total_of_projects_that_were_built_at_once_is_their_builds():
    sums = "Projects built: 2\nAggregate Check time: 0.900s\nAggregate Total time: 0.600s\n"
    build = tsc_report("0.400", "0.450") + tsc_report("0.500", "0.580") + sums
    timing = read(tsc_report("0.100", "0.200") + build + build)
    assert (timing.total, self_times(timing)) == (1.4, {"Check": 1.9})
    assert "built at once" in timing.warnings[0]


def test_clangs_json_names_a_pass_again_for_each_run():
    cells = {"pass.cse": 0.25, "pass.isel": 0.125, "sdag.isel": 0.1, "clang.codegen": 1}
    rows = [f'\t"time.{name}.wall": {time:e}' for name, time in [*cells.items(), ("pass.cse", 0.5)]]
    report = "a.c:1:1: warning: odd\n{\n" + ",\n".join(rows) + "\n}\n"
    for text in (report, report.replace(",\n", ",")):
        assert self_times(read(text)) == {
            "cse": 0.75,
            "isel": 0.125,
            "Machine code generation": 0.125,
        }
    assert read(report + report).total == 2
    with pytest.raises(InputError, match="truncated"):
        read(report[:-3])


def sarif(timers, indent=None, diagnostics=0):
    run = {
        "tool": {"driver": {"rules": ['say "gcc/timeReport": x'] * diagnostics}},
        "invocations": [{"properties": {"gcc/timeReport": {"timevars": timers}} if timers else {}}],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=indent)


@pytest.mark.parametrize(("indent", "diagnostics"), [(None, 0), (1, 0), (None, 40_000)])
def test_gccs_timers_in_sarif_are_read_like_its_table(indent, diagnostics):
    times = {"phase parsing": 0.25, "|name lookup": 0.1, "parser (global)": 0.2, "TOTAL": 0.5}
    timers = [{"name": name, "elapsed": {"wall": e, "ggc_mem": 9}} for name, e in times.items()]
    report = sarif(timers, indent, diagnostics)
    timing = read(f"{report}\n{report}")
    assert (timing.total, self_times(timing), timing.warnings) == (1, {"phase parsing": 0.5}, ())
    assert self_times(read(report, by_pass=True)) == {"other": 0.3, "parser (global)": 0.2}
    with pytest.raises(InputError, match="truncated"):
        read(report[: report.index("TOTAL")])


@pytest.mark.parametrize(
    ("timers", "message"),
    [
        ([], "Give GCC -ftime-report"),
        ([{"name": "TOTAL", "elapsed": {"wall": float("nan")}}], "`wall` time"),
        ([{"name": 7, "elapsed": {"wall": 1}}], "each with a name"),
    ],
)
def test_sarif_without_usable_timers_says_so(timers, message):
    with pytest.raises(InputError, match=message):
        read(sarif(timers))
