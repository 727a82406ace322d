"""Running `phasewatch profile`, and looking things up in its JSON."""

SUM_C = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }\n"


def of_command(lab, toolchain, command, *metrics, cwd=None):
    options = [word for metric in metrics for word in ("--metric", metric)]
    arguments = ("--toolchain", toolchain, *options, "--format", "json", "--", *command.split())
    return lab.run("profile", *arguments, cwd=cwd).json


def of_config(lab, text, *options, status=0):
    config = lab.write("job/perf.toml", text)
    return lab.run("profile", "--config", config, *options, "--format", "json", status=status).json


def phases(profile, metric="instructions", field="value"):
    rows = [row for row in profile["rows"] if row["metric"] == metric and row["phase"]]
    return {row["phase"]: row[field] for row in rows}
