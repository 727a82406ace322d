"""A report as plain text for a terminal, or as HTML for the dashboard or one file."""

from collections.abc import Callable

from phasewatch.report.document import Document, Limits
from phasewatch.report.templating import render

# A page has room for every phase and function of all but the very largest jobs.
FULL = Limits(
    rows=50, sections=10, folded_rows=20_000, folded_sections=200, functions=2000, complete=True
)


def standalone_html(lay_out: Callable[[Limits], Document]) -> str:
    return render("pages/standalone.html.j2", document=lay_out(FULL))


# A terminal scrolls, and cannot fold.
_LIMITS = Limits(rows=20, sections=10, folded_rows=200, folded_sections=50)


def terminal_text(lay_out: Callable[[Limits], Document]) -> str:
    return render("report.txt.j2", document=lay_out(_LIMITS))
