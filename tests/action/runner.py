"""Runs the example workflows and action.yml's own steps, as GitHub's runner would.

The scripts are the real ones. Only the `uses` of GitHub's own actions are played.
"""

import io
import json
import os
import re
import shutil
import site
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from demo.stand_in.state import Artifact, WorkflowRun, new_id
from tests.support.paths import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = ROOT / "examples/workflows"
_TOKEN = re.compile(r"'[^']*'|[a-z][\w.-]*\(?|&&|\|\||[!=]=|!|[(),]")
_OPERATORS = {"&&": "and", "||": "or", "!": "not"}


def evaluate(expression, contexts):
    """As much of GitHub's expression language as our files use."""

    def look_up(path):
        value = contexts
        for key in path.split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value

    python = [
        f"look_up({word!r})"
        if word[0].isalpha() and word[-1] != "("
        else _OPERATORS.get(word, word)
        for word in _TOKEN.findall(expression)
    ]
    functions = {"contains": lambda text, part: part in text.lower(), "cancelled": lambda: False}
    return eval(" ".join(python), {"look_up": look_up, **functions})


def expand(values, contexts):
    def text(value):
        return re.sub(r"\${{(.*?)}}", lambda each: str(evaluate(each[1], contexts)), str(value))

    return {name: text(value) for name, value in values.items()}


def zipped(content, name="result.json", method=ZIP_DEFLATED):
    with ZipFile(archive := io.BytesIO(), "w", method) as files:
        files.writestr(name, content)
    return archive.getvalue()


@dataclass
class Job:
    passed: bool = True
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    result: dict | None = None

    @property
    def commands(self):
        """The lines that the runner would obey."""
        lines = re.split(r"[\r\n]", self.log)
        return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


@dataclass
class Run:
    event_name: str
    event: dict
    started_at: str
    id: int = field(default_factory=new_id)
    jobs: dict = field(default_factory=dict)
    listed: WorkflowRun | None = None


