"""What keeps the source readable. import-linter holds the rest, by pyproject.toml."""

import ast
from collections import defaultdict

from tests.support.paths import ROOT

SOURCES = [path for root in ("app", "workers", "cli") for path in (ROOT / root).rglob("*.py")]


def test_a_folder_can_be_read_at_a_glance():
    folders = [path.parent for path in SOURCES]
    assert [each for each in set(folders) if folders.count(each) > 15] == []


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for path in SOURCES:
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
