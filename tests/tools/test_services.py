"""Real clients reach the real servers that they were granted. Each server is the test's own."""

import pytest

from postgres import running_postgres


@pytest.fixture
def postgres():
    with running_postgres() as socket:
        yield socket


def test_pg_dump_dumps_over_a_granted_socket_and_not_without(bench, postgres, monkeypatch):
    for name, value in {"PGHOST": postgres.parent, "PGUSER": "ada"}.items():
        monkeypatch.setenv(name, str(value))
    bench.outside("psql postgres -c \"CREATE TABLE notes AS SELECT 'remember'\"")
    dump = "pg_dump postgres -f dump.sql"
    assert bench.run(dump, yes=True).status == "failed"
    bench.inside(dump, socket=[str(postgres)], yes=True)
    assert "\nremember\n" in (bench.workspace / "dump.sql").read_text()


def test_curl_downloads_from_the_granted_host_only(bench, server):
    bench.write("../served/page", "hello")
    host, other = server(), server()
    bench.inside(f"curl -sSfO http://{host}/page", net=[host], yes=True)
    assert (bench.workspace / "page").read_text() == "hello"
    assert bench.run(f"curl -sSf http://{other}/page", net=[host], yes=True).status == "failed"


@pytest.mark.parametrize("granted", ["{}", "localhost"], ids=["one port", "any port"])
def test_curl_checks_a_certificate_against_the_users_authority(bench, server, monkeypatch, granted):
    bench.write("../served/page", "hello")
    bench.outside(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost"
        " -keyout ~/site.key -out ~/site.pem 2>&1"
    )
    host = server(bench.home / "site.pem")
    fetch, access = f"curl -sS https://{host}/page", {"net": [granted.format(host)], "yes": True}
    assert "certificate" in bench.run(fetch, **access).stderr
    monkeypatch.setenv("CURL_CA_BUNDLE", str(bench.home / "site.pem"))
    assert bench.inside(fetch, **access) == "hello"
