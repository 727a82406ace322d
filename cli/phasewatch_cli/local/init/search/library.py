"""A compiler that is not installed may have to be told where its own library is."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from phasewatch_cli.local.init.reading.files import is_plain
from phasewatch_cli.local.init.reading.samples import is_aside
from phasewatch_cli.local.init.search.runner import Attempt, CallShape, quoted

_MAX_FOLDERS = 2
# As in "cannot find 'object.d'" or "sys/types.h: No such file". A whole path was found.
_FILE_NAME = re.compile(r"(?<![\w./+-])\w[\w/+-]{0,80}\.\w{1,8}(?![\w/])")


def missed_folders(failures: Sequence[Attempt], paths: Iterable[str]) -> list[str]:
    """The repository's folders that hold files which the compiler could not find."""
    names = Counter(name for each in failures for name in set(_FILE_NAME.findall(each.log)))
    folders = Counter[str]()
    for path in sorted(path for path in paths if is_plain(path) and not is_aside(path)):
        for slash in re.finditer("/", path):
            folders[path[: slash.start()]] += names[path[slash.end() :]]
    return [folder for folder, _ in (+folders).most_common(_MAX_FOLDERS)]


def searching(folder: str, shape: CallShape) -> CallShape:
    """Adds -I for the folder. It is under {src}, so each side uses its own library."""
    return shape.adding(quoted(f"-I{{src}}/{folder}"))
