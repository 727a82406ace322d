"""A report in each format: a pull request's comment, text for a terminal, and HTML."""

from collections.abc import Callable
from dataclasses import replace

from phasewatch.core.comparison import Comparison
from phasewatch.report.document import Code, Document, Limits, Line, Link, Paragraph
from phasewatch.report.layout.comparison import comparison_document
from phasewatch.report.provenance import Provenance
from phasewatch.report.templating import render

# GitHub takes 65,535 bytes. The rest is left for what the bot adds around the report.
DEFAULT_LIMIT_BYTES = 60_000
_ALL = 10**9
# A page has room for every phase and function of all but the very largest jobs.
FULL = Limits(
    rows=50,
    sections=10,
    folded_rows=20_000,
    folded_sections=200,
    functions=2000,
    complete=True,
    calls=50,
    diff_lines=200,
    flames=5,
)
# Whoever asks for what was left out gets all of it.
WHOLE = replace(
    FULL,
    rows=_ALL,
    folded_rows=_ALL,
    folded_sections=_ALL,
    functions=_ALL,
    calls=_ALL,
    flames=_ALL,
)
# A workflow's summary is the Action's full report, but it is Markdown, and cannot draw.
_SUMMARY = Limits(sections=10, calls=FULL.calls, diff_lines=FULL.diff_lines)
_COMMENT = Limits()


def render_comment(
    comparison: Comparison,
    *,
    report_url: str | None = None,
    about_url: str | None = None,
    log_url: str | None = None,
    on_pull_request: bool = False,
    limit_bytes: int = DEFAULT_LIMIT_BYTES,
    provenance: Provenance | None = None,
    in_full: bool = False,
) -> str:
    log = log_url if comparison.failures else None
    links = (("full report", report_url), ("log", log), ("about these metrics", about_url))
    footer: list[Line] = [[Link(text, url)] for text, url in links if url]
    if on_pull_request:
        footer.append([Code("/perf"), " runs it again"])

    def lay_out(limits: Limits) -> Document:
        document = comparison_document(
            comparison, limits, on_pull_request=on_pull_request, provenance=provenance
        )
        return replace(document, footer=[*document.footer, *footer])

    return fitted_markdown(lay_out, limit_bytes, _SUMMARY if in_full else _COMMENT)


def fitted_markdown(
    lay_out: Callable[[Limits], Document],
    limit_bytes: int = DEFAULT_LIMIT_BYTES,
    limits: Limits = _COMMENT,
) -> str:
    """Shows less and less until it fits. Cutting the text could leave a code block open."""
    while True:
        document = lay_out(limits)
        text = render("report.md.j2", document=document)
        if len(text.encode()) <= limit_bytes:
            return text
        if limits == limits.tighter():
            notice = Paragraph(["Left out: the details, which are too long to show here."])
            return render("report.md.j2", document=replace(document, blocks=[notice]))
        limits = limits.tighter()


def standalone_html(lay_out: Callable[[Limits], Document]) -> str:
    return render("pages/standalone.html.j2", document=lay_out(WHOLE))
