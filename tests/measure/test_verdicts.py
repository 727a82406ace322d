"""Each verdict is earned: by a second seed, by the side's own code and by patterns that match."""

import pytest

from phasewatch.report.formats import render_comment
from phasewatch.report.layout.comparison import headline
from tests.support.lab import row
from tests.support.toy import BUILD, config, toy

PHASES = 'phases.functions = { parse = ["parse"], check = ["check"], emit = ["emit"] }'
HEAP = '"instructions", "allocations", "allocated-bytes", "peak-heap"'
PYTHON = "/usr/bin/python3 -S -B"


def kinds(comparison):
    return {note.kind for note in comparison.notes}


def verdicts(comparison, metric="instructions"):
    return {r.phase: r.verdict for r in comparison.rows if r.metric == metric and r.workload}


def test_only_a_count_that_moved_is_run_again(lab):
    repo = lab.repo(config(PHASES), toy())
    same = lab.compare(repo, repo.branch("same", files=toy(WORK=500_100)))
    assert (row(same.rows)["verdict"], lab.did("Confirming")) == ("unchanged", [])

    slower = lab.compare(repo, repo.branch("slower", files=toy(WORK=510_000)))
    assert sorted(lab.did("Confirming")) == [
        f"Confirming toy ({side}) with seed 2" for side in ("base", "head")
    ]
    assert verdicts(slower) == {
        **dict.fromkeys((None, "check"), "regressed"),
        **dict.fromkeys(("parse", "emit", "other"), "unchanged"),
    }
    assert row(slower.rows)["repeats"]
    assert [note.kind for note in slower.notes] == ["no-debug-info"]


def test_noise_is_sampled_named_and_remembered(lab):
    repo = lab.repo(config(PHASES), toy(NOISE=40_000))
    noisy = lab.compare(repo, repo.branch("salted", files=toy(NOISE=40_000, SALT=12345)))
    assert verdicts(noisy)[None] == verdicts(noisy)["check"] == "inconclusive"
    assert verdicts(noisy)["parse"] == "unchanged"
    assert (row(noisy.rows)["repeats"], headline(noisy)) == (False, "no verdict")
    # Eight seeds teach the noise, and it is then plain that sixteen would give no verdict.
    assert len(lab.did("Confirming")) == 2 * 7
    assert "The likely cause is random numbers" in render_comment(noisy)

    slower = lab.compare(repo, repo.branch("slower", files=toy(NOISE=40_000, SALT=7, WORK=600_000)))
    assert verdicts(slower)[None] == verdicts(slower)["check"] == "regressed"
    assert not [line for line in lab.did("Confirming") if "(base)" in line]

    itself = lab.compare(repo, repo.branch("itself"))
    assert (row(itself.rows)["verdict"], row(itself.rows)["repeats"]) == ("unchanged", False)
    assert lab.did("Co") == []


def test_without_seeds_each_further_run_is_still_a_new_sample(lab):
    repo = lab.repo(config("repeatable = false"), toy(NOISE=40_000))
    comparison = lab.compare(repo, repo.branch("slower", files=toy(NOISE=40_000, WORK=700_000)))
    assert row(comparison.rows)["verdict"] == "regressed"
    assert row(comparison.rows)["noise"] > 0


def test_of_three_revisions_only_the_one_that_moved_is_confirmed(lab):
    repo = lab.repo(config(), toy())
    repo.branch("same", files=toy(WORK=500_100))
    repo.branch("faster", files=toy(WORK=400_000))
    done = lab.run("compare", "main", "same", "faster", "--format", "json", cwd=repo.path)
    found = [row(each["rows"]) for each in done.json]
    assert [(each["verdict"], each["noise"]) for each in found][1] == ("improved", 0)
    assert (found[0]["verdict"], done.err.count("Confirming")) == ("unchanged", 2)


