"""`@frozen` must behave as `@dataclass(frozen=True)` does, so most tests run on both."""

import inspect
from dataclasses import FrozenInstanceError, dataclass, field, replace
from functools import cached_property, partial

import pytest
from pydantic import TypeAdapter

from phasewatch.core.records import stable_digest
from phasewatch.frozen import frozen


@pytest.fixture(params=[frozen, partial(dataclass, frozen=True)], ids=["ours", "pythons"])
def decorate(request):
    return request.param


@pytest.fixture
def step(decorate):
    @decorate
    class Step:
        name: str
        flags: tuple[str, ...] = ()
        token: str = field(default="", repr=False, kw_only=True)
        log: list[str] = field(default_factory=list, compare=False)
        seen: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

        def __post_init__(self):
            if not self.name:
                raise ValueError("no name")

        @cached_property
        def words(self):
            return [self.name, *self.flags]

    return Step


def test_it_takes_its_fields_in_order_and_checks_them(step):
    assert list(inspect.signature(step).parameters) == ["name", "flags", "log", "token"]
    assert replace(step("cc"), flags=("-g",)).words == ["cc", "-g"]
    assert step("cc").log is not step("cc").log
    assert (step("cc", (), ["ran"]).log, step("cc").seen) == (["ran"], set())
    with pytest.raises(TypeError, match="positional"):
        step("cc", (), [], "token")
    with pytest.raises(TypeError, match=r"Step.__init__\(\) missing .* 'name'"):
        step()
    with pytest.raises(ValueError, match="no name"):
        step("")


def test_it_is_a_value_that_cannot_change(step):
    assert len({step("cc"), step("cc", log=["ran"]), step("cc", token="t"), step("ld")}) == 3
    assert repr(step("cc", token="secret")).endswith("Step(name='cc', flags=(), log=[])")
    with pytest.raises(FrozenInstanceError):
        step("cc").name = "ld"
    with pytest.raises(FrozenInstanceError):
        del step("cc").name


def test_a_subclass_that_is_used_first_leaves_its_base_as_it_is(decorate, step):
    class Renamed(step):
        pass

    @decorate
    class Timed(step):
        timeout_s: int = 1

    assert Timed("cc", timeout_s=2) != Timed("cc")
    assert Renamed("cc") == Renamed("cc") != step("cc")
    with pytest.raises(TypeError):
        step("cc", timeout_s=2)


def test_it_can_keep_its_identity_or_its_own_methods(decorate):
    @decorate(eq=False)
    class Side:
        name: str

        def __repr__(self):
            return self.name

    assert len({Side("base"), Side("base")}) == 2
    assert repr(Side("base")) == "base"


def test_pydantic_reads_and_writes_it(step):
    adapter, fields = TypeAdapter(step), {"name": "cc", "flags": ["-g"], "token": "", "log": []}
    assert adapter.validate_python(fields) == step("cc", ("-g",))
    assert stable_digest(step("cc", ("-g",))) == stable_digest(fields | {"seen": []})
    assert "description" not in adapter.json_schema()


def test_no_method_is_compiled_before_it_is_used():
    @frozen
    class Side:
        name: str

    def compiled():
        names = ("__init__", "__repr__", "__eq__", "__hash__")
        return [name for name in names if inspect.isfunction(vars(Side)[name])]

    assert compiled() == []
    assert {Side("base")}
    assert compiled() == ["__init__", "__hash__"]
