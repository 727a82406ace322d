"""The toy compilers of examples/languages, each in a repository of its own."""

import os
import random
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.support.paths import ROOT

TOYS = ROOT / "examples" / "languages"
LANGUAGES = sorted(path.name for path in TOYS.iterdir() if path.is_dir())
# The test command puts ocamlopt and zig in the virtual environment.
_OUR_PROGRAMS = Path(sys.executable).parent, Path(find_spec("ziglang").origin).parent
SEARCH_PATH = os.pathsep.join([*map(str, _OUR_PROGRAMS), os.environ["PATH"]])
# As many as make each toy about 1% slower, and Go's 2%.
RECHECKS = {
    "c": 6200,
    "cpp": 4700,
    "d": 6700,
    "go": 24000,
    "haskell": 4500,
    "java": 20000,
    "javascript": 7500,
    "ocaml": 6000,
    "python": 1200,
    "rust": 4000,
    "zig": 3400,
}


def source_program(statements=20_000):
    chance = random.Random(1)
    return "".join(
        f"v{n} = v{chance.randrange(n + 1)} + v{chance.randrange(n + 1)}\n"
        for n in range(statements)
    )


def toy_files(language, rechecks=0):
    return {
        path.name: re.sub(r"(?i)(rechecks(: usize)? = )0", rf"\g<1>{rechecks}", path.read_text())
        for path in (TOYS / language).iterdir()
        if path.is_file()
    }


def toy_repository(lab, language):
    """Its branch `slower` does more work in the phase `check`."""
    files = toy_files(language) | {"program.txt": source_program(), "Makefile": None}
    repo = lab.repo(files=files, name=language)
    repo.branch("slower", files=toy_files(language, RECHECKS[language]))
    return repo


def newest_python():
    """The one that scripts/install-newest-python brings. It needs conda, so it may be absent."""
    newest = Path(sys.prefix, "newest-python/bin/python3")
    return newest if newest.exists() else Path(sys.executable)
