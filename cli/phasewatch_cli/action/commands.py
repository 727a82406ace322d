"""phasewatch action STEP. Each is a process of its own, so that `measure` never holds the token."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from phasewatch.core.errors import PassingFault, PhasewatchError
from phasewatch_cli.action import log
from phasewatch_cli.console import ExitStatus, explaining_faults

app = typer.Typer(help="The steps of the GitHub Action.", no_args_is_help=True)


@app.command()
def start() -> None:
    """Plan and fetch, answer a comment, or post another job's result, as the mode says."""
    from phasewatch_cli.action import perf_comments, plan, post_result
    from phasewatch_cli.action.api import patiently

    with _step() as job:
        work = {"measure": plan.plan, "answer": perf_comments.answer, "post": post_result.relay}
        patiently(lambda: work[job.mode](job))


@app.command()
def fetch_large_files() -> None:
    """Download the Git LFS files that the restored cache does not hold."""
    from phasewatch_cli.action import plan
    from phasewatch_cli.action.api import patiently

    with _step() as job:
        patiently(lambda: plan.fetch_large_files(job))


@app.command()
def measure() -> None:
    """Measure what was planned."""
    from phasewatch_cli.action import measure

    with _step() as job:
        measure.measure_plan(job)


@app.command()
def finish() -> None:
    """Write the summary, the outputs and the comment, and fail if the config says so."""
    from phasewatch_cli.action import finish

    with _step() as job:
        passed = finish.conclude(job)
    if not passed:
        raise typer.Exit(ExitStatus.REGRESSION)


@contextmanager
def _step() -> Iterator[Any]:
    """Gives the ActionJob, and turns errors into annotations."""
    from phasewatch_cli.action.job import ActionJob

    try:
        with explaining_faults():
            yield ActionJob.from_environment()
    except typer.Exit:
        raise
    except PhasewatchError as error:
        log.annotate("error", str(error))
        raise typer.Exit(ExitStatus.BAD_INPUT) from error
    except PassingFault as error:
        log.annotate("error", f"{error} That is not the pull request's fault. Re-run the job.")
        raise typer.Exit(ExitStatus.RUN_FAILED) from error
    except Exception as error:
        # Even a traceback can quote a pull request's text.
        log.say(traceback.format_exc())
        raise typer.Exit(ExitStatus.RUN_FAILED) from error
