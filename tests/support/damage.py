"""What crashes, stray commands and other programs do to a PHASEWATCH_HOME."""

import shutil
from contextlib import suppress


def garble(file):
    file.chmod(0o644)
    file.write_bytes(bytes(file.stat().st_size))


def cut_short(file):
    file.chmod(0o644)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def delete(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


# A name, the files of a home that it befalls, and how.
DAMAGES = {
    "garbled pack": ("mirrors/*/objects/pack/*.pack", garble),
    "short index": ("mirrors/*/objects/pack/*.idx", cut_short),
    "lost packs": ("mirrors/*/objects/pack/*", delete),
    "garbled refs": ("mirrors/*/refs/*/*", garble),
    "garbled HEAD": ("mirrors/*/HEAD", garble),
    "garbled config": ("mirrors/*/config", garble),
    "short record": ("cache/builds/*/record.json", cut_short),
    "lost compiler": ("cache/builds/*/src/compiler.sh", delete),
    "garbled compiler": ("cache/builds/*/src/compiler.sh", garble),
}


def damage(home, name):
    """How many files it befell."""
    glob, harm = DAMAGES[name]
    count = 0
    for path in list(home.glob(glob)):
        with suppress(OSError):
            harm(path)
            count += 1
    return count


def fill(file):
    with suppress(OSError), file.open("ab", buffering=0) as output:
        while output.write(bytes(1 << 16)):
            pass
