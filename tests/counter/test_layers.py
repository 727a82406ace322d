"""The counter's folders depend one way, in the order of the table in docs/counter.md."""

import re
import shutil
import subprocess
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from phasewatch_workers.measure.engines.counter import SOURCES, _flags_for
from phasewatch_workers.measure.engines.valgrind import find_valgrind
from tests.support.paths import ROOT

_TABLE = (ROOT / "docs/counter.md").read_text().partition("| In `tool/` |")[2].partition("\n\n")[0]
ORDER = re.findall(r"^\| `([\w.]+)/?` \|", _TABLE, re.MULTILINE)
# A copied block asks for the copies of those that it jumps to, so these files call each other.
COPIER = Path("shortcuts/x86_64")


def symbols_of(source, root, scratch):
    """Those that its object file defines, and those that it needs."""
    valgrind = find_valgrind()
    flags = [*_flags_for(valgrind.architecture), "-isystem", valgrind.headers, f"-I{root}"]
    strict = "-Werror=implicit-function-declaration"
    subprocess.run(["gcc", "-c", strict, *flags, root / source, "-o", scratch / "o"], check=True)
    listing = subprocess.check_output(["nm", "--extern-only", "-P", scratch / "o"], text=True)
    kinds = dict(line.split()[:2] for line in listing.splitlines())
    needed = {name for name, kind in kinds.items() if kind in "Uw"}
    return kinds.keys() - needed, needed


def problems(root, symbols):
    homes = {name: source for source, (defined, _) in symbols.items() for name in defined}
    uses = {
        (source, homes[n]) for source, (_, needed) in symbols.items() for n in needed if n in homes
    }
    for file in (each.relative_to(root) for each in root.rglob("*.[ch]")):
        for name in re.findall(
            r'^# *include ["<](.+)[">]', (root / file).read_text(), re.MULTILINE
        ):
            found = [each for each in (root / file.parent / name, root / name) if each.exists()]
            for header in (each.resolve().relative_to(root.resolve()) for each in found[:1]):
                uses.add((file, header))
                folder = header.parts[0]
                if folder not in (file.parts[0], "machine", header.stem):
                    yield f"{file} includes {header}, which is private to its folder"
    graph = TopologicalSorter()
    for user, used in sorted(uses):
        if ORDER.index(used.parts[0]) > ORDER.index(user.parts[0]):
            yield f"{user} uses {used}, which comes later"
        if not user.parent == used.parent == COPIER:
            graph.add(user, used)
    try:
        graph.prepare()
    except CycleError as error:
        yield f"a circle: {' '.join(sorted(set(map(str, error.args[1]))))}"


@pytest.fixture(scope="module")
def symbols(tmp_path_factory):
    scratch, machine = tmp_path_factory.mktemp("objects"), find_valgrind().architecture.machine
    sources = [each.relative_to(SOURCES) for each in SOURCES.rglob("*.c")]
    built = [each for each in sources if each.parent != COPIER or machine == COPIER.name]
    return {each: symbols_of(each, SOURCES, scratch) for each in built}


def test_each_folder_uses_only_earlier_ones_and_no_files_form_a_circle(symbols):
    assert sorted(ORDER) == sorted(
        each.name for each in SOURCES.iterdir() if each.name != "COPYING"
    )
    assert list(problems(SOURCES, symbols)) == []


@pytest.mark.parametrize(
    ("file", "added", "problem"),
    [
        ("base/time.c", '#include "../repeat/repeat.h"', "uses repeat/repeat.h, which comes later"),
        ("phases/heap.c", '#include "calls/links.h"', "private to its folder"),
        (
            "base/time.c",
            "void turns_await(int); void f(void) { turns_await(0); }",
            "repeat/turns.c",
        ),
        (
            "calls/nodes.c",
            "void f(void) { link_place(0); }",
            "circle: calls/links.c calls/nodes.c",
        ),
    ],
)
def test_a_wrong_dependency_is_noticed(symbols, tmp_path, file, added, problem):
    root = shutil.copytree(SOURCES, tmp_path / "tool")
    (root / file).write_text(f"{(root / file).read_text()}{added}\n")
    changed = {Path(file): symbols_of(file, root, tmp_path)}
    assert problem in "\n".join(problems(root, symbols | changed))
