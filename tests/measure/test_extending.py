"""The steps of docs/extending.md, for a new metric, a new engine and a new stage."""

from dataclasses import dataclass
from pathlib import Path

from phasewatch.core.metrics import METRICS, Metric, Probe
from phasewatch.core.records import Note
from phasewatch.report.formats import render_comment
from phasewatch_workers.measure.engines import choice
from phasewatch_workers.measure.engines.interface import Abilities, Counts, Tally
from phasewatch_workers.measure.run import flow
from phasewatch_workers.measure.run.stages import first_counts
from tests.support.lab import row
from tests.support.manual import blocks
from tests.support.paths import ROOT


@dataclass(frozen=True)
class LineCounter:
    directory: Path
    abilities = Abilities(frozenset({"lines"}))
    fingerprint, folders, note = "lines", (), None

    def wrap(self, argv, request, *, directory, report_dir):
        return ["/bin/sh", "-c", '"$@" | wc -l > $0', f"{report_dir}/lines", *argv], {}

    def read(self, report_dir, request):
        return Counts(Tally(0, more={"lines": int((report_dir / "lines").read_text())}))

    def log(self, report_dir):
        return ""


def test_a_metric_is_one_declaration_and_an_engine_one_entry(lab, monkeypatch):
    metric = Metric("lines", "lines printed", "count", Probe.COUNTER, 0.2, better="higher")
    monkeypatch.setitem(METRICS, "lines", metric)
    monkeypatch.setattr(choice, "FASTER_ENGINES", [(LineCounter.abilities, LineCounter)])
    config = 'workload = [{ name = "w", run = "cat {src}/text", metrics = "lines" }]'
    repo = lab.repo(config, {"text": "\n" * 10})
    for name, lines in (("fewer", 7), ("similar", 9), ("more", 13)):
        repo.branch(name, files={"text": "\n" * lines})

    found = [lab.compare(repo, name) for name in ("fewer", "similar", "more")]

    verdicts = [row(each.rows, "lines")["verdict"] for each in found]
    assert verdicts == ["regressed", "unchanged", "improved"]
    assert "| w (lines printed) | 10 | 7 | 🔴 -30.000% |" in render_comment(found[0])


def test_a_stage_is_one_function_and_one_call(lab, monkeypatch):
    [source] = blocks(ROOT / "docs/extending.md", "python")
    names = {**vars(first_counts), "Note": Note}
    exec(source, names)
    monkeypatch.setattr(flow, "traces", names["far_seed"])
    repo = lab.repo('workload = [{ name = "w", run = "cat {src}/README.md", phases = {} }]')

    comparison = lab.compare(repo, "main")

    assert comparison.notes == [
        f"Seed 100 gave {row(comparison.rows)['head']:,} instructions. (`w`)"
    ]
    assert lab.did("Recounting") == ["Recounting w (base)"]
