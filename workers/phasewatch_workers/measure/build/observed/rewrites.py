"""A tree whose build changes the checked-out files, as `patch` does, cannot be built on."""

import hashlib
from contextlib import suppress
from pathlib import Path

from phasewatch.core.errors import MeasurementError
from phasewatch_workers.measure.build.observed.ledger import Ledger
from phasewatch_workers.measure.build.observed.outside import printable
from phasewatch_workers.measure.files.untrusted import open_untrusted

_MAX_BYTES = 64 << 20


def note_rewrites(ledger: Ledger, work: Path) -> None:
    """A file that was written with the content that it had, such as a lock file, is no flaw."""
    for path in ledger.touched:
        folder, _, within = path.partition("/")
        blob = ledger.files.get(within, "").partition(" ")[2] if folder == "src" else ""
        if not (ledger.flaw or _has_content(work / folder, within, blob)):
            ledger.flaw = f"the build rewrites `{printable(path)}`"


def _has_content(folder: Path, path: str, blob: str) -> bool:
    with suppress(MeasurementError), open_untrusted(folder, path, _MAX_BYTES) as file:
        data = file.read()
        stored = b"blob %d\0%b" % (len(data), data)
        return blob in (hashlib.new(name, stored).hexdigest() for name in ("sha1", "sha256"))
    return False
