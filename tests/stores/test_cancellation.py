"""However a query ends, its work at the store ends with it."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import flight

from harness.expect import eventually, fails
from harness.flight import FlightSql

pytestmark = pytest.mark.usefixtures("numbers")
servers_only = pytest.mark.parametrize("store", ["postgres", "mariadb"], indirect=True)

CLIENT = """
import sys
from adbc_driver_flightsql import dbapi
dbapi.connect(sys.argv[1], autocommit=True).cursor().execute("SELECT * FROM db.stuck").fetchall()
"""


def is_let_go(store):
    return lambda: not store.is_held("numbers")


@pytest.fixture
def stuck(store, sluice, stack):
    """The stream of a query that the store is working on."""
    stream = stack.enter_context(FlightSql(sluice.port)).stream("SELECT * FROM db.stuck")
    stack.callback(stream.cancel)
    eventually(lambda: store.is_held("numbers"))
    return stream


def test_a_deadline_ends_the_statement(store, sluice):
    with fails("DeadlineExceeded", "waiting for db"):
        sluice.query("SELECT * FROM db.stuck", deadline="500ms")
    eventually(is_let_go(store))


def test_a_deadline_ends_the_statement_while_the_client_is_not_reading(store, sluice, stack):
    stream = stack.enter_context(FlightSql(sluice.port, {"sluice-deadline": "2s"})).stream("SELECT * FROM db.endless")
    eventually(is_let_go(store))
    with pytest.raises(flight.FlightTimedOutError, match="deadline of 2s passed"):
        stream.read_all()


def test_a_cancel_ends_a_statement_that_has_sent_nothing(store, stuck):
    stuck.cancel()
    eventually(is_let_go(store))


def test_a_cancel_ends_a_statement_that_is_sending_rows(store, sluice, start_reading):
    stream, _ = start_reading(sluice, "SELECT * FROM db.endless")
    stream.cancel()
    eventually(is_let_go(store))


def test_a_cancel_ends_every_statement_of_the_query(store, sluice, start_reading):
    stream, _ = start_reading(sluice, " UNION ALL ".join(["SELECT * FROM db.endless"] * 3))
    stream.cancel()
    eventually(is_let_go(store))


def test_a_client_that_dies_ends_the_statement(store, sluice):
    with subprocess.Popen([sys.executable, "-c", CLIENT, f"grpc://127.0.0.1:{sluice.port}"]) as client:
        try:
            eventually(lambda: store.is_held("numbers"))
        finally:
            client.kill()
    eventually(is_let_go(store))


def test_a_limit_that_is_met_locally_ends_the_statement(store, sluice):
    assert len(sluice.rows("SELECT id FROM db.endless WHERE md5(label) <> '' LIMIT 3")) == 3
    eventually(is_let_go(store))


def test_a_limit_inside_the_query_ends_its_statement_so_that_the_next_can_run(store, serve):
    sql = "SELECT count(*) FROM (SELECT id FROM db.endless WHERE md5(label) <> '' LIMIT 5) e JOIN db.numbers USING (id)"
    assert serve(db=store.url, max_connections=1).rows(sql, deadline="10s") == [(5,)]


def test_an_error_in_the_local_plan_ends_the_statement(store, sluice):
    with fails("InvalidArgument", "zero"):
        sluice.query("SELECT 1 / (id - id) FROM db.endless", pushdown="off")
    eventually(is_let_go(store))


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_stopping_sluice_fails_the_query_and_ends_the_statement(store, sluice, stuck):
    with ThreadPoolExecutor(1) as client, pytest.raises(flight.FlightUnavailableError):
        answer = client.submit(stuck.read_all)
        sluice.stop(signal.SIGTERM)
        answer.result()
    eventually(is_let_go(store))


@servers_only
def test_the_store_ends_the_statement_itself_when_no_cancel_can_reach_it(store, serve, proxy, stack):
    # The transaction lasts until the store hears of its client again, so only the statement is looked for.
    running = {
        "postgres": "pg_stat_activity WHERE state = 'active' AND datname = '{}' AND query LIKE 'SELECT%stuck%'",
        "mariadb": "information_schema.processlist WHERE command = 'Execute' AND db = '{}' AND info LIKE '%stuck%'",
    }

    def is_running():
        return store.server.execute("SELECT 1 FROM " + running[store.kind].format(store.name))

    sluice = serve(db=store.url_through(proxy.port))
    stream = stack.enter_context(FlightSql(sluice.port, {"sluice-deadline": "3s"})).stream("SELECT * FROM db.stuck")
    stack.callback(stream.cancel)
    eventually(is_running)
    proxy.freeze()
    eventually(lambda: not is_running())


def test_the_only_connection_serves_again_after_each_cancel(store, serve, start_reading):
    sluice = serve(db=store.url, max_connections=1)
    for _ in range(3):
        start_reading(sluice, "SELECT id FROM db.endless")[0].cancel()
        assert sluice.rows("SELECT count(*) FROM db.numbers") == [(1000,)]


@servers_only
def test_cancels_leave_no_connections_behind(store, sluice, start_reading):
    for stream in [start_reading(sluice, "SELECT id FROM db.endless")[0] for _ in range(4)]:
        stream.cancel()
    eventually(lambda: not store.connections())
