"""Repositories on the stand-in: the example compiler, or a toy that takes no time to measure."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from tests.support.example import ExampleRepo

BASE_SIZE = 1000
BUILD = '[build]\nrun = "sh build.sh"\n'


def workload(name, extra=""):
    return f"""
[[workload]]
name = "{name}"
run = "sh {{src}}/compiler.sh {{out}}/a.out"
output = "{{out}}/a.out"
metrics = ["size"]
{extra}
"""


def toy_config(github="", more=""):
    return f'ignore = ["docs/**"]\n{BUILD}{workload("emit")}{more}\n[github]\n{github}\n'


def emitting(size):
    return {"compiler.sh": f'head -c {size} /dev/zero > "$1"\n'}


class Gate:
    """Holds a build until it is opened."""

    def __init__(self, bot):
        self.bot = bot
        self.file = bot.gates / uuid4().hex
        # A detached process too, which only the end of the whole tree would stop.
        wait = f"sh -c 'until [ -e $0 ]; do sleep 0.1; done' {self.file}"
        self.files = {"build.sh": f"setsid {wait} &\n{wait}\n"}

    def open(self):
        self.file.touch()

    def processes(self):
        found = set()
        for command_line in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if self.file.name.encode() in command_line.read_bytes():
                    found.add(int(command_line.parent.name))
        return found

    def wait_until_reached(self):
        self.bot.wait_for(lambda: len(self.processes()) >= 2, "the build to start")
        return self.processes()

    def wait_until_deserted(self):
        self.bot.wait_for(lambda: not self.processes(), "the build's processes to end")


class Project:
    def __init__(self, bot, folder, config=None, *, owner="acme", private=False):
        """With a config, the compiler is the toy. Without, it is the example compiler."""
        self.bot, self.github = bot, bot.github
        self.git = ExampleRepo(folder)
        if config is not None:
            self.git.git("rm", "--quiet", "-r", ".")
            files = {".phasewatch.toml": config, "build.sh": "", "id": uuid4().hex}
            self.git.base = self.git.commit("Start the toy", files | emitting(BASE_SIZE))
        self.name = f"{owner}/compiler-{uuid4().hex[:8]}"
        self.repository = self.github.add_repository(self.name, folder, private=private)

    def change(self, size=BASE_SIZE, files=None, start="main"):
        files = emitting(size) | {"note": uuid4().hex} | (files or {})
        return self.git.branch(uuid4().hex, files=files, start=start)

    def open(self, size=BASE_SIZE, files=None, **how):
        return self.github.open_pull_request(self.repository, self.change(size, files), **how)

    def push(self, pull, size=BASE_SIZE, files=None):
        self.github.push_to(pull, self.change(size, files))

    def open_naming_a_local_submodule(self, folder):
        """A fork's pull request whose build prints a file of the worker's, if it is given it."""
        private = ExampleRepo(folder)
        private.commit("Hide something", {"file": "top secret"})
        self.git.git("checkout", "--quiet", "-b", "steal")
        self.git.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", folder, "loot")
        sha = self.git.commit("Add a submodule", {"build.sh": "cat loot/file; false"})
        self.git.git("checkout", "--quiet", "main")
        return self.github.open_pull_request(self.repository, sha, fork=True, author="stranger")

    def land(self, size=BASE_SIZE, files=None):
        """Commit to the default branch, and tell the bot."""
        sha = self.git.commit(f"Emit {size}", emitting(size) | (files or {}))
        self.github.announce_push(self.repository, sha)
        return sha

    def history(self, **query):
        query = {"workload": "emit", "metric": "size"} | query
        return self.bot.api(f"/repos/{self.name}/history", **query)["items"]


def report(pull):
    """The text of the pull request's one report."""
    [comment] = reports(pull)
    return comment.body


def reports(pull):
    return [each for each in pull.bot_comments if "<!-- phasewatch report -->" in each.body]


def replies(pull):
    others = [each.body for each in pull.bot_comments if each not in reports(pull)]
    return [body.rpartition("\n\n<!--")[0] for body in others]
