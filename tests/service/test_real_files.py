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
