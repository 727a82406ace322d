"""History as other tools really write it."""

import json
from collections import Counter
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from phasewatch.core.errors import InputError
from phasewatch.imports.files import read_history
from phasewatch.imports.units import conversion, quantities
from phasewatch.jobs.history.imported import store_imported
from phasewatch.report.labels import amount
from phasewatch_cli.service.import_export import import_files
from tests.service.history_tools import run
from tests.service.test_moving import LNT_1, LNT_2, dmd

GO = "ns/op\t     {} B/op\t       {} allocs/op"


@pytest.fixture
def name():
    return f"imports/{uuid4().hex}"


def data_js(*runs, tool="go"):
    """Each run is a list of names, values and units."""
    entries = [
        {
            "commit": {"id": f"{n:040x}"},
            "date": 1_700_000_000 + n,
            "tool": tool,
            "benches": [dict(zip(("name", "value", "unit"), e, strict=True)) for e in benches],
        }
        for n, benches in enumerate(runs, 1)
    ]
    return json.dumps({"entries": {"All": entries}})


def read(document):
    text = document if isinstance(document, str) else json.dumps(document)
    return [
        each for commit in read_history(text.encode(), "f").commits for each in commit.measurements
    ]


def test_repeated_results_are_samples():
    [lexer] = read(data_js([("lex", value, "ms") for value in (7, 90, 8)]))
    assert (len(lexer.samples), lexer.value) == (3, 0.008)
    twice = json.loads(data_js([("lex", 1, "score")], [("lex", 2, "score")]))
    twice["entries"]["All"][1]["commit"] = twice["entries"]["All"][0]["commit"]
    assert [each.value for each in read(twice)] == [1.5]
    assert read(LNT_1 | {"Tests": LNT_1["Tests"][:1] * 2})[0].samples == (4, 4, 5, 5, 9, 9)


@pytest.mark.parametrize(
    ("value", "unit", "expected"),
    [
        (2, GO.format(64, 3), {"wall": 2e-9, "allocated-bytes": 64, "allocations": 3}),
        (2, "ns/op  1.5 MB/s", {"wall": 2e-9, "bytes/s": 1_500_000}),
        (1.07, "MB", {"size": 1_070_000}),
        (3, "kB", {"size": 3000}),
        (3, "KiB", {"size": 3072}),
        (2, "Mebibytes", {"size": 2 << 20}),
        (2, "min", {"wall": 120}),
        (2, "ops/ms", {"ops/s": 2000}),
        (2, "Lines per second", {"lines/s": 2}),
        (2, "Stars", {"Stars": 2}),
    ],
)
def test_a_unit_becomes_one_of_ours(value, unit, expected):
    assert {each.metric: each.value for each in read(data_js([("a", value, unit)]))} == expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"/ \t1.sx", "ms", "KB", "op", "per", "allocs"])).map("".join))
def test_any_unit_gives_metrics_whose_names_are_units_of_themselves(unit):
    for how, _ in quantities(1, unit.strip()):
        assert conversion(how.metric).metric == how.metric


@pytest.mark.parametrize(
    ("tool", "unit", "verdict"),
    [
        ("customBiggerIsBetter", "points", "regressed"),
        ("pytest", "iter/sec", "regressed"),
        ("customSmallerIsBetter", "points", "improved"),
    ],
)
def test_a_drop_is_a_regression_where_more_is_better(bot, lab, name, tool, unit, verdict):
    runs = [[("a", (900 if n < 7 else 600) + n % 3, unit)] for n in range(14)]
    run(
        bot,
        "import",
        lab.write("data.js", data_js(*runs, tool=tool)),
        "--repository",
        name,
        "--public",
    )
    [shift] = bot.api(f"/repos/{name}/shifts")["items"]
    assert (shift["verdict"], shift["blamed"]) == (verdict, False)


