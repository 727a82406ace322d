"""Describes the Python names of a release: python -m tests.upgrade.interface CHECKOUT > FILE.

Run it with that checkout's three source roots on PYTHONPATH.
"""

import ast
import inspect
import json
import sys
from importlib import import_module
from pathlib import Path

_MARKS = {
    inspect.Parameter.KEYWORD_ONLY: ".",
    inspect.Parameter.VAR_POSITIONAL: "*",
    inspect.Parameter.VAR_KEYWORD: "**",
}


def parameters_of(value):
    """Such as "base head .limit=", where "." is keyword-only and "=" has a default."""
    if not (inspect.isfunction(value) or inspect.ismethod(value) or inspect.isclass(value)):
        return None
    try:
        parameters = inspect.signature(value).parameters.values()
    except ValueError:
        return None
    return " ".join(
        _MARKS.get(each.kind, "") + each.name + "=" * (each.default is not each.empty)
        for each in parameters
    )


def still_accepts(value, released):
    """Whether every call that fitted the released parameters fits these, and means the same."""
    if released is None:
        return True
    old, new = released.split(), (parameters_of(value) or "").split()
    positional = [[each.rstrip("=") for each in side if each[0] != "."] for side in (old, new)]
    optional = {each.strip(".="): each.endswith("=") or each[0] == "*" for each in new}
    return (
        positional[0] == positional[1][: len(positional[0])]
        and all(each.strip(".=") in optional for each in old)
        and all(optional[name] or name in {each.lstrip(".") for each in old} for name in optional)
    )


def _defined_in(body):
    for node in body:
        target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
        names = [each.id for each in getattr(target, "elts", [target]) if hasattr(each, "id")]
        for name in names or [getattr(node, "name", "_")]:
            if not name.startswith("_"):
                yield name, node


def describe(checkout):
    modules = {}
    for root in ("app", "cli", "workers"):
        for file in sorted((checkout / root).rglob("*.py")):
            parts = file.relative_to(checkout / root).with_suffix("").parts
            module = import_module(".".join(parts).removesuffix(".__init__"))
            names = modules[module.__name__] = {}
            for name in getattr(module, "__all__", ()):
                names[name] = parameters_of(getattr(module, name))
            for name, node in _defined_in(ast.parse(file.read_text()).body):
                names[name] = parameters_of(value := getattr(module, name))
                for member, _ in _defined_in(node.body if isinstance(node, ast.ClassDef) else ()):
                    if member in vars(value):
                        names[f"{name}.{member}"] = parameters_of(getattr(value, member))
    return modules


if __name__ == "__main__":
    described = describe(Path(sys.argv[1])).items()
    print("{\n" + ",\n".join(f'"{name}": {json.dumps(each)}' for name, each in described) + "\n}")
