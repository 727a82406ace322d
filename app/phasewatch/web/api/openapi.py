"""Corrects FastAPI's OpenAPI description where it differs from what the routes do."""

from typing import Any

from fastapi import FastAPI


def describe_exactly(app: FastAPI) -> None:
    description = app.openapi()
    for operations in description["paths"].values():
        for verb, operation in operations.items():
            if verb == "get" and "security" in operation:
                # Only a private repository needs the token.
                operation["security"].append({})
            for parameter in operation.get("parameters", ()):
                _drop_null(parameter["schema"])
    _bound_integers(description)


def _drop_null(schema: dict[str, Any]) -> None:
    """A parameter may be left out, but has no way to say null."""
    if "anyOf" in schema:
        [only] = [each for each in schema.pop("anyOf") if each != {"type": "null"}]
        schema |= only


def _bound_integers(node: Any) -> None:
    """FastAPI writes an integer's bounds as floats."""
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    for child in children:
        _bound_integers(child)
    if isinstance(node, dict) and node.get("type") == "integer":
        node |= {key: int(node[key]) for key in ("minimum", "maximum") if key in node}
