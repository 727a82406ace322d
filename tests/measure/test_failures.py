import pytest

from tests.support.lab import row

HEALTHY = """
    build = { run = "make", compiler = "build/minic" }
    [[workload]]
    name = "healthy"
    run = "{compiler} {inputs}/bench/primes.c -o {out}/a.s"
"""


def test_a_failed_build_gives_its_log_and_no_number(lab):
    repo = lab.repo()
    comparison = lab.compare(repo, repo.branch("change", "broken-build"))
    [failure] = comparison.failures
    assert (failure.step, failure.side) == ("build", "head")
    assert "error" in failure.log
    assert comparison.rows == []


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo last words; kill -SEGV $$", "crashed with SIGSEGV"),
        ("echo last words; exit 7", "exited with status 7"),
        ("echo last words; sleep 100", "timed out after 1 s"),
        ("yes last words", "printed more than|timed out"),
        ("true", "wrote no file"),
        ("ln -s /usr/bin/env $1", "leads outside"),
        ("mkfifo $1", "wrote no file"),
    ],
)
def test_a_failed_workload_gives_no_number_and_spares_the_others(lab, script, message):
    fragile = """
    [[workload]]
    name = "fragile"
    run = "sh {src}/script {out}/result"
    output = "{out}/result"
    timeout = 1
    """
    repo = lab.repo(HEALTHY + fragile, {"script": "echo fine > $1"})
    comparison = lab.compare(repo, repo.branch("change", files={"script": script}))
    [failure] = comparison.failures
    assert (failure.workload, failure.side) == ("fragile", "head")
    assert any(each in failure.message for each in message.split("|"))
    assert ("last words" in failure.log) == ("last words" in script)
    assert {each.workload for each in comparison.rows} == {None, "healthy"}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('files = "bench/*.rs"', "`bench/*.rs` in `files` matches no file"),
        ('inputs = ["benchh/**"]', "`benchh/**` in `inputs` matches no file"),
        ('setup = "false"', "`setup` exited with status 1"),
        ('cwd = "nowhere"', "could not start"),
        ('measure.symbols = "nm missing | wc -l"', "printed 0 together with an error"),
        ('measure.symbols = "echo many"', "printed no lone number"),
        ('program = "./absent"', "The program exited with status 127"),
    ],
)
def test_a_mistake_in_a_workload_is_named(lab, setting, message):
    repo = lab.repo(f'[[workload]]\nname = "w"\nrun = "true"\n{setting}\n')
    comparison = lab.compare(repo, "main")
    [failure] = comparison.failures
    assert message in failure.message
    assert failure.side == "both"
    assert not [each for each in comparison.rows if each.workload]


def test_a_build_that_makes_no_compiler_or_hangs_says_so(lab):
    repo = lab.repo(
        'build = { run = "sh script", compiler = "cc", timeout = 1 }\n'
        'workload = [{ name = "w", run = "{compiler}" }]',
        {"script": "true"},
    )
    comparison = lab.compare(repo, repo.branch("change", files={"script": "sleep 100"}))
    messages = {failure.side: failure.message for failure in comparison.failures}
    assert "made no `cc`" in messages["base"]
    assert "timed out" in messages["head"]


def test_a_pattern_that_matches_nothing_is_named_and_is_no_zero(lab):
    repo = lab.repo(HEALTHY + 'phases.functions = { parse = "parse_program", link = "link_*" }')
    comparison = lab.compare(repo, "main")
    assert {each.phase for each in comparison.rows} == {None, "parse", "other"}
    assert any("`link_*` matches no function" in note for note in comparison.notes)


@pytest.mark.parametrize(
    ("script", "message"),
    [("true", "wrote no trace"), ("""echo '{"traceEvents": [{"ph' > $1""", "truncated")],
)
def test_a_missing_or_cut_trace_costs_only_the_phases(lab, script, message):
    repo = lab.repo(
        """
        [[workload]]
        name = "w"
        run = "sh {src}/script {trace_flags}"
        phases.flags = ["{trace}"]
        """,
        {"script": f'[ -z "$1" ] || {script}'},
    )
    comparison = lab.compare(repo, "main")
    assert message in comparison.failures[0].message
    assert row(comparison.rows)["head"] > 0
    assert not any(each.phase for each in comparison.rows)
