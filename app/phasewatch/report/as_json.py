"""Results as the JSON that programs read."""

from typing import Any

from pydantic_core import to_json

from phasewatch.core.results import RevisionResult

_FUNCTIONS_LISTED = 200


def json_text(value: object) -> str:
    """Of plain values and records alike. It is ASCII, so no name in it can steer a terminal."""
    return to_json(value, indent=2, ensure_ascii=True).decode()


def profile_json(result: RevisionResult) -> dict[str, Any]:
    """Like a comparison, with one `value` in each row."""
    # In each row, since a program that uploads the rows may pass on nothing else.
    former = {"former_testbed": result.testbed.former_id} if result.testbed else {}
    rows = [{**m.model_dump(mode="json"), "value": m.value, **former} for m in result.measurements]
    details = [each.with_top_functions(_FUNCTIONS_LISTED) for each in result.details]
    workloads = [each.model_dump(mode="json") for each in details]
    if workloads and result.tools:
        # They hold for all workloads. Here, uploads pass them on and older servers ignore them.
        workloads[0]["tools"] = result.tools
    return {
        "format": 1,
        "revision": result.revision.model_dump(mode="json"),
        "rows": rows,
        "workloads": workloads,
        **result.model_dump(mode="json", include={"checks", "failures", "notes", "reference"}),
    }
