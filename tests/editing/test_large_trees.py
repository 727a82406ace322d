"""An edit costs no reading of the other files, and what is remembered of them stays true."""

import os
import stat

import pytest

from phasewatch.core.config.globs import matcher
from phasewatch_workers.measure.files import digests, trees
from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.git.sources import matching, paths_for, with_link_targets

FILES = ("top", "a/one.c", "a/two.c", "a/deep/three.c", "ab/four.c", "b/five.h")


@pytest.fixture
def tree(tmp_path):
    for name in FILES:
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(name[-3:])
    (tmp_path / "tree/b/link").symlink_to("../a/deep")
    return tmp_path / "tree"


@pytest.fixture
def read(monkeypatch):
    """The names of the files that were hashed for a remembered digest."""
    names = []

    def digest_file(path):
        names.append(os.path.basename(path))
        return trees.digest_file(path)

    monkeypatch.setattr(digests, "digest_file", digest_file)
    return names


@pytest.fixture
def settled(monkeypatch, tmp_path):
    """Files count as settled at once. Call it to wait for the file system's clock to move on."""
    monkeypatch.setattr(digests, "SETTLED_AFTER_S", 0)

    def wait():
        (clock := tmp_path / "clock").touch()
        started_ns = clock.stat().st_ctime_ns
        while clock.stat().st_ctime_ns == started_ns:
            clock.touch()

    return wait


def overwrite_keeping_size_and_date(file):
    before = file.stat()
    file.write_text("?" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def swap(first, second):
    first.rename(aside := first.with_name("aside"))
    second.rename(first)
    aside.rename(second)


CHANGES = {
    "content": lambda tree: overwrite_keeping_size_and_date(tree / "a/one.c"),
    "removal": lambda tree: (tree / "a/deep/three.c").unlink(),
    "new file": lambda tree: (tree / "new").touch(),
    "mode": lambda tree: (tree / "top").chmod(0o755),
    "name": lambda tree: (tree / "top").rename(tree / "top2"),
    "folders": lambda tree: swap(tree / "ab", tree / "b"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_remembered_digest_follows_each_change_and_reads_only_that(tree, read, settled, change):
    memo = tree.with_name("memo")
    settled()
    before = digests.remembered_digest(tree, memo)
    read.clear()
    assert (digests.remembered_digest(tree, memo), read) == (trees.digest_tree(tree), [])

    CHANGES[change](tree)

    assert before != digests.remembered_digest(tree, memo) == trees.digest_tree(tree)
    assert len(read) <= 1


@pytest.mark.parametrize("doubt", ["just written", "restart", "damaged memo"])
def test_every_file_is_read_again_where_its_dates_prove_nothing(
    tree, read, settled, monkeypatch, doubt
):
    memo = tree.with_name("memo")
    if doubt == "just written":
        monkeypatch.setattr(digests, "SETTLED_AFTER_S", 3600)
    settled()
    digest = digests.remembered_digest(tree, memo)
    if doubt == "restart":
        monkeypatch.setattr(digests, "_boot", lambda: b"another")
    elif doubt == "damaged memo":
        memo.write_bytes(memo.read_bytes().replace(digest.encode(), b"0" * len(digest)))
    read.clear()

    assert digests.remembered_digest(tree, memo) == digest
    assert len(read) == len(FILES)


def test_an_entry_that_is_known_to_be_whole_is_made_again_once_damaged(tree, tmp_path, settled):
    def entry():
        with Cache(tmp_path, fresh=False) as cache:
            return cache.folder("trees", "key", lambda to: trees.copy_tree(tree, to))

    path = entry().path
    settled()
    assert entry().was_cached
    overwrite_keeping_size_and_date(path / "top")

    assert not entry().was_cached
    assert (path / "top").read_text() == "top"


def test_the_next_process_knows_an_installed_file_until_it_changes(
    tree, read, settled, monkeypatch
):
    def in_a_new_process():
        monkeypatch.setattr(digests, "_installed", {})
        with digests.remembering_installed_files(tree.with_name("memo")):
            return digests.digest_installed_file(tree / "top")

    settled()
    first = in_a_new_process()
    assert (in_a_new_process(), read) == (first, ["top"])
    overwrite_keeping_size_and_date(tree / "top")
    assert first != in_a_new_process() == trees.digest_file(tree / "top")


@pytest.mark.parametrize(
    "glob", [".", "top", "a", "./a/deep/", "a/*.c", "a*/*.c", "**/*.h", "{a/deep,b}/*", "b/link"]
)
def test_a_glob_finds_the_same_in_its_own_folders_as_in_the_whole_tree(tree, glob):
    everywhere = [*filter(matcher([glob]), trees.list_tree(tree))]
    assert matching(paths_for(tree, [glob]), [glob], "inputs") == everywhere


def test_a_glob_reads_no_other_folder_but_follows_a_link_there(tree):
    assert [path for path in paths_for(tree, ["b/*"]) if path.startswith("a/")] == []
    assert with_link_targets(tree, "/", ["b/link"]) == ["b/link", "a/deep", "a/deep/three.c"]


@pytest.mark.parametrize(
    ("name", "mode", "mended"),
    [("a/deep", 0o600, 0o700), ("top", 0o400, 0o600), ("top", 0o4700, 0o700), (".", 0o500, 0o700)],
)
def test_permissions_are_touched_only_where_some_are_wrong(tree, settled, name, mode, mended):
    before = (tree / "a/one.c").stat().st_ctime_ns
    settled()
    trees.reclaim(tree)
    assert (tree / "a/one.c").stat().st_ctime_ns == before

    (tree / name).chmod(mode)
    trees.reclaim(tree)

    assert stat.S_IMODE((tree / name).stat().st_mode) == mended
