"""`@frozen` is `@dataclass(frozen=True)`, with each method generated when it is first used.

Python compiles six methods for each such class as it is imported, and a command calls few of them.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields, make_dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar, dataclass_transform, overload

Instance = TypeVar("Instance")

_NO_METHODS: dict[str, Any] = {"init": False, "repr": False, "eq": False}
# The option with which `dataclasses` generates each.
_OPTIONS = {"__repr__": "repr", "__eq__": "eq", "__hash__": "unsafe_hash"}


@overload
def frozen(cls: type[Instance], /) -> type[Instance]: ...
@overload
def frozen(*, eq: bool) -> Callable[[type[Instance]], type[Instance]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Any] | None = None, /, *, eq: bool = True) -> Any:
    if cls is None:
        return partial(frozen, eq=eq)
    # `dataclass` would fill in a signature, slowly. Pydantic knows this shape to be no description.
    cls.__doc__ = cls.__doc__ or f"{cls.__name__}(...)"
    dataclass(cls, **_NO_METHODS)
    for name in ("__init__", *_OPTIONS) if eq else ("__init__", "__repr__"):
        if vars(cls).get(name) is None:
            setattr(cls, name, _PendingMethod(cls, name))
    for name in ("__setattr__", "__delattr__"):
        setattr(cls, name, _refuse_change)
    return cls


class _PendingMethod:
    def __init__(self, cls: type[Any], name: str) -> None:
        self._cls, self._name = cls, name

    def __get__(self, instance: object, owner: type[Any]) -> Any:
        cls, name = self._cls, self._name
        method = _new_init(cls) if name == "__init__" else _borrowed(cls, name)
        method.__qualname__ = f"{cls.__qualname__}.{name}"
        setattr(cls, name, method)
        return method.__get__(instance, owner)


def _borrowed(cls: type[Any], name: str) -> Any:
    """From a plain dataclass with the same fields."""
    specs = [(each.name, each.type, copy(each)) for each in fields(cls)]
    options: dict[str, Any] = _NO_METHODS | {_OPTIONS[name]: True}
    twin = make_dataclass(cls.__name__, specs, namespace={"__doc__": cls.__doc__}, **options)
    return vars(twin)[name]


def _new_init(cls: type[Any]) -> Any:
    """A borrowed one would take three times as long, since two other methods come with it."""
    scope = {"__name__": cls.__module__, "_set": object.__setattr__, "_MISSING": MISSING}
    positional, by_keyword, body = list[str](), list[str](), list[str]()
    for each in fields(cls):
        parameter = value = name = each.name
        if each.default is not MISSING:
            scope[f"_default_{name}"] = each.default
            parameter, value = f"{name}=_default_{name}", name if each.init else f"_default_{name}"
        elif each.default_factory is not MISSING:
            scope[f"_new_{name}"] = each.default_factory
            parameter, value = f"{name}=_MISSING", f"_new_{name}()"
            value += f" if {name} is _MISSING else {name}" if each.init else ""
        if each.init:
            (by_keyword if each.kw_only else positional).append(parameter)
        body.append(f"_set(self, {name!r}, {value})")
    body.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    parameters = ["self", *positional, *(["*", *by_keyword] if by_keyword else [])]
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body)}", scope)
    return scope["__init__"]


def _refuse_change(instance: object, name: str, *_: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change field {name!r}")
