"""Whether a workload uses anything of the side that it is meant to measure."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phasewatch.core.config.placeholders import names_in
from phasewatch.core.notes.kinds import NoteKind
from phasewatch.core.results import Subject
from phasewatch.core.runtime.interpreters import OCAML_BYTECODE, opaque_interpreter
from phasewatch_workers.measure.engines.interface import Counts
from phasewatch_workers.measure.git.repository import Installed
from phasewatch_workers.measure.run.runnable import Runnable


def watched(runnable: Runnable) -> Runnable:
    """The same, but with the paths whose use the engine is to report."""
    workload, revision = runnable.case.workload, runnable.side.revision
    # An unmeasured command may have copied the compiler anywhere, and the launcher opens stdin.
    unwatched = [*workload.setup, *workload.edit, *filter(None, [workload.stdin])]
    if _names_own_files(runnable, [*unwatched, workload.cwd] if workload.setup else unwatched):
        return runnable
    # The side's own link may lead to an installed program, which is all that an engine sees.
    if any(words[0].startswith(("{compiler}", "{src}/")) for words in runnable.commands):
        return runnable
    paths = [runnable.bench.path(name) for name in runnable.own_mounts]
    if isinstance(revision, Installed):
        if revision.path is None:
            return runnable
        paths += [str(revision.path), str(revision.path.resolve())]
    return replace(runnable, own_paths=list(dict.fromkeys(paths)))


def foreign_subjects(runnable: Runnable, counts: Counts | None) -> Sequence[Subject]:
    """The subjects whose numbers say nothing about this side, since none of its code ran."""
    texts, variant = runnable.case.workload.texts(), runnable.case.variant
    afterwards = [text for key in ("after", "measure", "program") for text in texts.pop(key)]
    is_used = counts.used_own_paths if counts else None
    if is_used is None:
        # No engine has watched the run. But what it never names, it cannot find.
        during = [text for words in texts.values() for text in words]
        is_used = _names_own_files(runnable, [*during, *variant.flags, *variant.env.values()])
    if is_used or not runnable.own_paths:
        return ()
    return [Subject.COMPILER] if _names_own_files(runnable, afterwards) else list(Subject)


def without_interpreters_calls(runnable: Runnable, counts: Counts) -> Counts:
    """They would be offered as phases and as guilty calls, and say nothing about the compiler."""
    name = None if set(counts.runtimes) - {"OCaml"} else opaque_interpreter(counts.functions)
    # OCaml links its interpreter into the compiler's own program.
    if not name or (name != OCAML_BYTECODE and _ran_own_program(runnable, counts)):
        return counts
    note = NoteKind.OPAQUE_INTERPRETER.note(interpreter=name)
    return replace(counts, calls=None, warnings=[*counts.warnings, note])


def _ran_own_program(runnable: Runnable, counts: Counts) -> bool:
    """Then the interpreter is itself what is being measured."""
    revision = runnable.side.revision
    if isinstance(revision, Installed) and revision.path and not _is_script(revision.path):
        return True
    # A library of its own is only a module that the script has loaded.
    return counts.reach is None or any(not path.endswith(".so") for path in counts.reach.code)


def _is_script(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) != b"\x7fELF"
    return False


def _names_own_files(runnable: Runnable, texts: Iterable[str]) -> bool:
    # Also without braces, as in `../src`.
    text = " ".join(texts)
    named = re.search(rf"(?<![\w-])({'|'.join(runnable.own_mounts)})(?![\w-])", text)
    return bool(named) or "compiler" in names_in(text)
