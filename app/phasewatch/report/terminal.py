"""A report as text for a terminal.

It has no template, since loading Jinja and compiling one would slow every local command.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len

from phasewatch.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Fold,
    Heading,
    Limits,
    Line,
    Link,
    Log,
    Name,
    Paragraph,
    Place,
    Prose,
    Span,
    Table,
)
from phasewatch.report.text_safety import printable, shorten

_NAME_LENGTH = 72
# A terminal scrolls, and cannot fold.
_LIMITS = Limits(rows=20, sections=10, folded_rows=200, folded_sections=50, diff_lines=40)
_BRIEF = replace(_LIMITS, rows=Limits.rows, sections=Limits.sections, brief=True)


def terminal_text(lay_out: Callable[[Limits], Document], *, everything: bool = False) -> str:
    document = lay_out(_LIMITS) if everything else _brief(lay_out(_BRIEF))
    lines = [plain_line(document.title), *_paragraphs(document.blocks)]
    if document.footer:
        lines += ["", " · ".join(map(plain_line, document.footer))]
    return "".join(f"{line}\n" for line in lines)


def _brief(document: Document) -> Document:
    shown = [b for b in document.blocks if not isinstance(b, Fold) or b.tells_what_failed]
    has_more = len(shown) < len(document.blocks) or document.is_cut
    footer = [*document.footer, *[["--all shows the rest"]] * has_more]
    return replace(document, blocks=shown, footer=footer)


def _paragraphs(blocks: Sequence[Block]) -> Iterator[str]:
    """Their lines, with an empty one before each block. Pictures are left out."""
    for block in blocks:
        match block:
            case Heading(line) | Paragraph(line):
                yield from ["", plain_line(line)]
            case Bullets(lines):
                yield from ["", *(f"- {plain_line(line)}" for line in lines)]
            case Log(text):
                yield from ["", *(f"  │ {printable(line)}" for line in text.splitlines())]
            case Table():
                yield from ["", *(f"  {line}" for line in _aligned(block))]
            case Fold(title, inner):
                yield from ["", f"══ {title} ══", *_paragraphs(inner)]


def plain_line(line: Line) -> str:
    return "".join(map(_plain, line))


def _plain(span: Span) -> str:
    match span:
        case str():
            return span
        case Name(text) | Code(text):
            return shorten(printable(text), _NAME_LENGTH)
        case Prose(text):
            return printable(text)
        case Link(text, url):
            return f"{text}: {url}"
        case Place(file, line):
            # In full, since terminals and editors open such a path.
            return printable(f"{file}:{line}" if line else file)


def _aligned(table: Table) -> Iterator[str]:
    header, *rows = [[plain_line(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    if table.ends_in_words:
        widths[-1] = cell_len(header[-1])
    for row in (header, ["─" * width for width in widths], *rows):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        numbers = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        if table.ends_in_words:
            numbers[-1] = row[-1]
        yield "  ".join([row[0] + gaps[0], *numbers]).rstrip()
