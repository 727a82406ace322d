"""Streams the events of a Chrome trace in batches, so the file is never in memory whole."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from phasewatch_workers.measure.phases import model

# Small enough for a batch to stay in the processor's cache while its columns are read.
CHUNK_CHARACTERS = 1 << 18
MAX_PIECE_CHARACTERS = 1 << 24  # of one event, or of what comes before or after the events

_EVENTS_KEY = re.compile(r'"traceEvents"\s*+:\s*+\[')
_KEY_OR_BARE_LIST = re.compile(rf"{_EVENTS_KEY.pattern}|^[ \t]*+\[(?=\s*+[{{\]])", re.MULTILINE)
_LAST_BETWEEN_EVENTS = re.compile(r'.*,(?=\s*+\{\s*+"[a-z])', re.DOTALL)
_CUT_SHORT = "the trace ends in the middle"


class TraceEvent(msgspec.Struct, gc=False):
    """The fields that matter. The decoder skips the others, `args` above all, without a copy."""

    ph: str = ""
    name: str = ""
    ts: float = math.nan
    dur: float = math.nan
    pid: int | str | None = None
    tid: int | str | None = None
    cat: str | None = None
    id: int | str | None = None


class _EventByPass(TraceEvent, gc=False):
    """LLVM's older pass manager, which still runs its back end, names a pass only in `args`."""

    args: Any = None

    def __post_init__(self) -> None:
        if self.name in ("RunPass", "RunLoopPass") and isinstance(self.args, dict):
            detail = self.args.get("detail")
            self.name = detail if detail and isinstance(detail, str) else self.name


_Decoder = msgspec.json.Decoder[list[Any]]


def event_batches(text: TextIO, by_pass: bool = False) -> Iterator[list[TraceEvent]]:
    decoder: _Decoder = msgspec.json.Decoder(
        list[_EventByPass] if by_pass else list[TraceEvent], strict=False
    )
    pending, is_in_object = _skip_to_events(text)
    while True:
        # A chunk grows with what is pending, so that a long event costs linear time.
        chunk = text.read(max(CHUNK_CHARACTERS, len(pending)))
        pending += chunk
        if chunk and (guessed := _cut_by_guess(pending, decoder)):
            events, pending = guessed
            yield events
            continue
        cut = _cut_by_depth(pending)
        if cut is None:
            if not chunk:
                raise model.truncated(_CUT_SHORT)
            _check_size(pending, "an event")
            continue
        yield _decode_leniently(pending[:cut], decoder)
        is_last, pending = pending[cut] != ",", pending[cut + 1 :]
        if is_last:
            _check_ending(pending + text.read(MAX_PIECE_CHARACTERS + 1), is_in_object)
            return


def _skip_to_events(text: TextIO) -> tuple[str, bool]:
    """What was read past the list's opening bracket, and whether an object holds that list."""
    head = ""
    while chunk := text.read(max(CHUNK_CHARACTERS, len(head))):
        head += chunk
        opening = _EVENTS_KEY if head.lstrip().startswith("{") else _KEY_OR_BARE_LIST
        if found := opening.search(head):
            return head[found.end() :], "traceEvents" in found[0]
        _check_size(head, "text before its events")
    if head.lstrip().startswith(("{", "[")) and not head.rstrip().endswith(("}", "]")):
        raise model.truncated(_CUT_SHORT)
    raise model.Absent('is in an unknown format: it has no "traceEvents" list. Check the path.')


def _cut_by_guess(pending: str, decoder: _Decoder) -> tuple[list[TraceEvent], str] | None:
    """Cut at what looks like the last comma between events.

    What precedes a wrong guess, inside a string or an event, is not valid JSON. So a guess
    that decodes is right.
    """
    comma = _LAST_BETWEEN_EVENTS.match(pending)
    if not comma:
        return None
    cut = comma.end() - 1
    try:
        return decoder.decode(f"[{pending[:cut]}]"), pending[cut + 1 :]
    except (msgspec.MsgspecError, RecursionError):
        return None


def _cut_by_depth(pending: str) -> int | None:
    """The index of the list's closing bracket or, before that, of the last comma between events."""
    unescaped = pending.encode("ascii", "replace").replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(unescaped, np.uint8)
    outside_strings = ~np.logical_xor.accumulate(codes == ord('"'))

    def found(characters: bytes) -> NDArray[np.bool_]:
        is_one: NDArray[np.bool_] = np.logical_or.reduce([codes == code for code in characters])
        return is_one & outside_strings

    depth = np.cumsum(found(b"[{").astype(np.int8) - found(b"]}"), dtype=np.int32)
    if depth.max(initial=0) > model.MAX_NESTING:
        raise model.too_deep()
    if (is_closed := depth < 0).any():
        return int(is_closed.argmax())
    commas = np.flatnonzero(found(b",") & (depth == 0))
    return int(commas[-1]) if commas.size else None


def _decode_leniently(events: str, decoder: _Decoder) -> list[TraceEvent]:
    listed = f"[{events.rstrip().removesuffix(',')}]"
    try:
        try:
            return decoder.decode(listed)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # Hand-written tracers leave tabs and half characters in their strings.
            loose = json.loads(listed, strict=False)
            converted: list[TraceEvent] = msgspec.convert(loose, decoder.type, strict=False)
            return converted
    except msgspec.ValidationError as error:
        # The index in the message counts from the batch's start, which would mislead.
        cause = re.sub(r"\$\[\d+\]\.?", "", str(error)).removesuffix(" - at ``")
        raise model.Unreadable(
            f"has a malformed event ({cause}). Write the trace again."
        ) from error
    except ValueError as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "a bad value"
        raise model.Unreadable(f"is not valid JSON ({cause}). Write the trace again.") from error


def _check_ending(rest: str, is_in_object: bool) -> None:
    _check_size(rest, "text after its events")
    if is_in_object:
        end = _cut_by_depth(rest.replace(",", " "))
        if end is None:
            raise model.truncated(_CUT_SHORT)
        rest = rest[end:]
    if '"ph"' in rest:
        raise model.Unreadable("holds more than one trace. Write each to a file of its own.")


def _check_size(piece: str, what: str) -> None:
    if len(piece) > MAX_PIECE_CHARACTERS:
        raise model.Unreadable(
            f"has {what} past the limit of {MAX_PIECE_CHARACTERS:,} characters. Is it a trace?"
        )
