import os
import subprocess
import threading

from phasewatch_workers.measure.files.cache import Cache
from phasewatch_workers.measure.files.eviction import trim
from phasewatch_workers.measure.git.mirror import Mirror

MIB = 1 << 20


def fill(folder):
    (folder / "content").write_bytes(os.urandom(MIB))


def use(home, key):
    with Cache(home, fresh=False) as cache:
        return cache.folder("builds", key, fill).was_cached


def kept(home):
    return sorted(path.name for path in home.glob("cache/builds/*/"))


def test_what_was_used_longest_ago_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv("PHASEWATCH_CACHE_LIMIT", "3.5M")
    for age, key in enumerate("abc"):
        use(tmp_path, key)
        os.utime(tmp_path / f"cache/builds/{key}.lock", (age, age))
    assert use(tmp_path, "a")
    use(tmp_path, "d")
    assert kept(tmp_path) == ["a", "c", "d"]
    assert not list(tmp_path.glob("cache/builds/b*"))
    assert not use(tmp_path, "b")


def test_what_a_running_job_holds_stays_until_it_ends(tmp_path):
    use(tmp_path, "idle")
    mirror = Mirror(tmp_path, "in use")
    Mirror(tmp_path, "idle")
    with Cache(tmp_path, fresh=False) as cache:
        cache.folder("builds", "held", fill)
        cache.text("counts", "key", lambda: "1")
        trim(tmp_path, 1)
        assert kept(tmp_path) == ["held"]
        assert list(tmp_path.glob("mirrors/*/")) == [mirror.git_dir]
    del mirror
    trim(tmp_path, 1)
    assert [*tmp_path.glob("cache/*/*"), *tmp_path.glob("mirrors/*")] == []


def test_jobs_that_evict_each_others_entries_never_lose_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("PHASEWATCH_CACHE_LIMIT", "1K")
    sizes = []

    def work():
        for _ in range(20):
            with Cache(tmp_path, fresh=False) as cache:
                entry = cache.folder("builds", "shared", fill)
                trim(tmp_path, 1)
                sizes.append((entry.path / "content").stat().st_size)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sizes == [MIB] * 80


def test_a_local_command_keeps_to_the_limit(lab):
    build = 'build.run = "head -c 3000000 /dev/urandom > big"\n'
    repo = lab.repo(build + '[[check]]\nname = "c"\nrun = "true"\n')
    repo.branch("change", files={"note": "another tree"})
    lab.run("compare", "main", "change", cwd=repo.path, env={"PHASEWATCH_CACHE_LIMIT": "5M"})
    assert len(list(lab.home.glob("cache/**/big"))) == 1
    assert int(subprocess.check_output(["du", "-sk", lab.home / "cache"]).split()[0]) <= 5 * 1024
