"""phasewatch import and export."""

import codecs
import json
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from phasewatch.core.errors import InputError
from phasewatch.imports.files import read_history
from phasewatch.store.database import Database
from phasewatch.store.schema import METADATA
from tests.service.bot import on_both_bots, on_the_embedded_bot
from tests.service.history_tools import new_token, run, settle_history
from tests.support.paths import SHARED

NATIVE = SHARED / "history/native"


def dmd(sha, date="2026-08-19T02:54:41Z", count=1000, before=None):
    trace = {"hello": {"phases": {"parse": 1500}, "total_us": 2000}}
    metrics = {"compile_hello_instr": count, "hello_max_rss": 2, "dmd_self_build_wall": 9392}
    result = {"commit": sha, "committed_at": date, "metrics": metrics, "time_trace": trace}
    return json.dumps(result | {"push": {"before": before}, "schema_version": 3}, indent=1)


def data_js(*runs):
    entries = [
        {
            "commit": {"id": f"{n}" * 40, "timestamp": f"2026-01-0{n}T00:00:00+05:30"},
            "date": 1640146523986,
            "benches": [{"name": "Lexer", "value": value, "unit": unit}],
        }
        for n, value, unit in runs
    ]
    data = {"repoUrl": "https://github.com/some/engine", "entries": {"All": entries}}
    return "window.BENCHMARK_DATA = " + json.dumps(data, indent=1)


LNT_2 = {
    "machine": {"name": "m"},
    "run": {"start_time": "2017-07-18T11:28:33.00000", "llvm_project_revision": "99"},
    "tests": [{"name": "a", "compile_time": 3, "execution_time": [1.0, 2.0], "hash": "ab"}],
}
LNT_1 = {
    "Machine": {"Name": "m"},
    "Run": {"Start Time": "2017-07-06 15:05:23", "Info": {"run_order": "100", "tag": "nts"}},
    "Tests": [
        {"Name": "nts.a.compile", "Data": [4.0, 5.0, 9.0]},
        {"Name": "nts.a.hash", "Data": ["ab"]},
    ],
}


@pytest.fixture
def name():
    return f"imports/{uuid4().hex}"


def history(bot, name, **query):
    return [
        each["value"] for each in bot.api(f"/repos/{name}/history", limit=1000, **query)["items"]
    ]


def content(database):
    tables = [each for each in METADATA.sorted_tables if each.name not in ("workers", "chores")]
    with database.snapshot() as connection:
        return {
            t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in tables
        }


@on_both_bots
def test_three_formats_come_in_order_and_in_our_units_and_twice_changes_nothing(bot, lab, name):
    files = [
        lab.write("1.json", dmd("c" * 40, "2026-08-19T08:00:00+05:30", 3000, before="b" * 40)),
        lab.write("2.json", dmd("b" * 40, "2026-08-19T03:00:00Z", 2000)),
        lab.write("3.json", dmd("a" * 40, "2026-08-19T07:00:00+05:30", 1000)),
        lab.write("data.js", data_js((2, 1500, "ns/iter"), (1, 2.5, "us"), (3, 0.001, "ms"))),
        lab.write("lnt1.json", json.dumps(LNT_1)),
        lab.write("lnt2.json", json.dumps(LNT_2)),
    ]
    assert "8 commits, 8 of them new" in run(
        bot, "import", *files, "--repository", name, "--public"
    )
    assert history(bot, name, workload="compile_hello", metric="instructions") == [1000, 2000, 3000]
    assert history(bot, name, workload="compile_hello_debug", metric="peak-rss") == [2048] * 3
    assert (
        history(bot, name, workload="compile_hello_debug", metric="wall", phase="parse")
        == [0.0015] * 3
    )
    assert history(bot, name, workload="dmd_self_build", metric="wall") == [9.392] * 3
    assert history(bot, name, workload="Lexer", metric="wall") == pytest.approx(
        [2.5e-6, 1.5e-6, 1e-6]
    )
    assert history(bot, name, workload="a", metric="wall") == [3.0, 5.0]
    assert history(bot, name, workload="a", metric="wall", subject="program") == [1.5]
    assert len(bot.api(f"/repos/{name}/shifts")["items"]) == 2
    settle_history(bot)
    before = content(bot.database)
    assert "0 of them new" in run(bot, "import", *reversed(files), "--repository", name)
    assert content(bot.database) == before


def test_imported_history_joins_the_repositorys_own_once_it_pushes(bot, lab, project):
    known = lab.write("known.json", dmd(project.git.base, "2020-01-01", 2000))
    unknown = lab.write("unknown.json", dmd("e" * 40, "2030-01-01", 1000))
    run(bot, "import", known, unknown, "--repository", project.name)
    project.land()
    settle_history(bot)
    assert history(bot, project.name, workload="compile_hello", metric="instructions") == [
        1000,
        2000,
    ]
    assert len(project.history()) == 1