class _Storage(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"]:
            self.send_error(400, "The token must not leave the API's host")
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


class Runner:
    """`machine` lasts between tests, for the sake of the installed phasewatch."""

    def __init__(self, github, repository, machine: Path, folder: Path, tools: Path):
        self.github, self.repository, self.folder, self.tools = github, repository, folder, tools
        self.temp = machine / "work/_temp"
        self.workspace = folder / "workspace"
        self.workspace.mkdir()
        self.env = {"PATH": os.environ["PATH"]}
        # Oldest first: the ref that saved it, the key, and the folder.
        self.caches = []
        self.python = sys.executable
        self._storage = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Storage, directory=folder))
        threading.Thread(target=self._storage.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._storage.shutdown()
        self._storage.server_close()

    def last_event(self):
        delivery = self.github.hook.held[-1]
        return delivery.event, delivery.payload

    def run(self, name="perf.yml", event=None, only=None, **inputs) -> Run:
        """By default, for the last thing that happened on the stand-in."""
        workflow = yaml.safe_load((WORKFLOWS / name).read_text())
        run = Run(*(event or self.last_event()), self.github.now())
        github = {"event": run.event, "run_id": run.id, "run_attempt": 1}
        github["event_name"] = run.event_name
        github["token"] = self.github.credentials.actions_token
        contexts = {"github": github, "runner": {"temp": self.temp, "arch": "X64"}, "needs": {}}
        title = expand({"": workflow.get("run-name", "A change")}, contexts)[""]
        run.listed = self.list_run(name, run.event_name, run.event, title, run.id)
        for job_name, job in workflow["jobs"].items():
            if only not in (None, job_name) or not evaluate(job.get("if", "'yes'"), contexts):
                continue
            [step] = job["steps"]
            self.github.exchanges.clear()
            run.listed.jobs[job_id := new_id()] = None
            done = self._act(run, expand(step.get("with", {}), contexts) | inputs, contexts)
            self._check_rights(run, job.get("permissions", workflow["permissions"]))
            steps = {"steps": {step.get("id"): {"outputs": done.outputs}}}
            contexts["needs"][job_name] = {"outputs": expand(job.get("outputs", {}), steps)}
            run.jobs[job_name] = done
            lines = (f"2026-01-01T00:00:00.0000000Z {line}\n" for line in done.log.splitlines())
            run.listed.jobs[job_id] = self._store("".join(lines).encode())
        passed = all(job.passed for job in run.jobs.values())
        run.listed.status, run.listed.conclusion = "completed", "success" if passed else "failure"
        return run

    def list_run(self, workflow, event_name, event, title="A change", run_id=None):
        """As one in progress."""
        head = self.repository.git("rev-parse", "main"), "main", self.repository
        if event_name == "pull_request":
            pull = self.repository.pull_requests[event["number"]]
            head = event["pull_request"]["head"]["sha"], pull.head_branch, pull.head_repository
        listed = WorkflowRun(run_id or new_id(), workflow, event_name, title, *head)
        self.repository.workflow_runs.append(listed)
        return listed

    def completed(self, run, conclusion="success"):
        """The `workflow_run` event for a pull request's run."""
        head = run.event["pull_request"]["head"]
        described = {
            "id": run.id,
            "event": run.event_name,
            "run_started_at": run.started_at,
            "head_sha": head["sha"],
            "head_branch": head["ref"],
            "pull_requests": [],
            "head_repository": head["repo"],
            "conclusion": conclusion,
        }
        payload = {"action": "completed", "repository": run.event["repository"]}
        return "workflow_run", payload | {"workflow_run": described}

    def store_artifact(self, run, archive, name="phasewatch-report"):
        self.repository.artifacts.append(Artifact(run.id, name, len(archive), self._store(archive)))

    def _store(self, content):
        (file := self.folder / str(new_id())).write_bytes(content)
        return f"http://127.0.0.1:{self._storage.server_port}/{file.name}"

    def _check_rights(self, run, permissions):
        head = run.event.get("pull_request", {}).get("head")
        is_fork = head and head["repo"]["id"] != self.repository.id
        for request in (each.request for each in self.github.exchanges):
            if request.verb != "GET":
                right = "actions" if "/actions/" in request.path else "pull-requests"
                assert permissions.get(right) == "write" and not is_fork, request
            if "/actions/" in request.path:
                assert "actions" in permissions, request

    def _act(self, run, given, contexts) -> Job:
        assert set(given) <= set(ACTION["inputs"])
        defaults = {name: each["default"] for name, each in ACTION["inputs"].items()}
        contexts = contexts | {"inputs": expand(defaults, contexts) | given, "steps": {}}
        job, env = Job(), self._new_machine(run)
        for step in ACTION["runs"]["steps"]:
            if not (job.passed and evaluate(step.get("if", "'yes'"), contexts)):
                continue
            if step.get("uses", "").startswith("actions/setup-python@"):
                contexts["steps"][step["id"]] = {"outputs": {"python-path": self.python}}
                continue
            if "uses" in step:
                self._use(step["uses"].partition("@")[0], expand(step["with"], contexts), run)
                continue
            output, summary = self.temp / "output", self.temp / "summary"
            for file in (output, summary):
                file.write_text("")
            files = {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(summary)}
            done = subprocess.run(
                [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                env=env | files | expand(step["env"], contexts),
                cwd=self.workspace,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=300,
            )
            assert "Traceback" not in done.stdout, done.stdout
            job.passed, job.log = done.returncode == 0, job.log + done.stdout
            job.summary += summary.read_text()
            outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
            contexts["steps"][step.get("id")] = {"outputs": outputs}
        job.outputs = expand({k: each["value"] for k, each in ACTION["outputs"].items()}, contexts)
        if job.outputs["result"]:
            job.result = json.loads(Path(job.outputs["result"]).read_text())
        return job

    def _new_machine(self, run):
        for name in ("home", "runs"):
            shutil.rmtree(self.temp / "phasewatch" / name, ignore_errors=True)
        (self.temp / "phasewatch/home").mkdir(parents=True)
        (self.temp / "phasewatch/home/tools").symlink_to(self.tools)
        (self.temp / "event.json").write_text(json.dumps(run.event))
        # What pip needs to reach its index. It finds the libraries in ours, and installs only us.
        own = re.compile(r"HOME|PIP_.*|PYENV_.*|SSL_.*|.*_CA_BUNDLE|.*_proxy", re.IGNORECASE)
        return {
            **{name: value for name, value in os.environ.items() if own.fullmatch(name)},
            "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
            "no_proxy": "127.0.0.1," + os.environ.get("no_proxy", ""),
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_EVENT_NAME": run.event_name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_REPOSITORY": self.repository.full_name,
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_SERVER_URL": "https://github.com",
            "GITHUB_SHA": self.repository.git("rev-parse", "main"),
            "GITHUB_WORKFLOW_REF": f"a/b/.github/workflows/{run.listed.workflow}@refs/heads/main",
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_ENVIRONMENT": "self-hosted",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            **self.env,
        }

    def _use(self, action, given, run):
        scope = f"pull {run.event['number']}" if run.event_name == "pull_request" else "main"
        paths = [Path(line) for line in given["path"].splitlines() if not os.path.islink(line)]
        if action == "actions/upload-artifact":
            assert "GITHUB_SERVER_URL" not in self.env, "Enterprise Server would refuse this"
            self.store_artifact(run, zipped(paths[0].read_bytes(), paths[0].name), given["name"])
        elif action == "actions/cache/save":
            saved = self.folder / f"cache-{new_id()}"
            for path in paths:
                shutil.copytree(path, saved / path.name, symlinks=True)
            self.caches.append((scope, given["key"], saved))
        else:
            assert action == "actions/cache/restore"
            found = [
                saved
                for wanted in ("main", scope)
                for prefix in reversed(given["restore-keys"].split())
                for ref, key, saved in self.caches
                if ref == wanted and key.startswith(prefix)
            ]
            for path in paths if found else ():
                shutil.copytree(found[-1] / path.name, path, symlinks=True, dirs_exist_ok=True)