def test_ten_times_the_commits_take_ten_times_the_databases_steps(tmp_path, monkeypatch):
    """With names that keep changing, there are ten times the series too."""
    steps = Counter()

    def count_steps(connection, _):
        connection.set_progress_handler(lambda: steps.update([size]), 100)

    event.listen(Engine, "connect", count_steps)
    try:
        for size in (40, 400):
            monkeypatch.setenv("PHASEWATCH_HOME", str(tmp_path / str(size)))
            runs = ([(f"b{2 * n + k}", 10, "ms") for k in range(4)] for n in range(size))
            (file := tmp_path / "data.js").write_text(data_js(*runs))
            import_files([file], "example/renamed", private=False)
    finally:
        event.remove(Engine, "connect", count_steps)
    assert 0 < steps[400] < 11 * steps[40]


def test_an_lnt_report_needs_no_time_and_may_have_text():
    tests = [{"name": "a", "compile_time": [3, 4], "flavour": "thin", "notes": ["a"], "x": "5"}]
    report = LNT_2 | {"run": {"llvm_project_revision": 7}, "tests": tests}
    assert [(each.metric, each.samples) for each in read(report)] == [("wall", (3, 4)), ("x", (5,))]
    tests = [*LNT_1["Tests"], {"Name": "nts.a.flavour", "Data": ["thin"]}]
    assert len(read(LNT_1 | {"Run": {"Info": LNT_1["Run"]["Info"]}, "Tests": tests})) == 1
    with pytest.raises(InputError, match="compile_time"):
        read(LNT_2 | {"tests": [{"name": "a", "compile_time": "slow"}]})


def test_dmds_shift_is_blamed_on_one_commit_only_if_its_push_had_one(bot, lab, name):
    pushes = [("a", None, 1), ("b", "a", 12), ("c", "b", 1), ("e", "d", 1)]
    for n, (sha, before, size) in enumerate(pushes, 1):
        result = json.loads(dmd(sha * 40, f"2026-08-0{n}", 1000 * n))
        result["push"] = {"before": before and before * 40, "commits": size}
        lab.write(f"dmd/{sha}.json", json.dumps(result))
    run(bot, "import", lab.folder / "dmd", "--repository", name, "--public")
    found = bot.api(f"/repos/{name}/shifts")["items"][::-1]
    assert [(e["commits_between"], e["blamed"]) for e in found] == [
        (11, False),
        (0, True),
        (0, False),
    ]
    assert "one of 12 commits" in bot.get(f"/repos/{name}").text


def test_dmds_names_for_one_run_are_one_workload():
    metrics = {"compile_phobos_instr": 1, "phobos_max_rss": 1, "vibed_max_rss": 1}
    result = json.loads(dmd("a" * 40)) | {"metrics": metrics | {"hello_binary_size": 1}}
    assert {(each.workload, each.metric) for each in read(result)} == {
        ("compile_phobos", "instructions"),
        ("compile_phobos", "peak-rss"),
        ("compile_vibed", "peak-rss"),
        ("compile_hello_debug", "wall"),
        ("hello", "size"),
    }


@pytest.mark.parametrize(
    ("seconds", "text"), [(1.5e-6, "1.50 µs"), (3.44e-7, "344.0 ns"), (0.0021, "2.1 ms")]
)
def test_a_short_time_keeps_its_digits(seconds, text):
    assert amount(seconds, "seconds") == text


def lnt_values(*tests):
    found = read_history(json.dumps(LNT_2 | {"tests": list(tests)}).encode(), "f")
    every = (each for commit in found.commits for each in commit.measurements)
    return {(e.subject.value, e.metric, e.unit): e.samples for e in every}, found.left_out


def in_format_1(test):
    short = {"execution": "exec", "code": "code_size"}
    tests = [
        {"Name": f"nts.a.{short.get(step, step)}{'.status' * (rest == 'status')}", "Data": [value]}
        for key, value in test.items()
        for step, _, rest in [key.partition("_")]
    ]
    return LNT_1 | {"Tests": tests}


@pytest.mark.parametrize(
    ("statuses", "kept"),
    [
        ({"compile_status": 0, "execution_status": 0}, 4),
        ({"execution_status": 1}, 2),
        ({"execution_status": 2}, 2),
        ({"compile_status": 1}, 0),
    ],
)
def test_what_lnt_measured_in_a_failed_step_is_left_out(statuses, kept):
    test = {"compile_time": 3, "code_size": 900, "execution_time": 2, "score": 7} | statuses
    values, left_out = lnt_values({"name": "a", "test_id": 4, "id": 5} | test)
    assert (list(values.values()), left_out) == ([(3,), (900,), (2,), (7,)][:kept], 4 - kept)
    assert [each.samples for each in read(in_format_1(test))] == list(values.values())