def test_a_derived_workload_is_confirmed_when_it_alone_moved(lab):
    more = """
        [[workload]]
        name = "front"
        run = "{compiler} front"
        metrics = "instructions"
        [[derived]]
        name = "back"
        workload = "toy"
        minus = "front"
    """
    repo = lab.repo(config(more=more), toy(WORK=10_000))
    comparison = lab.compare(repo, repo.branch("slower", files=toy(WORK=10_200)))
    found = {each.workload: each.verdict for each in comparison.rows if each.workload}
    assert found == {"toy": "unchanged", "front": "unchanged", "back": "regressed"}
    assert len(lab.did("Confirming")) == 4


def test_a_noisy_program_is_sampled_without_its_compiler(lab):
    workload = """
        [[workload]]
        name = "copy"
        run = "cp {compiler} {out}/program"
        program = "{out}/program"
        metrics = []
        program_metrics = "instructions"
    """
    repo = lab.repo(BUILD + workload, toy(NOISE=40_000))
    comparison = lab.compare(repo, repo.branch("salted", files=toy(NOISE=40_000, SALT=12345)))
    program = row(comparison.rows, subject="program")
    assert (program["verdict"], program["repeats"]) == ("inconclusive", False)
    assert kinds(comparison) == {"noisy"}


def python_compiler(lab, workload):
    text = f'[[workload]]\nname = "py"\nmetrics = "instructions"\n{workload}'
    repo = lab.repo(text, {"pyc.py": "for _ in range(1000): pass\n"})
    repo.branch("slower", files={"pyc.py": "for _ in range(90000): pass\n"})
    return repo


@pytest.mark.parametrize("more", ["", 'env = { PYTHONPATH = "{src}/nowhere" }'])
def test_an_interpreter_that_imports_the_bases_code_on_both_sides_gets_no_verdict(lab, more):
    repo = python_compiler(lab, f'run = "{PYTHON} -m pyc"\ncwd = "{{inputs}}"\n{more}')
    comparison = lab.compare(repo, "slower")
    assert row(comparison.rows)["verdict"] == "inconclusive"
    assert headline(comparison) == "nothing compared, 1 changed file not measured"
    assert lab.did("Confirming") == []
    assert "Run the compiler as `{compiler}` or from `{src}`" in render_comment(comparison)
    assert "no change" not in lab.run("compare", "main", "slower", cwd=repo.path).out.lower()
    assert "own tree" not in lab.run("profile", cwd=repo.path).out


@pytest.mark.parametrize(
    "workload",
    [
        f'run = "{PYTHON} -m pyc"\ncwd = "{{src}}"',
        f'run = "{PYTHON} -m pyc"\nsetup = "cp {{src}}/pyc.py {{out}}"',
    ],
)
def test_an_interpreter_that_imports_its_sides_code_is_judged(lab, workload):
    comparison = lab.compare(python_compiler(lab, workload), "slower")
    assert row(comparison.rows)["verdict"] == "regressed"


def test_stdin_may_be_the_sides_own_file_and_tells_counts_apart(lab):
    keys = 'run = "cat"\nmetrics = "instructions"'
    text = "".join(f'[[workload]]\nname = "{n}"\nstdin = "{{src}}/{n}"\n{keys}\n' for n in "ab")
    comparison = lab.compare(lab.repo(text, {"a": "one", "b": "two"}), "main")
    assert [each.verdict for each in comparison.rows if each.workload] == ["unchanged"] * 2
    assert len(lab.did("Counting")) == 2


def test_the_warming_run_reads_stdin_too(lab):
    keys = 'run = "tee -a log"\noutput = "log"\nmetrics = "size"\nwarm = true'
    repo = lab.repo(f'[[workload]]\nname = "w"\nstdin = "{{src}}/a"\n{keys}', {"a": "one"})
    assert row(lab.compare(repo, "main").rows, "size")["head"] == 6


def test_a_compiler_that_is_a_link_to_an_installed_program_is_the_sides_own(lab):
    text = config().replace("cc toy.c -o toy", "ln -s /usr/bin/uname toy")
    assert row(lab.compare(lab.repo(text), "main").rows)["verdict"] == "unchanged"


