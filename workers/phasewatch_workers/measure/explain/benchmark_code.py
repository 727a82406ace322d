"""A digest of each benchmark's own code, by which an edit to it is told from one to the compiler.

Its code is each function of the harness's files that spells its name out, and all that those use
from such files in their folder. So a new benchmark or test beside it changes nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from posixpath import dirname
from typing import NamedTuple

from phasewatch.core.config.harnesses import Harness
from phasewatch.core.records import stable_digest
from phasewatch.core.text import decode_output
from phasewatch_workers.measure.explain.edits.functions import Outline, outlines, suffix_of
from phasewatch_workers.measure.git.repository import Commit, GitError, Revision
from phasewatch_workers.measure.host.workbench import Workbench

_MAX_FILES = 300
_WORD = re.compile(r"\w+")
# These stand before a `=` too, and name no constant.
_KEYWORDS = frozenset(
    {"var", "const", "constexpr", "static", "auto", "int", "char", "str", "string"}
)


class _Definition(NamedTuple):
    folder: str
    name: str
    digest: str
    text: str


def code_digests(
    bench: Workbench, revision: Revision, harness: Harness, names: Sequence[str]
) -> dict[str, str]:
    """By name. They are empty for an installed program."""
    if not isinstance(revision, Commit):
        return dict.fromkeys(names, "")
    paths = _sources(revision, harness)
    texts = [revision.repository.read_file(revision.sha, path) or b"" for path in paths]
    found = outlines(bench, [*zip(map(suffix_of, paths), texts, strict=True)])
    definitions = [
        each for file in zip(paths, texts, found, strict=True) for each in _definitions(*file)
    ]
    by_name = defaultdict[tuple[str, str], list[_Definition]](list)
    for each in definitions:
        by_name[each.folder, each.name].append(each)
    roots = {name: "".join(re.findall(harness.root, name)[:1]) or name for name in names}
    digests = {}
    for root in set(roots.values()):
        spelled = re.compile(rf"(?<!\w){re.escape(root)}(?!\w)")
        # A name that is put together at run time may come from any of them.
        own = {e for e in definitions if root in e.text and spelled.search(e.text)} or {
            *definitions
        }
        pending = list(own)
        while pending:
            user = pending.pop()
            words = set(_WORD.findall(user.text))
            new = {each for word in words for each in by_name.get((user.folder, word), ())} - own
            own |= new
            pending += new
        digests[root] = stable_digest(sorted(each.digest for each in own))
    return {name: digests[root] for name, root in roots.items()}


def _sources(commit: Commit, harness: Harness) -> list[str]:
    globs = [f":(top){glob}" for glob in harness.sources]
    with suppress(GitError):
        found = commit.repository.git("grep", "-lzIE", harness.marker, commit.sha, "--", *globs)
        paths = [each.partition(":")[2] for each in found.split("\0") if each]
        return sorted(paths, key=lambda path: "bench" not in path.lower())[:_MAX_FILES]
    return []


def _definitions(path: str, source: bytes, outline: Outline) -> Iterator[_Definition]:
    folder, lines = dirname(path), decode_output(source).split("\n")
    outside = list(lines)
    for each in outline.functions:
        own = slice(each.first_line - 1, each.last_line)
        yield _Definition(folder, each.word, str(each.digest), "\n".join(lines[own]))
        outside[own] = [""] * len(outside[own])
    for paragraph in re.split(r"\n\s*\n", "\n".join(outside)):
        starts = (line.partition("=")[0] for line in paragraph.split("\n") if "=" in line)
        digest = stable_digest(paragraph.split())
        for name in {word for start in starts for word in _WORD.findall(start)} - _KEYWORDS:
            yield _Definition(folder, name, digest, paragraph)
