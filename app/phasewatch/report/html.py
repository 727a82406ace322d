"""A report as HTML, for the dashboard or as one file."""

from collections.abc import Callable

from phasewatch.report.document import Document, Limits
from phasewatch.report.templating import render

# A page has room for every phase and function of all but the very largest jobs.
FULL = Limits(
    rows=50, sections=10, folded_rows=20_000, folded_sections=200, functions=2000, complete=True
)


def standalone_html(lay_out: Callable[[Limits], Document]) -> str:
    return render("pages/standalone.html.j2", document=lay_out(FULL))
