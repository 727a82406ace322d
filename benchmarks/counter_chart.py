"""Groups of horizontal bars as an SVG, in panels side by side."""

from collections.abc import Mapping
from html import escape

# A panel's title, then a group's name, then a bar's name.
Panels = Mapping[str, Mapping[str, Mapping[str, float]]]

LABELS_PX, PANEL_PX, LONGEST_BAR_PX, ROW_PX, TOP_PX = 250, 320, 260, 15, 38
GREY, BLUE = "#a8b0b9", "#0969da"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def bar_chart(panels: Panels, highlighted: set[str]) -> str:
    """The first panel's names label the rows of all."""
    shapes = []
    y = TOP_PX
    for column, (title, groups) in enumerate(panels.items()):
        left, y = LABELS_PX + column * PANEL_PX, TOP_PX
        unit_px = LONGEST_BAR_PX / max(max(bars.values()) for bars in groups.values())
        shapes.append(text(left, 22, title, 'font-weight="bold"'))
        for group, bars in groups.items():
            if column == 0:
                shapes.append(text(10, y + 10, group, 'font-weight="bold"'))
            for name, value in bars.items():
                width, colour = value * unit_px, BLUE if name in highlighted else GREY
                if column == 0:
                    shapes.append(text(left - 8, y + 10, name, 'text-anchor="end"'))
                shapes += [
                    f'<rect x="{left}" y="{y}" width="{width:.1f}" height="12" fill="{colour}"/>',
                    text(left + width + 4, y + 10, f"{value:.2f}"),
                ]
                y += ROW_PX
            y += ROW_PX
    size = f'width="{LABELS_PX + len(panels) * PANEL_PX}" height="{y}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
            ' font-size="11">',
            f'<rect {size} fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
