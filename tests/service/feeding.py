"""A repository whose commits arrive one at a time, with the analysis and API in this process."""

import hashlib
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from fastapi.testclient import TestClient

from phasewatch.core.metrics import METRICS
from phasewatch.core.results import Measurement, Produced, WorkloadDetails
from phasewatch.jobs.history.analysis import RECENT_COMMITS, analyse
from phasewatch.jobs.service import Service
from phasewatch.store import repositories, tokens
from phasewatch.store.database import Database
from phasewatch.store.history import commits, measurements
from phasewatch.web.app import create_app
from phasewatch_workers.tasks.embedded import LocalQueue

START = datetime(2023, 1, 1, tzinfo=UTC)


def sha_at(position):
    return hashlib.sha1(b"%d" % position).hexdigest()


def row(workload, metric, value, **fields):
    known = METRICS[metric]
    usual = {"testbed": "t", "unit": known.unit, "threshold": known.threshold}
    samples = [value if known.unit == "seconds" else round(value)]
    return Measurement(workload=workload, metric=metric, samples=samples, **usual | fields)


def web_for(settings, database: Database):
    return TestClient(create_app(Service(settings, database, None, LocalQueue())))


class Feed:
    """Each commit is a day after the one before. `window` is how many the analysis looks at."""

    def __init__(self, web, window=RECENT_COMMITS):
        self.web, self.database, self.window = web, web.app.state.service.database, window
        self.name, self.last, self.positions = f"fed/{uuid4().hex}", 0, {}
        with self.database.transaction() as session:
            self.id = repositories.named_or_new(session, self.name, publish=True).id
            secret = tokens.create(session, "tests", [self.name], can_write=True)[1]
        self.headers = {"Authorization": f"Bearer {secret}"}

    def store(self, *rows, at=None, sha=None, title="A change", day=None, output_bytes=None):
        position = at or self.last + 1
        self.last, sha = max(self.last, position), sha or sha_at(position)
        self.positions[sha] = position
        with self.database.transaction() as session:
            when = START + timedelta(days=position if day is None else day)
            commit = commits.add_commit(session, self.id, sha, when, title)
            commits.place_uploaded(session, commit, position)
            measurements.add_measurements(session, commit, rows)
            if output_bytes is not None:
                produced = Produced(output_bytes=output_bytes, printed_bytes=0, has_errors=False)
                details = WorkloadDetails(workload=rows[0].workload, produced=produced)
                measurements.add_context(commit, [details])
        return sha

    def analyse(self):
        analyse(self.database, self.id, self.window)

    def add(self, *rows, **how):
        sha = self.store(*rows, **how)
        self.analyse()
        return sha

    def get(self, path, **query):
        answer = self.web.get(f"/api/v1/repos/{self.name}/{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.text if "format" in query else answer.json()

    def page(self, path="", **query):
        return self.web.get(f"/repos/{self.name}{path}", params=query)

    def regressions(self, **query):
        return self.get("regressions", limit=1000, **query)["items"]

    def entries(self, **query):
        """Each regression's position and state, oldest first."""
        return sorted((self.positions[e["sha"]], e["state"]) for e in self.regressions(**query))

    def mark(self, path, state="accepted", reason="Because", **more):
        address = f"/api/v1/repos/{self.name}/{path}/mark"
        body = {"state": state, "reason": reason, **more}
        answer = self.web.post(address, json=body, headers=self.headers)
        assert answer.status_code == 200, answer.text
        return answer.json()
