"""A report as blocks, laid out once and rendered in each format by a template."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

from phasewatch.core.calls.findings import Timeline
from phasewatch.frozen import frozen

# As many as the style sheet has.
PHASE_COLOURS = 7

# On a page, a longer table or list scrolls by itself. A picture takes about as much room.
_BOX_LINES = 30
_OPEN_FOLD_LINES = 250


@frozen
class Name:
    """Somebody else's text, such as a workload's or a phase's name."""

    text: str


@frozen
class Code:
    """Somebody else's text that is shown as code, such as a symbol."""

    text: str


@frozen
class Prose:
    """A message that may quote somebody else's text, between backticks."""

    text: str


@frozen
class Link:
    text: str
    url: str


@frozen
class Place:
    """A line of the head's source."""

    file: str
    line: int | None
    url: str | None = None


# A plain string is our own text, and is never escaped.
Span = str | Name | Code | Prose | Link | Place
Line = Sequence[Span]


@frozen
class Heading:
    kind: ClassVar = "heading"
    line: Line


@frozen
class Paragraph:
    kind: ClassVar = "paragraph"
    line: Line


class Omission(Paragraph):
    """Says what the limits have left out."""


@frozen
class Bullets:
    kind: ClassVar = "bullets"
    lines: Sequence[Line]

    @property
    def is_long(self) -> bool:
        return len(self.lines) > _BOX_LINES


@frozen
class Log:
    kind: ClassVar = "log"
    text: str
    language: Literal["text", "diff", "sh"] = "text"


@frozen
class Table:
    """The first column names the row. The others hold numbers."""

    kind: ClassVar = "table"
    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    # Whether the last column is for words instead.
    ends_in_words: bool = False
    # For a report's main table, which never scrolls by itself.
    stands_whole: bool = False

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _BOX_LINES and not self.stands_whole


@frozen
class Bar:
    label: Line
    # From -1 to 1.
    length: float
    text: str


@frozen
class Bars:
    """A picture of a table's numbers. Formats that cannot draw leave it out."""

    kind: ClassVar = "bars"
    bars: Sequence[Bar]


@frozen
class Flame:
    """A call tree to search and zoom. Only a page can show it."""

    kind: ClassVar = "flame"
    data: Mapping[str, Any]


@frozen
class Chart:
    """Lines over commits, as templates/static/chart.js takes them. Only a page can show it."""

    kind: ClassVar = "chart"
    data: Mapping[str, Any]


@frozen
class Threads:
    """When each thread works, with all sides on one scale. Only a page can show it."""

    kind: ClassVar = "threads"
    sides: Sequence[tuple[str, Timeline]]
    length: int
    # Those that have a colour of their own, in order.
    phases: Sequence[str]


@frozen
class Curve:
    # None: the whole run.
    phase: str | None
    is_base: bool
    # Across and up, from 0 to 1.
    points: Sequence[tuple[float, float]]
    text: str


@frozen
class Plot:
    """Instructions over the size, on logarithmic axes. Only a page can show it."""

    kind: ClassVar = "plot"
    curves: Sequence[Curve]
    # Each axis's labels, with their places.
    sizes: Sequence[tuple[float, str]]
    levels: Sequence[tuple[float, str]]
    # In the order of their colours.
    phases: list[str]
    has_base: bool


@frozen
class Fold:
    kind: ClassVar = "fold"
    title: str
    blocks: Sequence["Block"]
    # A page, which has room, opens the others.
    stays_shut: bool = False
    # A terminal leaves out the others.
    tells_what_failed: bool = False
    # By which a page's links find it.
    anchor: str | None = None

    @property
    def starts_open(self) -> bool:
        return not self.stays_shut and sum(map(_height, self.blocks)) <= _OPEN_FOLD_LINES


Block = Heading | Paragraph | Bullets | Log | Table | Bars | Flame | Chart | Threads | Plot | Fold


@frozen
class Document:
    title: Line
    blocks: Sequence[Block]
    footer: Sequence[Line] = ()
    # The shell's lines that measure it again. They come last.
    commands: Sequence[str] = ()

    @property
    def has_flames(self) -> bool:
        return any(isinstance(block, Flame) for block in _unfolded(self.blocks))

    @property
    def has_chart(self) -> bool:
        return any(isinstance(block, Chart) for block in self.blocks)

    @property
    def is_cut(self) -> bool:
        return any(isinstance(block, Omission) for block in _unfolded(self.blocks))


def _height(block: Block) -> int:
    """On a page, roughly, in lines."""
    match block:
        case Table(rows=items) | Bullets(lines=items):
            return min(len(items), _BOX_LINES) + 2
        case Flame() | Threads() | Plot() | Log():
            return _BOX_LINES
        case Fold() if block.starts_open:
            return sum(map(_height, block.blocks)) + 2
    return 2


def _unfolded(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _unfolded(block.blocks) if isinstance(block, Fold) else [block]


@frozen
class Limits:
    """How much of each kind a report shows. It says what it leaves out."""

    rows: int = 12
    sections: int = 2
    folded_rows: int = 400
    folded_sections: int = 20
    functions: int = 10
    log_characters: int = 3000
    # Also the tables in which nothing differs.
    complete: bool = False
    # What a comment leaves to the full report: each workload's calls and lines, and so on.
    calls: int = 0
    diff_lines: int = 0
    flames: int = 0
    # For a terminal, which cannot fold: only what fits a screen or two.
    brief: bool = False

    def tighter(self) -> "Limits":
        return Limits(
            rows=max(2, self.rows * 3 // 4),
            sections=max(1, self.sections * 3 // 4),
            folded_rows=self.folded_rows // 2,
            folded_sections=self.folded_sections // 2,
            functions=self.functions * 3 // 4,
            log_characters=max(200, self.log_characters * 3 // 4),
            calls=self.calls * 3 // 4,
            diff_lines=self.diff_lines // 2,
        )


def left_out(total: int, shown: int, things: str) -> list[Block]:
    if total <= shown:
        return []
    return [Omission([f"Left out: {total - shown:,} more {things}."])]


def fold(title: str, blocks: Sequence[Block], *, stays_shut: bool = False) -> list[Block]:
    return [Fold(title, blocks, stays_shut)] if blocks else []
