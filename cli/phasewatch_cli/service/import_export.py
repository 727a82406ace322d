"""Importing files into the service's database, and exporting it."""

import re
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from phasewatch.core.errors import InputError
from phasewatch.imports.files import MAX_FILE_BYTES, read_history
from phasewatch.imports.records import ImportedCommit
from phasewatch.jobs.history.analysis import analyse
from phasewatch.jobs.history.imported import store_imported
from phasewatch.jobs.queue.attempts import first_line
from phasewatch.report.labels import counted
from phasewatch.settings import settings_from_environment
from phasewatch.store import repositories, visibility
from phasewatch.store.database import Database
from phasewatch.store.schema import migrate, open_database
from phasewatch.store.transfer import copy_all, move_in
from phasewatch_cli.named_files import open_seekable, read_whole

# An export is an SQLite database, so that the migrations also bring an old one up to date.
_EXPORT_START = b"SQLite format 3\0"


def import_files(
    paths: Sequence[Path], repository: str | None, *, private: bool | None
) -> list[str]:
    """Stores all of the files or none. Returns what to tell the user.

    `private` hides or publishes every repository that the files are about.
    """
    if repository and not re.fullmatch(r"[\w.-]+/[\w.-]+", repository, re.ASCII):
        raise InputError(f"Write --repository as OWNER/NAME, not {repository!r}.")
    by_repository: dict[str, list[ImportedCommit]] = {}
    left_out: Counter[str] = Counter()
    lines, changed, filled = [], [], []
    with ExitStack() as stack:
        exports = {}
        for path in _files(paths):
            data = _read(path)
            if data is None:
                exports[path] = stack.enter_context(closing(_open_export(path, stack)))
                continue
            imported = read_history(data, str(path))
            if (name := repository or imported.repository) is None:
                raise InputError(f"{path} does not say whose history it is. Add --repository.")
            by_repository.setdefault(name, []).extend(imported.commits)
            left_out[name] += imported.left_out
        database = stack.enter_context(closing(_open_for_long_work()))
        with database.transaction() as session:
            for path, source in exports.items():
                try:
                    with source.reading() as exported:
                        rows, ids = move_in(exported, session)
                except (SQLAlchemyError, ValueError, LookupError) as error:
                    cause = first_line(getattr(error, "orig", error))
                    raise InputError(f"{path} cannot be imported: {cause}.") from error
                lines.append(f"{path}: {counted(rows, 'new row')}.")
                filled += ids
            for name, commits in by_repository.items():
                changed.append(repositories.named_or_new(session, name).id)
                new = store_imported(session, changed[-1], commits)
                total = counted(len({each.sha for each in commits}), "commit")
                lines.append(f"{name}: {total}, {new:,} of them new.")
                if left_out[name]:
                    results = counted(left_out[name], "result")
                    lines.append(f"Left out: {results} of runs that failed or gave no number.")
            for repository_id in dict.fromkeys([*filled, *changed]):
                stored = repositories.lock(session, repository_id)
                if private is not None:
                    stored.published = not private
                lines.append(f"{stored.full_name} is {visibility.in_words(stored)}.")
            changed += [id for id in filled if repositories.lock(session, id).whole_history_due]
        for repository_id in dict.fromkeys(changed):
            analyse(database, repository_id, commits=None)
    return lines


def export(file: Path | None) -> None:
    if file is None and sys.stdout.isatty():
        raise InputError("Name a file to write, as in: phasewatch export backup.db")
    if file and file.exists():
        raise InputError(f"{file} exists already. Name another file.")
    with ExitStack() as stack:
        source = stack.enter_context(closing(_open_for_long_work()))
        try:
            folder = tempfile.TemporaryDirectory(dir=file.absolute().parent if file else None)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from error
        draft = Path(stack.enter_context(folder)) / "export.db"
        with closing(Database(f"sqlite:///{draft}")) as target:
            migrate(target)
            with source.snapshot() as connection, target.transaction() as session:
                copy_all(connection, session.connection())
        if file:
            # It holds private repositories' data.
            draft.chmod(0o600)
            draft.rename(file)
        else:
            shutil.copyfileobj(stack.enter_context(draft.open("rb")), sys.stdout.buffer)


def _open_for_long_work() -> Database:
    return open_database(settings_from_environment(), stall_limit_s=3600)


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = sorted([*path.rglob("*.json"), *path.rglob("data.js")]) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} has no .json file and no data.js.")
        yield from found


def _read(path: Path) -> bytes | None:
    """None for an export."""
    with open_seekable(path, MAX_FILE_BYTES) as file:
        is_export = file.read(len(_EXPORT_START)) == _EXPORT_START
        return None if is_export else read_whole(file, path, MAX_FILE_BYTES)


def _open_export(path: Path, stack: ExitStack) -> Database:
    """A copy, since an old export must be migrated first."""
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "export.db"
    try:
        # The backup also takes in a live database's write-ahead log.
        with closing(sqlite3.connect(path)) as original, closing(sqlite3.connect(copy)) as backup:
            original.backup(backup)
            [verdict] = backup.execute("PRAGMA quick_check(1)").fetchone()
            backup.execute("SELECT version_num FROM alembic_version")
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise InputError(f"{path} is damaged, or not an export of phasewatch: {verdict}.")
    database = Database(f"sqlite:///{copy}")
    try:
        migrate(database)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return database
