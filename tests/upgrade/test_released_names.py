"""A program that was written against a release finds every name, with its old arguments."""

import json
from functools import reduce
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from phasewatch._aliases import ALIASES
from tests.upgrade.interface import parameters_of, still_accepts

RELEASED = {
    module: names
    for file in sorted(Path(__file__).with_name("released").glob("*.json"))
    for module, names in json.loads(file.read_text()).items()
}
MEASURE = "phasewatch_workers.measure"
WHOLE = (
    *("phasewatch.core", "phasewatch.report", "phasewatch.imports", "phasewatch.settings"),
    "phasewatch.web.app",
    *(f"{MEASURE}.{name}" for name in ("timing", "session", "machine", "revisions", "git")),
)


@pytest.mark.parametrize("module", RELEASED)
def test_each_released_name_takes_its_old_arguments(module):
    found, gone = import_module(module), ALIASES.get(module, {}).get("-", ())
    changed = {}
    for name, parameters in RELEASED[module].items():
        if name.partition(".")[0] not in gone:
            try:
                value = reduce(getattr, name.split("."), found)
            except AttributeError:
                changed[name] = "missing"
                continue
            if not still_accepts(value, parameters):
                changed[name] = f"({parameters}) became ({parameters_of(value)})"

    assert changed == {}


def test_only_wiring_is_gone():
    assert [
        name for name, entry in ALIASES.items() if "-" in entry and name.startswith(WHOLE)
    ] == []


def test_the_table_lists_only_released_modules():
    assert set(ALIASES) <= set(RELEASED)


def test_an_old_name_is_the_same_object_and_can_be_patched():
    from phasewatch.core import config_file
    from phasewatch.core.config import file

    assert config_file.parse_config is file.parse_config
    with mock.patch("phasewatch.core.config_file.MAX_CONFIG_BYTES", 3):
        assert file.MAX_CONFIG_BYTES == 3
    assert file.MAX_CONFIG_BYTES == 512 * 1024


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError):
        from phasewatch.core.config_file import nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("phasewatch.core.nothing")