def test_another_repository_is_the_sides_own_only_if_the_build_wrote_there(lab):
    for name in ("built", "plain"):
        lab.repo(files={"text": "words\n"}, name=name)
    text = f"""
        build.run = "cc toy.c -o {{built}}/toy"
        repositories.built.url = "{lab.folder / "built"}"
        repositories.plain.url = "{lab.folder / "plain"}"
        workload = [
            {{ name = "built", run = "{{built}}/toy", metrics = "instructions" }},
            {{ name = "plain", run = "cat {{plain}}/text", metrics = "instructions" }},
        ]
    """
    repo = lab.repo(text, toy())
    repo.branch("slower", files=toy(WORK=600_000))
    rows = lab.run("compare", "main", "slower", "--format", "json", cwd=repo.path).json["rows"]
    found = [row(rows, workload=name)["verdict"] for name in ("built", "plain")]
    assert found == ["regressed", "inconclusive"]


def test_a_prebuilt_compiler_must_be_the_one_that_runs(lab):
    lab.write(
        ".phasewatch.toml",
        """
        workload = [
            { name = "own", run = "{compiler} --version", metrics = "instructions" },
            { name = "other", run = "uname", metrics = "instructions" },
        ]
        """,
    )
    rows = lab.run("compare", "--prebuilt", "cat", "ls", "--format", "json").json["rows"]
    assert [row(rows, workload=name)["doubt"] for name in ("own", "other")] == [
        None,
        "foreign-code",
    ]


def test_a_phases_pattern_that_matches_on_one_side_upsets_it_and_its_caller(lab):
    phases = 'phases.functions = { scan = ["lex", "emit"], parse = ["parse"], check = ["check"] }'
    repo = lab.repo(config(phases), toy())
    comparison = lab.compare(repo, repo.branch("renamed", files=toy(LEXER="tokenise")))
    assert verdicts(comparison) == {
        **dict.fromkeys((None, "check"), "unchanged"),
        **dict.fromkeys(("scan", "parse", "other"), "inconclusive"),
    }
    assert "matched on one side only" in render_comment(comparison)


def test_an_allocators_pattern_that_matches_on_one_side_upsets_the_heaps_totals(lab):
    repo = lab.repo(config(f'{PHASES}\nphases.allocators = ["arena_alloc"]', HEAP), toy())
    head = repo.branch("renamed", files=toy(ALLOCATOR="bump", WORK=600_000))
    comparison = lab.compare(repo, head)
    for metric in ("allocations", "allocated-bytes", "peak-heap"):
        assert set(verdicts(comparison, metric).values()) == {"inconclusive"}
    assert [each.metric for each in comparison.moved] == ["instructions"]


def test_a_pools_next_chunk_is_no_regression_but_a_new_buffer_is(lab):
    repo = lab.repo(config(metrics='"allocated-bytes", "peak-heap"', top=PHASES), toy(CHUNKS=4))
    heads = {"chunk": toy(CHUNKS=5), "buffer": toy(CHUNKS=4, BUFFER=900_000)}
    chunk, buffer = (lab.compare(repo, repo.branch(k, files=files)) for k, files in heads.items())
    assert [each for each in chunk.rows if each.workload and each.verdict.moved] == []
    assert [each.metric for each in buffer.regressions if each.workload] == [
        "allocated-bytes",
        "peak-heap",
    ]


def test_an_own_metric_follows_its_direction(lab):
    more = 'measure.speed = { run = "cat {src}/speed", better = "higher" }'
    text = f'[[workload]]\nname = "w"\nrun = "true"\nmetrics = []\n{more}'
    repo = lab.repo(text, {"speed": "100"})
    comparison = lab.compare(repo, repo.branch("slower", files={"speed": "80"}))
    assert "| w (speed) | 100 | 80 | 🔴 -20.000% |" in render_comment(comparison)
