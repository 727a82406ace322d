"""The digests that history is known by. To compute one another way would restart every series."""

import hashlib
import json
from collections.abc import Mapping

from pydantic_core import to_jsonable_python


def stable_digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([1, to_jsonable_python(parts)]).encode()).hexdigest()[:32]


def testbed_id(facts: Mapping[str, str]) -> str:
    return stable_digest(sorted(facts.items()))[:12]
