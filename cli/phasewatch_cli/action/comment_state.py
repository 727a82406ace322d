"""What the Action remembers of a pull request. It is hidden at the end of the bot's own comment.

A pull request can write to a cache or an artifact, but not there.
"""

import re
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import field, replace
from typing import Self

from phasewatch.core.comparison import Acceptance, Row
from phasewatch.core.records import Record
from phasewatch.frozen import frozen
from phasewatch.github.comments import MARKER_START
from phasewatch.github.resources import Comment
from phasewatch.report.templating import render
from phasewatch.report.text_safety import code_span

# Enough for several hundred rows. A comment may hold them twice, as found and as accepted.
_MAX_KEPT_BYTES = 10_000
# Only at the very end, where nothing that the report quotes can stand.
_END = re.compile(
    r"(?:^✅ Accepted by `.*\s+)?"
    rf"^{MARKER_START} measured (\w+) (\d+) -->\s+"
    rf"(?:^{MARKER_START} keeps ([\w+/=]+) -->\s+)?"
    rf"^{MARKER_START} \S+ -->\s*\Z",
    re.MULTILINE,
)


class UsualResult(Record):
    """Of the newest run that was not a custom one."""

    sha: str
    # None: there are too many to keep.
    regressions: list[Row] | None


class _Kept(Record):
    result: UsualResult | None = None
    acceptance: Acceptance | None = None
    shows_a_custom_run: bool = False

    def encoded(self) -> str:
        text = self.model_dump_json(exclude_defaults=True)
        return b64encode(zlib.compress(text.encode())).decode()


@frozen
class ReportComment:
    report: str = ""
    sha: str | None = None
    asked_at_s: int = 0
    kept: _Kept = field(default_factory=_Kept)

    @classmethod
    def read(cls, comment: Comment | None) -> Self:
        body = (comment and comment.body) or ""
        if (end := _END.search(body)) is None:
            return cls(body.rpartition(MARKER_START)[0].rstrip())
        kept = _Kept()
        with suppress(ValueError, zlib.error):
            kept = _Kept.model_validate_json(zlib.decompress(b64decode(end[3] or "")))
        return cls(body[: end.start()].rstrip(), end[1], int(end[2]), kept)

    def after_a_run(self, sha: str, asked_at_s: int, regressions: list[Row] | None) -> Self:
        """`regressions` is None for a custom run, which cannot be accepted."""
        result = self.kept.result
        if regressions is not None:
            result = UsualResult(sha=sha, regressions=regressions)
            if len(_Kept(result=result).encoded()) > _MAX_KEPT_BYTES:
                result = UsualResult(sha=sha, regressions=None)
        changes = {"result": result, "shows_a_custom_run": regressions is None}
        kept = self.kept.model_copy(update=changes)
        return replace(self, sha=sha, asked_at_s=asked_at_s, kept=kept)

    def accepting(self, acceptance: Acceptance) -> Self:
        return replace(self, kept=self.kept.model_copy(update={"acceptance": acceptance}))

    def body(self) -> str:
        acceptance, result = self.kept.acceptance, self.kept.result
        rows = result.regressions if result and not self.kept.shows_a_custom_run else None
        shown = acceptance if acceptance and rows and all(map(acceptance.covers, rows)) else None
        return render(
            "replies/action_comment.md.j2",
            report=self.report,
            accepted_by=shown and code_span(shown.by),
            accepted_because=shown and code_span(shown.reason),
            stamp=f"{MARKER_START} measured {self.sha} {self.asked_at_s} -->",
            kept=f"{MARKER_START} keeps {self.kept.encoded()} -->",
        )
