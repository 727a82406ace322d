"""With rediss://, no connection goes to a server that cannot prove its name."""

import subprocess

import pytest

from phasewatch.core.errors import InputError
from phasewatch.settings import load_settings
from phasewatch_workers.tasks.celery_queue import CeleryQueue
from tests.service.bot import Bot
from tests.service.projects import Project, report, toy_config
from tests.service.servers import Redis


def make_certificate(file, *options):
    """Its key is beside it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", file.with_suffix(".key"), "-out", file]
    command = ["openssl", "req", "-x509", *key, *files, "-subj", f"/CN={file.stem}", *options]
    subprocess.run(command, check=True, capture_output=True)
    return file


@pytest.fixture
def authority(tmp_path):
    return make_certificate(tmp_path / "authority.pem", "-addext", "keyUsage=keyCertSign")


@pytest.fixture
def serve_as(tmp_path, authority, request):
    def serve(name):
        signing = ["-CA", authority, "-CAkey", authority.with_suffix(".key")]
        about = ["-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:false"]
        redis = Redis(certificate=make_certificate(tmp_path / "server.pem", *signing, *about))
        request.addfinalizer(redis.stop)
        return redis

    return serve


@pytest.fixture
def url_from_settings(monkeypatch, tmp_path):
    def read(url):
        monkeypatch.setenv("PHASEWATCH_DATABASE_URL", f"sqlite:///{tmp_path}/unused.db")
        monkeypatch.setenv("PHASEWATCH_REDIS_URL", url)
        return load_settings(tmp_path).redis_url.get_secret_value()

    return read


@pytest.mark.parametrize(
    ("name", "query", "complaint"),
    [
        ("IP:127.0.0.1", "", "certificate verify failed"),
        ("DNS:other.invalid", "?ssl_ca_certs={}", "IP address mismatch"),
        ("DNS:other.invalid", "?ssl_ca_certs={}&ssl_cert_reqs=CERT_REQUIRED", "address mismatch"),
    ],
)
def test_every_connection_refuses_an_unknown_authority_and_another_name(
    serve_as, authority, url_from_settings, name, query, complaint
):
    queue = CeleryQueue(url_from_settings(serve_as(name).tls_url + query.format(authority)))
    for connect in (queue.app.connection_for_read, queue.app.connection_for_write):
        with connect() as connection, pytest.raises(Exception, match=complaint):
            connection.connect()
    with pytest.raises(Exception, match=complaint):
        queue.redis.ping()


def test_a_pull_request_gets_its_comment_with_a_private_authority(
    serve_as, authority, postgres, tmp_path, tools_folder, monkeypatch
):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    redis_url = f"{serve_as('IP:127.0.0.1').tls_url}?ssl_ca_certs={authority}"
    urls = {"database_url": postgres.new_database(), "redis_url": redis_url}
    with Bot(tmp_path, tools=tools_folder, **urls) as bot:
        bot.run("worker")
        bot.serve()
        pull = Project(bot, tmp_path / "toy", toy_config()).open(2000)
        bot.settle()
    assert "1 regression" in report(pull)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("rediss://:hunter2@cache?ssl_cert_reqs=none", "always verified"),
        ("rediss://:hunter2@cache?ssl_cert_reqs=requird", "always verified"),
        ("rediss://:hunter2@cache?ssl_check_hostname=false", "always verified"),
        ("rediss://:hunter2@cache?ssl_ca_certs=missing.pem", "missing.pem"),
        ("redis://:hunter2@cache?ssl_ca_certs=ca.pem", "rediss://"),
    ],
)
def test_an_address_that_would_verify_nothing_is_refused(url_from_settings, url, complaint):
    with pytest.raises(InputError, match=complaint) as error:
        url_from_settings(url)
    assert "hunter2" not in str(error.value)