def test_lnts_compile_suite_has_the_same_series_in_both_formats():
    test = {"wall_time": 3, "user_time": 2, "sys_time": 1, "size_bytes": 8, "mem_bytes": 9}
    values, _ = lnt_values({"name": "a"} | test)
    assert {(e.subject.value, e.metric, e.unit) for e in read(in_format_1(test))} == set(values)
    assert {("compiler", "wall", "seconds"), ("output", "size", "bytes")} < set(values)
    assert len(lnt_values({"name": "a", "size_status": [0, 1]} | test)[0]) == 4


def test_a_result_that_is_no_number_is_left_out_and_counted(lab):
    samples = [1.0, float("nan"), None, float("inf"), 3.0]
    assert lnt_values({"name": "a", "score": samples}) == (
        {("compiler", "score", "value"): (1, 3)},
        3,
    )
    file = lab.write("data.js", data_js([("a", None, "ms"), ("b", "NaN", "ms"), ("c", 1, "ms")]))
    assert "Left out: 2 results" in lab.run("import", file, "--repository", "a/b").out


def test_the_run_time_of_the_same_binary_is_not_the_compilers_doing(feed):
    for n in range(40):
        time = (1 if n < 10 else 2 if n < 25 else 3) + n % 3 / 1000
        test = {"name": "a", "execution_time": time, "hash": "one" if n < 25 else "two"}
        report = LNT_2 | {"run": {"llvm_project_revision": f"7.{n}"}, "tests": [test]}
        with feed.database.transaction() as session:
            store_imported(session, feed.id, read_history(json.dumps(report).encode(), "f").commits)
    feed.analyse()
    found = [(each["sha"], each["coincides_with"]) for each in feed.get("shifts")["items"]]
    assert found == [("7.25", None), ("7.10", "same-binary")]
    assert "the binary is the same" in feed.page(show="all").text


def read_benches(tool, *benches):
    document = json.loads(data_js([], tool=tool))
    keys = "name", "value", "unit", "extra"
    document["entries"]["All"][0]["benches"] = [dict(zip(keys, e, strict=True)) for e in benches]
    return {(each.workload, each.metric): each.value for each in read(document)}


def test_gos_numbers_of_cpus_are_told_apart_only_where_a_run_has_several():
    sizes = [(8, "9 times"), (4, "9 times\n2 procs"), (2, "9 times\n4 procs")]
    benches = [("Lex", value, "s/op", extra) for value, extra in sizes]
    found = read_benches("go", *benches, ("Parse", 1, "s/op", "9 times\n4 procs"))
    assert {name: e for (name, _), e in found.items()} == {
        "Lex": 8,
        "Lex-2": 4,
        "Lex-4": 2,
        "Parse": 1,
    }


@pytest.mark.parametrize(
    ("tool", "benches", "expected"),
    [
        (
            "go",
            [
                ("a", 2, "s/op\t 1.5 tokens\t 64 B/op", ""),
                *[("a - s/op", 2, "s/op", ""), ("a - tokens", 1.5, "tokens", "")],
                ("a - B/op", 64, "B/op", ""),
            ],
            {"wall": 2, "tokens": 1.5, "allocated-bytes": 64},
        ),
        (
            "julia",
            [("a", 2, "s", 'gctime=0\nmemory=640\nallocs=5\nparams={"evals":1}')],
            {"wall": 2, "allocated-bytes": 640, "allocations": 5},
        ),
        (
            "googlecpp",
            [("a", 2, "ms/iter", "iterations: 9\ncpu: 1.5 ms"), ("a_stddev", 1, "ms/iter", "")],
            {"wall": 0.002, "cpu": 0.0015},
        ),
        ("benchmarkluau", [("a", 5.25, "5ms", "x")], {"wall": 0.00525}),
    ],
)
def test_each_number_of_a_benchmark_is_read_once(tool, benches, expected):
    assert read_benches(tool, *benches) == {("a", name): each for name, each in expected.items()}
