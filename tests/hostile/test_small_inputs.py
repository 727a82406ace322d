"""A small config must not cost much, and a large file is refused before it is read."""

import gzip
import re
from pathlib import Path

import pytest

from phasewatch.core.config.file import parse_config
from phasewatch_cli.local import phases
from phasewatch_cli.local.init.draft import first_draft
from phasewatch_cli.local.init.reading.survey import survey
from phasewatch_cli.service.import_export import import_files
from phasewatch_cli.service.upload import upload
from phasewatch_workers.measure.git.repository import Repository
from phasewatch_workers.measure.git.sources import matching
from tests.init.projects import project
from tests.support.caps import capped

WORKLOAD = '[[workload]]\nname = "w"\nrun = "true"\n'


def many(item, count):
    return "".join(item.replace("N", str(number)) for number in range(count))


REFUSED = {
    "a dotted key": ("a." * 20_000 + "a = 1", "line 1: .* 32 levels"),
    "a dotted header": ('\n["a"' + '."a"' * 100_000 + "]", "line 2: .* 32 levels"),
    "many tables": (many("kN" + ".a" * 20 + "=1\n", 10_000), "more than 100,000 keys"),
    "a typo above a list": (
        "\nignor = [\n" + many('"docs/N.md",\n', 25_000) + "]\n" + WORKLOAD,
        "line 2: unknown key `ignor`",
    ),
    "a typo below a list": (
        "ignore = [\n" + many('"docs/N.md",\n', 25_000) + f"]\n{WORKLOAD}timout = 1",
        "line 25006: unknown key `timout`",
    ),
    "a list of mistakes": (f"ignore = [{'1,' * 250_000}]", "valid string"),
    "a long key": ("k" * 500_000 + "= 1", "unknown key `k{200}`"),
    "many workloads": ("workload = [" + many('{name="N",run="a"},', 6000) + "]", "at most 5,000"),
    "a long word": (f'{WORKLOAD}setup = "{"a" * 500_000}"', "at most 131,072 characters"),
    "a range": (WORKLOAD + 'inputs = ["src/{1..99999999}.c"]', "line 4: .*too many paths"),
    "a range to ignore": ('ignore = "{1..99999999}"', "too many paths"),
    "many ranges": ("ignore = [" + many('"N/{1..9999}",', 999) + "]", "too many paths"),
    "many braces": (f'build.artifacts = "{"{a,b}" * 40}"', "16 pairs of braces"),
    "open braces": (f'build.incremental = "{"{a," * 16}"', "4 deep"),
    "a long glob": (f'ignore = "{{a,b}}{"x" * 5000}"', "at most 2,000 characters"),
    "many globs": ("ignore = [" + many('"N/*",', 40_000) + "]", "2,000 different patterns"),
    "a huge repeat": ("phases.fold.a = 'a{99999999999999}'", "counts in braces"),
    "nested repeats": ("phases.pattern = '((a{999}){999}){999}'", "counts in braces"),
    "nested groups": (f"phases.fold.a = '{'(' * 900}{')' * 900}'", "not a regular expression"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_costly_config_is_refused_with_its_cause(name):
    text, cause = REFUSED[name]
    assert re.search(cause, capped(lambda: parse_config(text.encode())))


def test_brackets_and_dots_in_strings_and_comments_are_no_nesting():
    lines = [
        "# N",
        r"""build.env = { A = 'N\', B = "\"N" }""",
        "build.run = " + "'" * 3,
        "N" + "'" * 5,
        "[[workload]]",
        'name = """w\\"""N"""',
        "timout = 1",
    ]
    text = "\n".join(lines).replace("N", "[{." * 50)
    assert "line 7: unknown key `timout`" in capped(lambda: parse_config(text.encode()))


def test_a_glob_that_backtracks_is_given_up():
    config = parse_config(f'ignore = "{"*a" * 20}b"\n{WORKLOAD}'.encode())
    assert "take too long" in capped(lambda: config.ignores(["a" * 200]))


def test_a_fold_that_backtracks_is_given_up():
    config = parse_config(f"[phases]\nflags = '-t'\nfold.a = '(a|aa)+$'\n{WORKLOAD}".encode())
    assert "more than 1 s" in capped(lambda: config.phases.timers().fold("a" * 200 + "!"))


def test_a_metrics_pattern_that_backtracks_fails_its_workload(lab):
    metric = f"""measure.m = {{ run = "echo {"a" * 200}!", pattern = '(a|aa)+$' }}"""
    done = lab.run("profile", cwd=lab.repo(f"{WORKLOAD}metrics = []\n{metric}").path, status=3)
    assert "took more than 3 s" in " ".join(done.out.split())


def test_a_long_list_of_plain_paths_and_usual_braces_still_work():
    paths = [f"src/{number}/main.c" for number in range(30_000)]
    listed = many('"src/N",', 25_000) + '"src/{25000..26999}/main.{c,h}", "**/2999?/*.{c,h}"'
    [workload] = parse_config(f"{WORKLOAD}inputs = [{listed}]".encode()).workloads
    assert capped(lambda: len(matching(paths, workload.inputs, "inputs"))) == 27_010


def test_init_survives_a_repositorys_costly_files(lab):
    repo = project(lab, {"pyproject.toml": "a." * 100_000 + "a = 1", "toy.py": ""})
    found = survey(*Repository.containing(repo.path))
    assert "setuptools wheel" in capped(lambda: first_draft(found).recipe.fetch)


READERS = {
    "import": lambda path: import_files([path], "a/b", private=True),
    "upload": lambda path: upload(path, None, "", "a/b", "token", private=True),
    "phases": lambda path: phases._read(path, None, None, None),
}


@pytest.mark.parametrize(("command", "limit"), [("import", "512 MiB"), ("upload", "128 MiB")])
def test_a_large_file_is_refused_unread(tmp_path, command, limit):
    with (path := tmp_path / "large.json").open("wb") as file:
        file.truncate(600 << 20)
    assert f"larger than the limit of {limit}" in capped(lambda: READERS[command](path))


def test_an_endless_stream_is_refused_and_not_held_in_memory():
    assert "limit of 512 MiB" in capped(lambda: READERS["import"](Path("/dev/zero")))


@pytest.mark.parametrize("command", READERS)
def test_a_compressed_file_is_named_as_one(tmp_path, command):
    (path := tmp_path / "packed").write_bytes(gzip.compress(b"{}"))
    assert "is compressed" in capped(lambda: READERS[command](path))
