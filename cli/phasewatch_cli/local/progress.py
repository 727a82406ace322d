"""Showing what a local run is doing: a live bar on a terminal, and plain lines anywhere else."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import typer

from phasewatch.frozen import frozen
from phasewatch.report.text_safety import printable, shorten
from phasewatch_workers.measure.host.workbench import Progress, StepOutput

# Where no line can be rewritten, a build's state is told first after this long, and then ever
# more seldom.
_FIRST_NEWS_S, _LONGEST_SILENCE_S = 5, 60
_MAX_LINE_LENGTH = 200


@frozen
class Display:
    show: Callable[[Progress], None]
    log: Callable[[str], None]
    follow: Callable[[StepOutput], None]
    # Prints a line that stays.
    tell: Callable[[str], None]


def say(line: str) -> None:
    typer.echo(printable(line), err=True)


class _BuildNews:
    """Of the one build that is running."""

    def __init__(self, stream: Callable[[str], None] | None) -> None:
        self._stream = stream
        self._latest, self._due_at_s = "", _FIRST_NEWS_S

    def take(self, output: StepOutput) -> str:
        """Its state in one line, which is empty once it has ended."""
        if self._stream:
            for line in output.lines:
                self._stream(line)
        self._latest = next((each for each in reversed(output.lines) if each.strip()), self._latest)
        if output.has_ended:
            self._latest, self._due_at_s = "", _FIRST_NEWS_S
            return ""
        times = _clock(output.elapsed_s)
        if output.expected_s and output.expected_s >= max(1, output.elapsed_s):
            times += f" of about {_clock(output.expected_s)}"
        latest = shorten(printable(self._latest.strip()[: 2 * _MAX_LINE_LENGTH]), _MAX_LINE_LENGTH)
        return f"{output.title}, {times}{': ' if latest else ''}{latest}"

    def say_now_and_then(self, output: StepOutput) -> None:
        if (state := self.take(output)) and output.elapsed_s >= self._due_at_s:
            self._due_at_s += min(self._due_at_s, _LONGEST_SILENCE_S)
            say(state)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:").removeprefix("0")


def _is_terminal() -> bool:
    """Rich is slow to load, so it is asked only where it may say yes."""
    is_forced = "FORCE_COLOR" in os.environ or "TTY_COMPATIBLE" in os.environ
    if not (is_forced or (sys.stderr and sys.stderr.isatty())):
        return False
    from rich.console import Console

    return Console(stderr=True).is_terminal


@contextmanager
def progress_display(*, verbose: bool = False, is_terse: bool = False) -> Iterator[Display]:
    """`is_terse` is for many commits, where a line for each count would hide the results."""
    if not _is_terminal():

        def log_plainly(text: str) -> None:
            if verbose or not is_terse or text.startswith(("Building", "Fetching", "Running")):
                say(text.partition("\n")[0])

        news = _BuildNews(say if verbose else None)
        yield Display(lambda _: None, log_plainly, news.say_now_and_then, say)
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as ProgressBar
    from rich.text import Text

    console = Console(stderr=True)
    step = TextColumn("{task.description}", markup=False)
    bar = ProgressBar(BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), step)
    task = bar.add_task("")

    def print_above(line: str) -> None:
        console.print(Text(printable(line)), soft_wrap=True)

    news = _BuildNews(print_above if verbose else None)
    with Live(bar, console=console, transient=True, refresh_per_second=10) as live:

        def show(progress: Progress) -> None:
            text = shorten(printable(progress.step), 75 if is_terse else 50)
            # A bar that is full stops its clock, and more steps may yet be found.
            total = max(progress.total, progress.done + 1)
            bar.update(task, description=text, completed=progress.done, total=total)

        def log(text: str) -> None:
            # Why the wait will be longer than it could be is worth a line that stays.
            if verbose or " from scratch, since " in text or "Fetching the submodule" in text:
                print_above(text.partition("\n")[0])

        def follow(output: StepOutput) -> None:
            state = news.take(output)
            live.update(Group(bar, Text(state, "dim", no_wrap=True, overflow="ellipsis")))

        yield Display(show, log, follow, print_above)
