"""docker-compose.yml and the Dockerfile, as far as they can be tried without a Docker engine."""

import html
import os
import re
import shutil
import subprocess
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests
import yaml

from demo.processes import wait_for
from demo.stand_in import StandIn
from phasewatch.github.app import form_url
from tests.service.bot import Bot
from tests.service.projects import Project, report, toy_config
from tests.service.servers import Postgres, Redis
from tests.support.lab import COMMAND
from tests.support.paths import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()


@contextmanager
def registering(folder, github, url):
    """Gives the running command, and the address that it printed."""
    arguments = ["register", url, "--org", "acme", "--port", "0", "--api-url", github.api_url]
    with subprocess.Popen([COMMAND, *arguments], cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            yield process, process.stdout.readline().split()[-1].decode()
        finally:
            process.kill()


def press_the_button(address):
    page = requests.get(address, timeout=30).text
    action, manifest = (
        html.unescape(re.search(f'{a}="(.*?)"', page)[1]) for a in ("action", "value")
    )
    return requests.post(action, data={"manifest": manifest}, timeout=30)


def compose_config(folder):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy")
    example = (ROOT / "deploy/example.env").read_text().replace("your-org/your-compiler", "acme/*")
    (folder / ".env").write_text(example.replace("PASSWORD=", "PASSWORD=secret"))
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return yaml.safe_load(subprocess.check_output([*program, "config"], cwd=folder, env=env))


def test_a_registered_app_and_the_compose_files_commands_report_on_a_pull_request(
    tmp_path, tools_folder, request
):
    postgres = Postgres()
    request.addfinalizer(postgres.remove)
    redis = Redis()
    request.addfinalizer(redis.stop)
    database_url = postgres.new_database()
    with Bot(tmp_path, database_url=database_url) as bot:
        with registering(tmp_path, bot.github, bot.url) as (process, address):
            assert "Install it on your repositories" in press_the_button(address).text
            assert process.wait(30) == 0
        services = compose_config(tmp_path)["services"]

        def here(text, service):
            """A container's addresses and paths, as they are on this machine."""
            places = {
                "postgresql://phasewatch:secret@postgres:5432/phasewatch": database_url,
                "redis://redis:6379/0": redis.url,
                "/run/secrets/github-key": tmp_path / "secrets/phasewatch.pem",
                "/var/lib/phasewatch": tmp_path / service,
                "/tmp/heartbeat": tmp_path / f"{service}-heartbeat",
                "0.0.0.0": "127.0.0.1",
                "8000": bot.port,
                "$$": "$",
            }
            pattern = "|".join(rf"(?<!\w){re.escape(place)}(?!\d)" for place in places)
            return re.sub(pattern, lambda found: str(places[found[0]]), text)

        def environment(service):
            given = services[service]["environment"]
            return {name: here(value, service) for name, value in given.items()}

        def start(service):
            program, *arguments = (here(word, service) for word in services[service]["command"])
            assert program == "phasewatch"
            bot.settings = {
                name.removeprefix("PHASEWATCH_"): value
                for name, value in environment(service).items()
                if name.startswith("PHASEWATCH_")
            }
            return bot.run(*arguments)

        def is_healthy(service):
            kind, *words = (
                here(word, service) for word in services[service]["healthcheck"]["test"]
            )
            env = {"PATH": os.environ["PATH"], **environment(service)}
            done = subprocess.run(words, shell=kind == "CMD-SHELL", env=env, capture_output=True)
            return done.returncode == 0

        assert start("migrate").process.wait(60) == 0
        (tmp_path / "measure").mkdir()
        (tmp_path / "measure/tools").symlink_to(tools_folder)
        lasting = ("web", "control", "measure")
        assert not any(map(is_healthy, lasting))
        for service in lasting:
            start(service)
        for service in lasting:
            wait_for(lambda service=service: is_healthy(service), f"{service} to be healthy", 60)

        pull = Project(bot, tmp_path / "project", toy_config(), private=True).open(2000)
        bot.settle()
        assert "1 regression" in report(pull)
        assert pull.check_runs[-1]["conclusion"] == "neutral"

    assert set(services) == {*lasting, "migrate", "postgres", "redis"}
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    for service in map(services.get, lasting):
        assert service["cap_drop"] == ["ALL"]
        assert not {"privileged", "cap_add", "user"} & set(service)


def test_registering_takes_only_its_own_code_and_keeps_the_secrets_private(lab):
    secrets = lab.folder / "secrets"
    with StandIn() as github:
        with registering(lab.folder, github, " https://perf.invalid/ ") as (process, address):
            origin = address.partition("/?")[0]
            assert requests.get(f"{origin}/done?code=x&state=guess", timeout=30).status_code == 403
            assert "GitHub answered 404" in requests.get(f"{address}&code=old", timeout=30).text
            assert press_the_button(address).ok
            assert process.wait(30) == 0
            printed = process.stdout.read().decode()
        [manifest] = github.registrations.manifests
    assert manifest["hook_attributes"]["url"] == "https://perf.invalid/webhooks/github"
    assert {"pull_request", "issue_comment", "merge_group"} < set(manifest["default_events"])
    assert "/installations/new" in printed
    assert github.hook.secret not in printed
    assert secrets.stat().st_mode & 0o777 == 0o700

    assert "is not empty" in lab.run("register", "https://perf.invalid", status=2).err
    assert github.hook.secret in (secrets / "phasewatch.env").read_text()
    assert "is not an address" in lab.run("register", "perf.invalid", status=2).err


@pytest.mark.parametrize(
    ("api", "site"),
    [
        ("api.github.com", "github.com"),
        ("api.acme.ghe.com", "acme.ghe.com"),
        ("api.acme.invalid/api/v3", "api.acme.invalid"),
    ],
)
def test_the_browser_goes_to_the_site_that_the_api_belongs_to(api, site):
    assert form_url(f"https://{api}", None, "s") == f"https://{site}/settings/apps/new?state=s"


def test_the_image_has_the_packages_and_the_files_that_phasewatch_needs():
    packages = re.search("RUN_PACKAGES := (.*)", (ROOT / "Makefile").read_text())[1]
    assert set(packages.split()) <= set(DOCKERFILE.split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = [*wheel["packages"], *wheel["force-include"], project["project"]["readme"]]
    copies = re.findall(r"^COPY (?!--from)(.*)", DOCKERFILE, re.MULTILINE)
    copied = {name for line in copies for name in line.split()[:-1]}
    assert not [path for path in needed if not any(map(Path(path).is_relative_to, copied))]
    assert copied == set(re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
