"""Our copies of remote repositories, and the URLs that they are fetched from."""

import base64
import hashlib
import os
import re
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

from phasewatch_workers.measure.files.locks import locked
from phasewatch_workers.measure.git.repository import GitError, Repository, run_git

_ALL_REFS = ("+HEAD:refs/default", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class Mirror(Repository):
    """Our own bare copy of a remote repository."""

    def __init__(self, home: Path, key: str) -> None:
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:24]
        super().__init__(home.resolve() / "mirrors" / f"{name}.git", url="")
        self._token: str | None = None
        # While this object lives, eviction leaves the mirror alone.
        holding, hold = ExitStack(), self.git_dir.with_suffix(".held")
        holding.enter_context(locked(hold, exclusive=False))
        weakref.finalize(self, holding.close)
        os.utime(hold)
        with locked(self.git_dir.with_suffix(".lock")):
            if not (self.git_dir / "objects").exists():
                run_git(["init", "--quiet", "--bare", "--template=", str(self.git_dir)])

    def fetch(
        self,
        url: str,
        refspecs: Sequence[str],
        token: str | None = None,
        limited_by: Sequence[str] = (),
    ) -> None:
        """`limited_by` takes git's options for fetching less, such as --depth."""
        self.url, self._token = url, token
        settings = {"gc.autoDetach": "false", "protocol.ext.allow": "never"}
        if token and url.startswith(("https://", "http://")):
            # Through the environment, the token is neither on disk nor in a process listing.
            secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {secret}"
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        with locked(self.git_dir.with_suffix(".lock")):
            # We are the only writer, so any of git's own locks was left by a killed fetch.
            for stale in (*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")):
                stale.unlink()
            options = ["--quiet", "--no-tags", "--force", "--no-recurse-submodules"]
            # Pruning clears the way for a branch a/b where a was. It also drops a ref that was
            # fetched by a short name.
            if all(refspec.lstrip("+").startswith("refs/") for refspec in refspecs):
                options.append("--prune")
            self.git("fetch", *options, *limited_by, "--end-of-options", url, *refspecs, env=env)

    def obtain(self, url: str, ref: str, token: str | None, along_with: str | None = None) -> str:
        """The commit that `ref` names at `url`, fetched unless it is a commit that we have.

        `along_with` is a ref that will be wanted next. If it exists, one fetch brings both.
        """
        self.url, self._token = url, token
        is_commit = re.fullmatch("[0-9a-f]{40}", ref)
        if is_commit and self.has(ref):
            return ref
        if along_with:
            with suppress(GitError):
                return self._fetch_and_keep(ref, along_with)
        try:
            return self._fetch_and_keep(ref)
        except GitError:
            # Not every server gives out commits by id, and none by a shortened one.
            if not re.fullmatch("[0-9a-f]{7,40}", ref):
                raise
        self.fetch(url, _ALL_REFS, token)
        return self.resolve(ref)

    def token_for(self, url: str) -> str | None:
        return self._token if same_server(url, self.url) else None

    def _fetch_and_keep(self, *refs: str) -> str:
        """Returns the commit of the first."""
        kept = {ref: f"refs/wanted/{hashlib.sha256(ref.encode()).hexdigest()[:24]}" for ref in refs}
        self.fetch(self.url, [f"+{ref}:{name}" for ref, name in kept.items()], self._token)
        return self.resolve(kept[refs[0]])


def same_server(first: str, second: str) -> bool:
    try:
        one, other = urlsplit(first), urlsplit(second)
    except ValueError:
        return False
    return one.scheme in ("http", "https") and one[:2] == other[:2]


def absolute_url(url: str, parent: str) -> str:
    """Git's rule: ./ and ../ start from the parent repository's URL, taken as a folder."""
    if not url.startswith(("./", "../")):
        return url
    result = parent.rstrip("/")
    for part in url.split("/"):
        if part == "..":
            result = re.sub(r"(/[^/:]*|(?<=:)[^/:]*)$", "", result, count=1)
        elif part not in ("", "."):
            result += part if result.endswith(":") else f"/{part}"
    return result
