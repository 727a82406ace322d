import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.engines import report_files
from phasewatch_workers.measure.engines.interface import CountRequest

REQUEST = CountRequest(phases={"parse": ["parse"]}, functions=True)
GOOD = b"start\nphase 1 10 2 64 4 0\nfunction 10 parse\nmatch 0 parse\nallocator\nend\n"


def test_the_report_that_the_others_spoil_is_a_good_one(counter, tmp_path):
    (tmp_path / "a.counts").write_bytes(GOOD)

    assert counter.read(tmp_path, REQUEST).phases["parse"].allocated_bytes == 64


@pytest.mark.parametrize("before", [0, 1000, 2**16 - 1, 2**16])
def test_the_limit_of_a_line_is_the_same_wherever_it_starts(tmp_path, before):
    def last_line(size_bytes):
        (tmp_path / "a").write_bytes(b"\n" * before + b"x" * (size_bytes - 1) + b"\n")
        return list(report_files.LineReader(tmp_path).lines("a"))[before:]

    assert last_line(2**20) == ["x" * (2**20 - 1)]
    with pytest.raises(MeasurementError, match="does not end"):
        last_line(2**20 + 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"end\n", b"", "never finished"),
        (b"end\n", b"en", "does not end"),
        (b"end\n", b"exec\n", "could not run"),
        (b"start\n", b"start\nstart\n", "never finished"),
        (b"start\n", b"", "outside any process"),
        (b"phase 1", b"phase 2", "not asked for"),
        (b"match 0", b"match 1", "not asked for"),
        (b" 64 ", b" -64 ", "not a number"),
        (b" 64 ", " ٦٤ ".encode(), "not a number"),
        pytest.param(b" 64 ", b" " + b"9" * 5000 + b" ", "not a number", id="huge number"),
        pytest.param(b"0 parse", b"0 " + b"x" * 2**21, "does not end", id="huge line"),
        (b" 64 ", b" ", "does not write"),
        (b"function 10", b"function 11", "do not add up"),
        (b"allocator", b"\xff\0", "does not write"),
        (b"allocator", b"step fork 5 5 1", "counts of its kind"),
        (b"allocator", b"step fly 5 5 1 1", "record of waits"),
        (b"allocator", b"step read 5 5 1 1\nstep end 4 5 0 0", "backwards"),
        (b"allocator", b"lane 5 0 1 1", "record of waits"),
    ],
)
def test_a_spoiled_report_is_refused(counter, tmp_path, old, new, message):
    (tmp_path / "a.counts").write_bytes(GOOD.replace(old, new))

    with pytest.raises(MeasurementError, match=message):
        counter.read(tmp_path, REQUEST)


def make_huge(path):
    path.touch()
    os.truncate(path, 2**31)


def link_outside(path):
    outside = path.parent.parent / "outside"
    outside.write_bytes(GOOD)
    path.symlink_to(outside)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, make_huge, link_outside])
def test_only_plain_files_of_a_sane_size_are_read(counter, tmp_path, make):
    report_dir = tmp_path / "report"
    report_dir.mkdir()
    make(report_dir / "a.counts")
    make(report_dir / "a.log")

    with pytest.raises(MeasurementError, match=r"plain file|larger than"):
        counter.read(report_dir, REQUEST)
    assert counter.log(report_dir) == ""


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_FILES", 2, "over 2 files"), ("MAX_TOTAL_BYTES", 200, "exceed 200 bytes")],
)
def test_many_reports_share_one_limit(counter, tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(report_files, limit, value)
    for name in "abc":
        (tmp_path / f"{name}.counts").write_bytes(GOOD)

    with pytest.raises(MeasurementError, match=message):
        counter.read(tmp_path, REQUEST)


def test_harmless_messages_are_left_out_of_the_log(counter, tmp_path):
    (tmp_path / "a.log").write_text(
        "==7== brk segment overflow in thread #1: can't grow to 0x4a3f000\n"
        "==7== (see section Limitations in user manual)\n"
        "==7== \n"
        "==7== Process terminating with default action of signal 11 (SIGSEGV)\n"
    )

    assert counter.log(tmp_path) == "Process terminating with default action of signal 11 (SIGSEGV)"


WORDS = st.sampled_from([*GOOD.split(), b"exec", b"open", b"page", b"threads", b"waited", b""])
LINES = st.lists(WORDS | st.binary(max_size=4), max_size=7).map(b" ".join)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(LINES, max_size=3), st.integers(0, 6))
def test_any_report_is_refused_or_adds_up(counter, extra_lines, place):
    lines = GOOD.splitlines()
    lines[place:place] = extra_lines
    with tempfile.TemporaryDirectory() as folder, suppress(MeasurementError):
        Path(folder, "a.counts").write_bytes(b"\n".join(lines) + b"\n")

        counts = counter.read(Path(folder), REQUEST)

        by_phase = sum(tally.instructions for tally in counts.phases.values())
        assert by_phase == sum(counts.functions.values()) == counts.total.instructions
