import os
import subprocess

from phasewatch_workers.measure.files import digests, trees
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.host.machine import Machine
from tests.support.lab import row

LOOP = "int work(void) { for (volatile int i = 0; i < %d; i++); return 0; }\n"
DRIVER = "int work(void);\nint main(void) { return work(); }\n"


def test_a_second_push_neither_builds_nor_counts_the_base_again(lab):
    repo = lab.repo()
    first = lab.compare(repo, repo.branch("one", "slower-check"))
    head = repo.branch("two", "faster-parse")
    second = lab.compare(repo, head)
    assert lab.did("Building") == [f"Building {head[:7]}"]
    assert lab.did("Counting") == ["Counting compile big.c (head)"]
    assert row(second.rows)["base"] == row(first.rows)["base"]
    assert row(second.rows, "wall")["base"] != row(first.rows, "wall")["base"]


def test_a_change_to_a_shared_library_alone_is_measured_and_sized(lab):
    repo = lab.repo(
        """
        [build]
        run = '''
        cc -shared -fPIC work.c -o libwork.so.1.0 -Wl,-soname,libwork.so.1
        ln -s libwork.so.1.0 libwork.so.1
        cc driver.c libwork.so.1 -o real -Wl,-rpath,{src} -Wl,--build-id=none
        ln -s {src}/real tool
        '''
        compiler = "tool"
        artifacts = ["tool"]
        [[workload]]
        name = "work"
        run = "{compiler}"
        """,
        {"work.c": LOOP % 1000, "driver.c": DRIVER},
    )
    bigger = LOOP % 100_000 + "char table[100000] = {1};\n"
    comparison = lab.compare(repo, repo.branch("change", files={"work.c": bigger}))
    assert row(comparison.rows)["verdict"] == "regressed"
    size = row(comparison.rows, "size", workload=None)
    assert 100_000 <= size["head"] - size["base"] < 110_000


def test_a_change_to_a_runtime_library_or_an_input_is_never_answered_from_the_cache(lab):
    repo = lab.repo(
        """
        build = { run = "make", compiler = "build/minic", artifacts = ["lib/**"] }
        [[workload]]
        name = "library"
        run = "{compiler} {src}/lib/std.c -o {out}/a.s"
        [[workload]]
        name = "input"
        run = "{compiler} {inputs}/in/a.c -o {out}/a.s"
        inputs = ["in"]
        """,
        dict.fromkeys(("lib/std.c", "in/a.c"), "int main() { return 0; }\n"),
    )
    longer = "int f() { return 1; }\nint main() { return f(); }\n"
    first = lab.compare(repo, repo.branch("change", files={"lib/std.c": longer}))
    assert row(first.rows, workload="library")["verdict"] == "regressed"
    repo.commit("Grow the input", {"in/a.c": longer})
    second = lab.compare(repo, "main")
    assert lab.did("Counting") == ["Counting input (base)"]
    assert row(second.rows, workload="input")["base"] > row(first.rows, workload="input")["base"]


def test_a_workload_sees_only_what_the_cache_key_covers(lab):
    repo = lab.repo("""
        build = { run = "make", compiler = "build/minic", artifacts = ["README.md"] }
        [[workload]]
        name = "list"
        run = "sh -c 'find {src} {inputs} -type f | sort; false'"
        inputs = ["bench/big.c"]
    """)
    [failure] = lab.compare(repo, "main").failures
    seen = failure.log.replace("/phasewatch/", "").split()
    assert seen == ["inputs/bench/big.c", "src/README.md", "src/build/minic"]


def test_a_host_compiler_upgraded_in_place_is_another_testbed(lab):
    repo = lab.repo()
    results = []
    for level in ("-O0", "-O2"):
        lab.write("host/bin/cc", f'#!/bin/sh\nexec gcc "$@" {level}\n', executable=True)
        machine = Machine.for_service(lab.home, mounts=[lab.folder / "host"])
        results.append(row(lab.compare(repo, "main", machine=machine).rows))
    assert results[0]["testbed"] != results[1]["testbed"]
    assert results[0]["head"] > results[1]["head"] * 1.1


def test_a_remembered_digest_follows_a_file_that_keeps_its_size_and_date(lab, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_AFTER_S", 0)
    tool = lab.write("tool", "one")
    before, dated = digests.digest_installed_file(tool), tool.stat()
    while tool.stat().st_ctime_ns == dated.st_ctime_ns:
        tool.write_text("two")
        os.utime(tool, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert before != digests.digest_installed_file(tool) == trees.digest_file(tool)


def test_a_host_compiler_named_by_its_path_is_watched_too(lab):
    host = lab.folder / "own-cc"
    config = (lab.repo(name="plain").path / ".phasewatch.toml").read_text()
    repo = lab.repo(config.replace("make -j{jobs}", f"make CC={host}"))
    results = []
    for level in ("-O0", "-O2"):
        lab.write("own-cc", f'#!/bin/sh\nexec gcc "$@" {level}\n', executable=True)
        done = lab.run("compare", "main", "main", "--format", "json", cwd=repo.path)
        results.append(row(done.json["rows"]))
    assert results[0]["testbed"] != results[1]["testbed"]
    assert results[0]["head"] > results[1]["head"] * 1.1


def test_only_the_base_fills_a_compiler_cache(lab):
    repo = lab.repo(
        """
        [build]
        run = "cat $CCACHE_DIR/* > seen || true; cp side $CCACHE_DIR/$(cat side)"
        caches = ["ccache"]
        [[check]]
        name = "what the build saw"
        run = "cat {src}/seen; false"
        """,
        {"side": "base\n"},
    )
    for name in ("first", "second"):
        [check] = lab.compare(repo, repo.branch(name, files={"side": f"{name}\n"})).checks
        assert check.log.splitlines()[:-1] == ["base"]


def test_ccache_answers_a_pull_requests_build_from_the_bases(lab):
    repo = lab.repo("""
        [build]
        run = "ccache --zero-stats; make CC='ccache cc'; ccache --print-stats > stats"
        caches = ["ccache"]
        [[check]]
        name = "only the changed file is compiled"
        run = "grep ^cache_miss {src}/stats | cut -f2"
        expect = "1"
    """)
    [check] = lab.compare(repo, repo.branch("change", "slower-check")).checks
    assert check.state == "fixed"


def test_a_killed_jobs_scratch_files_are_removed_but_a_running_jobs_are_not(lab):
    left = lab.home / "scratch/killed"
    (left / "locked").mkdir(parents=True)
    (left / "owner").touch()
    subprocess.run(["chmod", "0", left / "locked"], check=True)
    with Cache(lab.home, fresh=False) as running:
        folder = running.new_folder()
        with Cache(lab.home, fresh=False):
            assert folder.exists()
            assert not left.exists()
    assert not list((lab.home / "scratch").iterdir())


def test_nothing_is_kept_that_was_counted_on_a_damaged_entry(lab):
    config = """
        build.run = "true"
        workload = [{ name = "w", run = "sh {src}/loop", metrics = ["instructions"] }]
    """
    repo = lab.repo(config, {"loop": "for n in 1 2 3 4 5 6 7 8 9; do :; done\n"})
    repo.branch("change", files={"other": ""})
    emptied = []

    def empty_the_bases_script(progress):
        if progress.step == "Building head" and not emptied:
            emptied.extend(lab.home.glob("cache/builds/*/src/loop"))
            emptied[0].write_text("")

    result = lab.compare(repo, "change", progress=empty_the_bases_script)

    assert "phasewatch's cache was damaged while it was measuring. Trying again." in lab.log
    assert row(result.rows)["base"] == row(result.rows)["head"]
