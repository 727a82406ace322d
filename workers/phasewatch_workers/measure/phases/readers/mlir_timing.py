"""MLIR's --mlir-timing: a tree or a flat list, as text or as JSON."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

import msgspec

from phasewatch.core.notes.kinds import NoteKind
from phasewatch.frozen import frozen
from phasewatch_workers.measure.phases import model
from phasewatch_workers.measure.phases.lines import NUMBER, Lines, squeezed
from phasewatch_workers.measure.phases.tally import ZERO, PhaseTally, clocks_differ, plain

_TEXT_MARKER = re.compile(r"\.\.\. Execution time report \.\.\.|----Name----$")
_JSON_MARKER = re.compile(r'"wall" ?: ?\{(?: ?"duration"|$)')
MARKER = re.compile(f"{_TEXT_MARKER.pattern}|{_JSON_MARKER.pattern}")

_CELL = rf"\s*+({NUMBER})\s*+\([^()]{{1,24}}+\)"
_ROW = re.compile(rf"(?:{_CELL})?{_CELL}(\s++)(.+)")
_JSON_LINE = re.compile(r'\[ ?(?:\{|$)|[\]{}"]')
_JSON_OPENING = re.compile(r'\[ ?\{ ?"(?:wall|user|name|passes)"')
_PIPELINE = re.compile(r"Pipeline Collection : .*|.* Pipeline")
_ROUNDING = Decimal("0.0001")
_MAX_JSON_CHARACTERS = 16_000_000


@frozen
class _TreeRow:
    name: str
    indentation: int
    wall: Decimal
    user: Decimal | None


class _Time(msgspec.Struct):
    duration: Decimal


class _Entry(msgspec.Struct):
    name: str = ""
    wall: _Time | None = None  # the empty entry that ends each list has none
    user: _Time | None = None
    passes: "list[_Entry]" = []


def read(lines: Lines, fold: model.PhaseOf) -> model.Timing:
    tally = PhaseTally(fold)
    rows: list[_TreeRow] = []
    total, mixed_clocks, has_list, has_json = ZERO, False, False, False
    for row, is_json in _rows(lines):
        has_json |= is_json
        if row.name != "Total":
            rows.append(row)
            continue
        total += row.wall
        mixed_clocks |= row.user is not None and clocks_differ(row.wall, row.user, _ROUNDING)
        if any(listed.name == "root" for listed in rows):
            has_list = True
            _add_list(rows, tally)
        else:
            _add_tree(rows, tally)
        rows = []
    if rows:
        raise model.truncated('its last report has no "Total"')
    warnings = (NoteKind.LIST_DISPLAY.note(),) if has_list else ()
    style, phases = "json" if has_json else "list" if has_list else "tree", tally.phases()
    return model.Timing("mlir-timing", "s", plain(total), phases, warnings, mixed_clocks, style)


def _add_list(rows: list[_TreeRow], tally: PhaseTally) -> None:
    for row in rows:
        if row.name != "root":
            # A pipeline does little but run the passes, which have their own rows.
            tally.add(row.name, ZERO if _PIPELINE.fullmatch(row.name) else row.wall, row.wall)


def _add_tree(rows: list[_TreeRow], tally: PhaseTally) -> None:
    self_times = [row.wall for row in rows]
    ancestors: list[int] = []
    for index, row in enumerate(rows):
        while ancestors and rows[ancestors[-1]].indentation >= row.indentation:
            ancestors.pop()
        if ancestors:
            self_times[ancestors[-1]] -= row.wall
        ancestors.append(index)
    for row, self_time in zip(rows, self_times, strict=True):
        tally.add(row.name, self_time)


def _rows(lines: Lines) -> Iterator[tuple[_TreeRow, bool]]:
    """Each row, and whether it came from JSON."""
    is_in_table = has_json = False
    json_lines: list[str] = []
    json_characters = 0
    for raw in lines:
        line = squeezed(raw)
        if _TEXT_MARKER.search(line):
            is_in_table = True
        elif is_in_table and (found := _ROW.fullmatch(raw)):
            user, wall, gap, name = found.groups()
            yield (
                _TreeRow(squeezed(name), len(gap), Decimal(wall), Decimal(user) if user else None),
                False,
            )
            is_in_table = name != "Total"
        elif _JSON_LINE.match(line) and (json_lines or line.startswith("[")):
            has_json |= bool(_JSON_MARKER.search(line))
            json_lines.append(line)
            json_characters += len(line)
            if json_characters > _MAX_JSON_CHARACTERS:
                raise model.Unreadable(
                    f"is past the limit of {_MAX_JSON_CHARACTERS:,} characters of JSON. "
                    "Use MLIR's text output."
                )
    if is_in_table:
        raise model.truncated('its last report has no "Total"')
    if has_json:
        for entries in _json_reports("".join(json_lines)):
            yield from ((row, True) for row in _flattened(entries, 0))


def _json_reports(text: str) -> Iterator[list[_Entry]]:
    # A share of a zero total is printed as C prints it.
    text = re.sub(r'("percentage": ?)-?(?:nan|inf)', r"\g<1>0", text)
    decoder = json.JSONDecoder(parse_float=Decimal)
    position = 0
    while opening := _JSON_OPENING.search(text, position):
        try:
            report, position = decoder.raw_decode(text, opening.start())
            yield msgspec.convert(report, list[_Entry])
        except RecursionError as error:
            raise model.too_deep() from error
        except msgspec.ValidationError as error:
            raise model.Unreadable(
                f"has a malformed entry ({error}). Write the report again."
            ) from error
        except (ValueError, ArithmeticError) as error:
            raise model.truncated("its JSON is unfinished or damaged") from error


def _flattened(entries: list[_Entry], depth: int) -> Iterator[_TreeRow]:
    if depth > model.MAX_NESTING:
        raise model.too_deep()
    for entry in entries:
        if entry.wall:
            user = _checked(entry.user) if entry.user else None
            name = squeezed(entry.name.encode(errors="replace").decode())
            yield _TreeRow(name, depth, _checked(entry.wall), user)
            yield from _flattened(entry.passes, depth + 1)


def _checked(time: _Time) -> Decimal:
    if not re.fullmatch(NUMBER, str(time.duration)):
        raise model.Unreadable(
            "has a duration that is not a plausible number. Write the report again."
        )
    return time.duration
