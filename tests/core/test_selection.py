import pytest

from phasewatch.core.config import Config
from phasewatch.core.config.file import parse_config
from phasewatch.core.config.selection import Selection, select, split, suite_of
from phasewatch.core.errors import InputError
from phasewatch_workers.measure.plan.cases import variants_of

CONFIG = parse_config(b"""
variant = [
  { axis = "opt", name = "O0", flags = "-O0" },
  { axis = "opt", name = "O2", flags = "-O2" },
  { axis = "cpu", name = "x86" },
  { axis = "cpu", name = "arm", label = "arm64" },
]
workload = [
  { name = "full", run = "cc" },
  { name = "small", run = "cc", suite = "quick", variants = ["O0"] },
  { name = "front", run = "cc", headline = false },
  { name = "huge", run = "cc", on_request = true },
]
check = [{ name = "works", run = "true" }]
derived = [{ name = "back", workload = "full", minus = "front" }]
""")


def cases(config):
    tasks = (*config.workloads, *config.checks)
    return sorted((task.name, each.name) for task in tasks for each in variants_of(task, config))


def names(selection):
    return [workload.name for workload in select(CONFIG, selection).workloads]


def test_a_workload_on_request_runs_only_when_named():
    assert names(Selection()) == ["full", "small", "front"]
    assert names(Selection(workloads=("HUGE",), suites=("quick",))) == ["small", "huge"]


def test_a_derived_workload_brings_its_sources():
    assert names(Selection(workloads=("back",))) == ["full", "front"]


def test_a_workload_that_is_set_aside_speaks_for_itself_when_it_runs_alone():
    assert not select(CONFIG, Selection(workloads=("back",))).workloads[1].headline
    assert select(CONFIG, Selection(workloads=("front",))).workloads[0].headline


def test_naming_a_variant_leaves_the_other_axes_free():
    chosen = select(CONFIG, Selection(variants=("O2",)))
    assert [each.name for each in chosen.combinations()] == ["O2, x86", "O2, arm"]
    assert "small" not in [workload.name for workload in chosen.workloads]


def test_a_typo_gets_a_hint():
    with pytest.raises(InputError, match=r"no workload `smal`. Did you mean `small`"):
        select(CONFIG, Selection(workloads=("smal",)))


def test_naming_one_file_of_a_workload_leads_to_its_suite():
    text = b'workload = [{name = "{stem}", suite = "samples", files = ["*.c"], run = "cc {file}"}]'
    with pytest.raises(InputError, match=r"no workload `big`.* by their suite: `samples`"):
        select(parse_config(text), Selection(workloads=("big",)))


@pytest.mark.parametrize(
    ("name", "files", "suite"),
    [
        ("{stem}", ["bench/*.c"], "bench/*.c"),
        ("compile {file} at -O2", ["t/run/a.c", "t/run/b.c"], "compile t/run/* at -O2"),
        ("{stem}", ["a.c", "t/b.c"], "files"),
        ("programs", ["*.c"], "programs"),
    ],
)
def test_a_suite_without_a_name_goes_by_its_files_and_still_by_its_former_name(name, files, suite):
    tables = (
        f'{{name = "{name}", files = {files}, run = "cc {{file}}"}}, {{name = "w", run = "cc"}}'
    )
    config = parse_config(f"workload = [{tables}]".encode())
    assert suite_of(config.workloads[0]) == suite
    for asked in (suite, name):
        assert select(config, Selection(suites=(asked,))).workloads == config.workloads[:1]


@pytest.mark.parametrize("parts", [1, 2, 5])
def test_the_parts_of_a_split_cover_each_case_once(parts):
    shares = split(CONFIG, parts)
    stored = [Config.model_validate_json(share.model_dump_json()) for _, share in shares]
    assert sorted(case for share in stored for case in cases(share)) == cases(CONFIG)
    for label, share in shares:
        assert {each.label for each in share.combinations()} == {label}
        assert bool(share.derived) == any(each.name == "full" for each in share.workloads)
