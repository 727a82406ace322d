"""`@frozen` is `@dataclass(frozen=True)`, with each method generated when it is first used.

Python compiles six methods for each such class as it is imported, and a command calls few of them.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import FrozenInstanceError, dataclass, field, fields, make_dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar, dataclass_transform, overload

Instance = TypeVar("Instance")

_NO_METHODS: dict[str, Any] = {"init": False, "repr": False, "eq": False}
# The options with which `dataclasses` generates each.
_OPTIONS: dict[str, dict[str, Any]] = {
    "__init__": {"init": True, "frozen": True},
    "__repr__": {"repr": True},
    "__eq__": {"eq": True},
    "__hash__": {"unsafe_hash": True},
}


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
    for name in _OPTIONS if eq else ("__init__", "__repr__"):
        if vars(cls).get(name) is None:
            setattr(cls, name, _PendingMethod(cls, name))
    for name in ("__setattr__", "__delattr__"):
        setattr(cls, name, _refuse_change)
    return cls


class _PendingMethod:
    """Replaces itself with the method of a plain dataclass that has the same fields."""

    def __init__(self, cls: type[Any], name: str) -> None:
        self._cls, self._name = cls, name

    def __get__(self, instance: object, owner: type[Any]) -> Any:
        cls, name = self._cls, self._name
        namespace = {"__doc__": cls.__doc__}
        if hasattr(cls, "__post_init__"):
            namespace["__post_init__"] = cls.__post_init__
        specs = [(each.name, each.type, copy(each)) for each in fields(cls)]
        options = _NO_METHODS | _OPTIONS[name]
        method = vars(make_dataclass(cls.__name__, specs, namespace=namespace, **options))[name]
        setattr(cls, name, method)
        return method.__get__(instance, owner)


def _refuse_change(instance: object, name: str, *_: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change field {name!r}")
