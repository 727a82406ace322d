"""Which call is blamed, for each kind of edit to a real program."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.call_analysis.blame import blame
from phasewatch.core.call_analysis.guilty import guilty_paths
from phasewatch.core.call_analysis.pairing import paired
from phasewatch.core.calls.graph import OUTSIDE, CallGraph
from phasewatch.core.profiles import Profile
from phasewatch.report.layout.guilty_calls import culprits, sentence
from phasewatch.report.terminal import plain_line
from tests.calls.compiler import SOURCE, edited
from tests.support.results import comparison_with, explained, moved

SLOWER_EMIT = "i < 300; i++) lookup(100)", "i < 320; i++) lookup(100)"
MEMO = edited(
    "void expression(int depth) {\n",
    "char seen[20];\nvoid expression(int depth) {\n    if (seen[depth]++) return;\n",
)
LAMBDAS = """
volatile long sink;
void spin(long n) { for (long i = 0; i < n; i++) sink = i; }
void check() {
    FIRST
    [] { for (long i = 0; i < 900000; i++) sink = i; }();
    [] { for (long i = 0; i < 500000; i++) sink = i; }();
}
void emit() { for (int i = 0; i < 10; i++) spin(10000); }
int main() { check(); emit(); }
"""


@pytest.fixture
def paths(bench, tmp_path):
    def profile(source, language):
        argv = ["g++" if language == "c++" else "gcc", "-x", language, "-", "-o", tmp_path / "toy"]
        subprocess.run(argv, input=source, text=True, check=True)
        return bench.count(tmp_path / "toy", "out", calls=True, seed=1).calls.profile

    def between(head, base=SOURCE, language="c"):
        return guilty_paths(profile(base, language), profile(head, language), ["instructions"])

    return between


def told(path):
    return " ".join(path.path), path.changed, path.cause, path.head_calls - path.base_calls


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (SLOWER_EMIT, ("main emit lookup", "emit", "calls", 20)),
        (("i < 100; i++", "i < 120; i++"), ("main check check_name", "check", "calls", 20)),
        (("lookup(200)", "lookup(250)"), ("main check check_name lookup", "check_name", "cost", 0)),
        (("sum += i;", "sum += i * i / 3;"), ("main parse lookup", "lookup", "cost", 0)),
        (("    parse();\n", ""), ("main parse lookup", "main", "gone", -500)),
        (
            ("    lookup(200);\n", "    lookup(200);\n    expression(2);\n"),
            ("main check check_name expression", "check_name", "new", 100),
        ),
    ],
)
def test_one_edit_is_one_finding(paths, edit, expected):
    [path] = paths(edited(*edit))
    assert told(path) == expected
    assert path.share == pytest.approx(1, abs=0.02)


def test_two_edits_are_two_findings_and_the_larger_is_first(paths):
    found = paths(edited(*SLOWER_EMIT, "i < 500", "i < 560"))
    assert [(each.changed, round(each.share, 2)) for each in found] == [
        ("parse", 0.75),
        ("emit", 0.25),
    ]


@pytest.mark.parametrize(
    "moves",
    [
        ("lookup", "find"),
        ("check_name", "resolve", "expression", "term"),
        ("void check_name", "static inline __attribute__((always_inline)) void check_name"),
        ("    parse();\n", "", "void check(void) {\n", "void check(void) {\n    parse();\n"),
        ("    check();\n", "    all();\n", "int main", "void all(void) { check(); }\nint main"),
    ],
    ids=["renamed helper", "renamed callers", "inlined", "moved call", "new wrapper"],
)
def test_work_that_only_moved_is_no_finding(paths, moves):
    [path] = paths(edited(*SLOWER_EMIT, *moves))
    assert (path.changed, path.cause, path.head_calls - path.base_calls) == ("emit", "calls", 20)


def test_a_new_function_that_only_the_system_calls_is_blamed_itself(paths):
    start = "__attribute__((constructor)) void prepare(void) { lookup(90000); }\nint main"
    [path] = paths(edited("int main", start))
    assert told(path) == ("prepare", "prepare", "new", 1)
    assert path.share == pytest.approx(1, abs=0.02)


def test_a_collection_that_lands_in_another_function_is_no_finding(paths):
    base = """
    volatile long sink, used;
    #define ALLOCATE if (++used == 10) for (long i = 0; i < 500000; i++) sink = i
    void parse(void) { ALLOCATE; }
    void check(void) { ALLOCATE; }
    void start(void) { for (long i = 0; i < 1000; i++) sink = i; used = 9; }
    int main(void) { start(); parse(); check(); }
    """
    [path] = paths(edited("i < 1000;", "i < 90000;", "used = 9", "used = 8", source=base), base)
    assert (path.changed, round(path.share, 2)) == ("start", 1)


def test_a_renumbered_lambda_is_no_finding(paths):
    head = LAMBDAS.replace("FIRST", "[] { sink = 1; }();").replace("i < 10;", "i < 11;")
    [path] = paths(head, LAMBDAS.replace("FIRST", ""), "c++")
    assert told(path) == ("main emit() spin(long)", "emit()", "calls", 1)


def test_a_recursive_function_that_lost_its_cache_is_blamed_itself(paths):
    assert paths(SOURCE, base=MEMO)[0].changed == "expression"


def test_a_new_call_from_within_a_recursion_is_not_blamed_on_its_hub(paths):
    base = edited(
        "void expression(int depth) {\n",
        "void expression(int depth);\nvoid cast(int depth) { lookup(1); }\n"
        "void expression(int depth) {\n    if (depth == 6) cast(depth);\n",
    )
    first = paths(edited("{ lookup(1); }", "{ lookup(1); expression(5); }", source=base), base)[0]
    assert told(first) == ("main check expression cast expression", "cast", "new", 4)
    assert first.share > 0.9


@pytest.mark.parametrize(
    ("before", "after"), [('atoi("1")', 'strtod("1.25e-7", 0)'), ("read_u16()", "read_u32()")]
)
def test_a_call_that_replaces_another_is_no_rename(paths, before, after):
    source = """#include <stdlib.h>
    volatile long sink;
    int read_u16(void) { return sink; }
    int read_u32(void) { for (int i = 0; i < 9; i++) sink++; return sink; }
    int main(void) { for (int i = 0; i < 9000; i++) sink = CALL; }
    """
    [path] = paths(source.replace("CALL", after), source.replace("CALL", before))
    assert (path.changed, path.cause, path.base_calls) == ("main", "new", 0)


def test_a_function_whose_callee_saved_more_is_told_by_its_own_cost(paths):
    source = """volatile long sink;
    void scan(void) { for (int i = 0; i < %d; i++) sink++; }
    void token(void) { scan(); for (int i = 0; i < %d; i++) sink++; }
    void emit(void) { for (int i = 0; i < %d; i++) sink++; }
    int main(void) { for (int i = 0; i < 900; i++) token(), emit(); }
    """
    first = paths(source % (100, 90, 70), source % (200, 10, 10))[0]
    assert (first.changed, first.cause) == ("token", "own")
    assert first.head - first.base == first.explains


@st.composite
def graphs(draw):
    names = [OUTSIDE, *draw(st.lists(st.sampled_from(["a", "b", "c", "d", "free"]), unique=True))]
    function, count = st.integers(0, len(names) - 1), st.integers(0, 10**6)
    edges = draw(st.lists(st.tuples(function, function, count, count, count), max_size=12))
    callers, callees, outer, inner, costs = (
        map(list, zip(*edges, strict=True)) if edges else [[]] * 5
    )
    return CallGraph(
        names=names,
        bare=names,
        files=[""] * len(names),
        sizes=[draw(st.integers(1, 2)) for _ in names],
        own={"instructions": [draw(count) for _ in names]},
        callers=callers,
        callees=callees,
        calls=[sum(each) for each in zip(outer, inner, strict=True)],
        outer_calls=outer,
        costs={"instructions": costs},
    )


@settings(derandomize=True, max_examples=300, deadline=None)
@given(graphs(), graphs())
def test_the_blame_adds_up_to_the_change_whatever_a_report_claims(base, head):
    kept = blame(paired(base, head, {}, "instructions", ()))
    change = sum(head.own["instructions"]) - sum(base.own["instructions"])
    assert sum(sum(parts.values()) for parts in kept.values()) == pytest.approx(change, abs=1)


def numbers_in(text):
    found = re.findall(r"([\d,.]*\d)( M)?", text)
    return [float(number.replace(",", "")) * (10**6 if mega else 1) for number, mega in found]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(graphs(), graphs())
def test_each_sentence_agrees_with_its_own_numbers(base, head):
    sides = [Profile.flat({}).model_copy(update={"graph": each}) for each in (base, head)]
    found = guilty_paths(*sides, ["instructions"])
    totals = [sum(each.own["instructions"]) for each in (base, head)]
    shown = culprits(comparison_with([explained(*found)], moved(*totals)))
    assert sum(each.effects[0].share or 0 for each in shown) <= 100
    for culprit in shown:
        path, text = culprit.path, plain_line(sentence(culprit))
        words, _, amount = text.partition(": ")
        rises = bool(re.search("more|is now called", words))
        assert rises == amount.startswith("+"), text
        assert ("against" in amount) == (rises != (totals[1] > totals[0])), text
        if pair := re.search(r"\((.* → [^ ]*( M)?)", words):
            before, after = numbers_in(pair[1])
            assert after > before if rises else after < before, text
        if "per call" in words:
            assert min(path.base_calls, path.head_calls) > 0, text


def calls_of_helper(calls, cost, size):
    return CallGraph(
        names=(names := [OUTSIDE, "check", "helper"]),
        bare=names,
        files=[""] * 3,
        sizes=[0, 1, size],
        own={"instructions": [0, 0, cost]},
        callers=[0, 1],
        callees=[1, 2],
        calls=[1, calls],
        outer_calls=[1, calls],
        costs={"instructions": [cost, cost]},
    )


@pytest.mark.parametrize(
    ("is_edited", "times_dearer", "callers_share"),
    [(False, 30, 1), (False, 60, 0.5), (True, 2, 1), (True, 4, 0.5)],
)
def test_a_caller_answers_for_an_added_call_up_to_a_cost_that_is_lower_after_an_edit(
    is_edited, times_dearer, callers_share
):
    added = 100 * times_dearer
    base, head = calls_of_helper(10, 1000, 1), calls_of_helper(11, 1000 + added, 1 + is_edited)
    kept = blame(paired(base, head, {}, "instructions", ()))
    blamed = {function.name: sum(parts.values()) for function, parts in kept.items()}
    assert blamed["check"] == pytest.approx(added * callers_share, rel=0.001)
