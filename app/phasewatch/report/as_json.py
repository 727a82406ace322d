"""Results as the JSON that programs read."""

from typing import Any

from phasewatch.core.results import RevisionResult

_FUNCTIONS_LISTED = 200


def profile_json(result: RevisionResult) -> dict[str, Any]:
    """Like a comparison, with one `value` in each row."""
    return {
        "format": 1,
        "revision": result.revision.model_dump(mode="json"),
        "rows": [
            {**each.model_dump(mode="json"), "value": each.value} for each in result.measurements
        ],
        "workloads": [
            each.with_top_functions(_FUNCTIONS_LISTED).model_dump(mode="json")
            for each in result.details
        ],
        **result.model_dump(mode="json", include={"checks", "failures", "notes", "reference"}),
    }