@on_the_embedded_bot
def test_one_malformed_file_stores_nothing(bot, lab, name):
    files = (
        lab.write("good.json", dmd("a" * 40)),
        lab.write("bad.json", dmd("b" * 40, count="many")),
    )
    said = run(bot, "import", *files, "--repository", name, status=2)
    assert "bad.json, at metrics.compile_hello_instr" in said
    assert bot.get(f"/api/v1/repos/{name}").status_code == 404


@on_the_embedded_bot
def test_export_and_import_move_everything_from_sqlite_to_postgres(
    bot, lab, project, postgres, name
):
    project.land(100)
    project.land(200)
    project.open(2000)
    new_token(bot, project.name)
    settle_history(bot)
    file, url = lab.folder / "export.db", postgres.new_database()
    run(bot, "export", file)
    run(bot, "import", file, database_url=url)
    assert "0 new rows" in run(bot, "import", file, database_url=url)
    moved = Database(url)
    assert content(moved) == content(bot.database)
    # New rows get ids beyond those that came in.
    run(bot, "import", lab.write("a.json", dmd("a" * 40)), "--repository", name, database_url=url)

    busy = postgres.new_database()
    run(bot, "import", lab.folder / "a.json", "--repository", name, database_url=busy)
    run(bot, "import", file, database_url=busy)
    merged = Database(busy)
    sizes = [
        {table: len(rows) for table, rows in content(each).items()} for each in (moved, merged)
    ]
    assert sizes[0] == sizes[1]
    moved.close()
    merged.close()

    file.write_bytes(file.read_bytes()[:20_000])
    assert "export.db is damaged" in run(bot, "import", file, database_url=url, status=2)


@pytest.mark.parametrize(
    "clean", [dmd("a" * 40), data_js((1, 2, "ms")), json.dumps(LNT_1, indent=1)]
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(clean):
    for saved in (codecs.BOM_UTF8 + clean.encode(), clean.replace("\n", " \r\n").encode("utf-16")):
        assert read_history(saved, "f") == read_history(clean.encode(), "f")


@pytest.mark.parametrize(
    "date",
    ["2026/08/19 02:54:41", "Wed, 19 Aug 2026 04:54:41 +0200", "19.08.2026 2:54:41", 1787108081],
)
def test_other_spellings_of_a_date_mean_the_same(date):
    assert read_history(dmd("A" * 40, date).encode(), "f") == read_history(
        dmd("a" * 40).encode(), "f"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dmd("a" * 40, "01/02/2026"), "f, at committed_at: .*day or the month"),
        (dmd("a" * 40, count=float("nan")), "f, at metrics.compile_hello_instr"),
        (data_js((1, "fast", "ms")), r"f, at entries.All\[0\].benches\[0\].value"),
        (data_js((1, 2, "ms"))[:-20], r"f, line \d+, column \d+"),
        ("[" * 100_000, "too deeply"),
        ("{}", "is not a result file"),
    ],
    ids=range(6),
)
def test_a_malformed_file_is_named_with_the_place(text, message):
    with pytest.raises(InputError, match=message):
        read_history(text.encode(), "f")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from([dmd("a" * 40), data_js((1, 2, "ms")), json.dumps(LNT_1), json.dumps(LNT_2)]),
    st.integers(0, 400),
    st.integers(0, 8),
    st.sampled_from(["", "null", "[]", "{}", '""', "1e999", "true", "9" * 400, "-", "\\u0000"]),
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(text, at, length, inserted):
    try:
        imported = read_history((text[:at] + inserted + text[at + length :]).encode(), "f")
    except InputError as error:
        assert str(error).startswith("f")
    else:
        assert imported.commits


@pytest.mark.skipif(not NATIVE.is_dir(), reason="other projects' files are not part of this one")
def test_real_files_of_other_tools_are_imported(bot):
    run(bot, "import", NATIVE, "--public")
    results = [json.loads(path.read_text()) for path in NATIVE.glob("dmd/**/*.json")]
    query = {"workload": "compile_phobos", "metric": "instructions"}
    served = bot.api("/repos/dlang/dmd/history", **query)["items"]
    assert {each["sha"]: each["value"] for each in served} == {
        each["commit"]: each["metrics"]["compile_phobos_instr"] for each in results
    }
    place = {each["sha"]: number for number, each in enumerate(served)}
    assert all(place.get(each["push"]["before"], -1) < place[each["commit"]] for each in results)
    assert history(bot, "boa-dev/boa", workload="Create Realm", metric="wall")[0] == pytest.approx(
        344.35e-9
    )
    assert history(bot, "llvm/llvm-project", workload="benchmark2", metric="wall") == [13.12]


@pytest.mark.parametrize("count", [1000.0, "1000"])
def test_a_count_stays_a_whole_number_however_it_is_written(count):
    [commit] = read_history(dmd("a" * 40, count=count).encode(), "f").commits
    assert repr(commit.measurements[0].value) == "1000"
