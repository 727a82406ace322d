"""A report as plain text."""

from collections.abc import Callable

from phasewatch.report.document import Document, Limits
from phasewatch.report.templating import render

# A terminal scrolls, and cannot fold.
_LIMITS = Limits(rows=20, sections=10, folded_rows=200, folded_sections=50)


def terminal_text(lay_out: Callable[[Limits], Document]) -> str:
    return render("report.txt.j2", document=lay_out(_LIMITS))
