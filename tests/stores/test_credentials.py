"""TLS and passwords on the way to a store."""

import subprocess
from urllib.parse import quote

import pytest

from harness.expect import eventually, fails
from harness.flight import FlightSql
from harness.postgres import Postgres
from harness.process import ProcessError
from harness.sluice import QUERY_ERRORS
from harness.stores import MariaDbStore, PostgresStore

# Every spelling of the password, escaped or not, still holds the mark.
MARK = "Zq7Secret"
PASSWORD = f"p@ss/w:rd#?&%41 ${{é}}+{MARK}"
WHO = "SELECT * FROM db.who"


def certify(folder, name, *options):
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([*command, *files, *options], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def guarded():
    """A PostgreSQL whose certificate is for 127.0.0.1 alone, and whose user `app` needs TLS and a password."""
    files = {"ssl_cert_file": "../server.pem", "ssl_key_file": "../server.key", "hba_file": "hba.conf"}
    server = Postgres({"ssl": "on", **files})
    certify(server.folder, "authority")
    certify(server.folder, "stranger")
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    certify(server.folder, "server", "-CA", "authority.pem", "-CAkey", "authority.key", *extensions)
    (server.folder / "hba.conf").write_text("host all postgres all trust\nhostssl all app all scram-sha-256\n")
    with server:
        store = PostgresStore(server)
        store.execute(
            f"CREATE USER app PASSWORD '{PASSWORD}'",
            "CREATE VIEW who AS SELECT current_user::text AS name",
            "CREATE TABLE t AS SELECT 1 AS id",
            "CREATE VIEW stuck AS SELECT id FROM t, pg_sleep(600)",
            "GRANT SELECT ON who, stuck TO app",
        )
        yield store


@pytest.fixture(scope="module")
def guarded_mariadb(mariadb):
    store = MariaDbStore(mariadb)
    store.execute(
        f"CREATE USER app@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'",
        "CREATE VIEW who AS SELECT substring_index(user(), '@', 1) AS name",
        "GRANT SELECT ON who TO app@'127.0.0.1'",
    )
    yield store
    store.execute("DROP USER app@'127.0.0.1'")


@pytest.fixture(params=["guarded", "guarded_mariadb"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("STORE_PASSWORD", PASSWORD)
    monkeypatch.setenv("SLUICE_LOG", "debug")


def url(store, options="", password="${STORE_PASSWORD}"):
    address = store.url.replace(f"{store.server.user}@", f"app:{password}@")
    return address + options.replace("FOLDER", str(store.server.folder))


def all_that_shows(sluice):
    shown = []
    for sql in (WHO, f"EXPLAIN {WHO}", f"EXPLAIN ANALYZE {WHO}", "SHOW TABLES", "SELECT * FROM system.queries"):
        try:
            answer = sluice.query(sql)
            shown += [answer.schema.metadata, answer.to_pylist()]
        except QUERY_ERRORS as error:
            shown.append(error)
    return f"{shown} {sluice.log_file.read_text()}"


@pytest.mark.parametrize(
    "options", ["", "?sslmode=require", "?sslmode=verify-full&sslrootcert=FOLDER/authority.pem"], ids=str
)
def test_postgres_is_reached_over_tls(guarded, serve, options):
    assert serve(db=url(guarded, options)).rows(WHO) == [("app",)]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("?sslmode=disable", "no encryption"),
        ("?sslmode=verify-full", "certificate"),
        ("?sslmode=verify-full&sslrootcert=FOLDER/stranger.pem", "certificate"),
        ("?sslmode=require&sslrootcert=FOLDER/stranger.pem", "certificate"),
    ],
)
def test_a_connection_that_cannot_be_trusted_is_refused(guarded, serve, options, reason):
    with fails("Unavailable", "store db", reason):
        serve(db=url(guarded, options)).query(WHO)


def test_verify_full_refuses_a_certificate_for_another_name(guarded, serve):
    address = url(guarded, "?sslmode=verify-full&sslrootcert=FOLDER/authority.pem").replace("127.0.0.1", "localhost")
    with fails("Unavailable", "store db", "certificate"):
        serve(db=address).query(WHO)


def test_require_refuses_a_server_without_tls(new_store, serve):
    with fails("Unavailable", "store db", "TLS"):
        serve(db=new_store("postgres").url + "?sslmode=require").query(WHO)


def test_a_cancel_is_delivered_over_tls(guarded, serve):
    sluice = serve(db=url(guarded, "?sslmode=verify-full&sslrootcert=FOLDER/authority.pem"))
    with FlightSql(sluice.port) as client:
        stream = client.stream("SELECT * FROM db.stuck")
        eventually(lambda: guarded.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        stream.cancel()
    eventually(lambda: not guarded.is_held("t"))


@pytest.mark.parametrize("password", ["${STORE_PASSWORD}", quote(PASSWORD, safe="")], ids=["environment", "escaped"])
def test_a_password_with_odd_characters_works_and_shows_nowhere(either, serve, password):
    sluice = serve(db=url(either, password=password))
    assert sluice.rows(WHO) == [("app",)]
    assert MARK not in all_that_shows(sluice)


def test_a_wrong_password_is_reported_and_shows_nowhere(either, serve):
    sluice = serve(db=url(either, password=f"wrong{MARK}"))
    with fails("Unavailable", "store db", "password"):
        sluice.query(WHO)
    assert MARK not in all_that_shows(sluice)


@pytest.mark.parametrize(
    "address",
    [
        f"postgres://app:{MARK}@127.0.0.1:port/db",
        f"postgres://app:{MARK}@127.0.0.1:1/db?no_such_option=1",
        f"mysql://app:{MARK}@127.0.0.1:port/db",
        f"mysql://app:{MARK}@127.0.0.1:1/db?no_such_option=1",
        f"postgress://app:{MARK}@127.0.0.1:1/db",
        f"host=127.0.0.1 port=1 password={MARK}",
    ],
)
def test_a_malformed_url_is_reported_without_its_password(serve, address):
    with pytest.raises(ProcessError, match=r"stores\.db") as refusal:
        serve(db=address)
    assert MARK not in str(refusal.value)
