"""A job with many cases keeps only part of each profile."""

from phasewatch.core.comparison import compare
from phasewatch.core.config.file import parse_config
from phasewatch_workers.measure import plan
from phasewatch_workers.measure.git.repository import Commit, Repository
from phasewatch_workers.measure.host.machine import Machine
from phasewatch_workers.measure.retries import measure
from phasewatch_workers.measure.run import recording

CONFIG = """
    build = { run = "cc -nostdlib -static toy.c -o toy", compiler = "toy" }
    workload = [{ name = "{stem}", files = "*.in", run = "{compiler}", metrics = "instructions" }]
"""


def source(costs):
    functions = [
        f'void f{n}() {{ asm(".rept {cost}; nop; .endr"); }}' for n, cost in enumerate(costs)
    ]
    calls = "".join(f"f{n}();" for n in range(len(costs)))
    return "".join(functions) + f'void _start() {{ {calls} asm("syscall" :: "a"(60), "D"(0)); }}'


def test_a_function_that_one_commit_left_out_is_neither_new_nor_removed(lab, monkeypatch):
    monkeypatch.setattr(plan, "CASES_PER_BATCH", 1)
    monkeypatch.setattr(recording, "_FUNCTIONS_HELD", 0)
    costs = list(range(100, 200))
    repo = lab.repo(CONFIG, {"toy.c": source(costs), "a.in": "", "b.in": ""})
    # The smallest function becomes the largest, which pushes another off the list.
    repo.branch("change", files={"toy.c": source([900, *costs[1:-1], 300])})
    repository, _ = Repository.containing(repo.path)

    [base], [head] = (
        measure(
            parse_config(CONFIG.encode()),
            [Commit(repository, repository.resolve(name))],
            Machine.for_service(lab.home),
        )
        for name in ("main", "change")
    )

    assert base.details[0].functions.keys() != head.details[0].functions.keys()
    assert [(f.name, f.difference) for f in compare(base, head).workloads[0].functions] == [
        ("f99", 101)
    ]
