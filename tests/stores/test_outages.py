"""A broken store fails the queries that need it, loudly, and no others."""

import signal

import pytest
from pyarrow import flight

from harness.expect import eventually, fails, levels_off

pytestmark = [
    pytest.mark.usefixtures("numbers"),
    pytest.mark.parametrize("store", ["postgres", "mariadb"], indirect=True),
]

COUNT = "SELECT count(*) FROM db.numbers"


@pytest.fixture
def linked(store, proxy, serve):
    """A Sluice that has already used the store, through the proxy."""
    sluice = serve(db=store.url_through(proxy.port))
    assert sluice.rows(COUNT) == [(1000,)]
    return sluice


def test_a_restart_between_queries_goes_unnoticed(store, sluice):
    assert sluice.rows(COUNT) == [(1000,)]
    store.server.stop()
    store.server.start()
    assert sluice.rows(COUNT) == [(1000,)]


def test_idle_connections_that_the_store_closed_go_unnoticed(store, sluice):
    assert sluice.rows(COUNT) == [(1000,)]
    store.end_connections()
    eventually(lambda: not store.connections())
    assert sluice.rows(COUNT) == [(1000,)]


def test_a_store_that_is_down_is_named(linked, proxy):
    proxy.cut()
    with fails("Unavailable", "store db"):
        linked.query(COUNT)


def test_a_store_that_was_down_at_the_start_is_used_once_it_is_up(store, proxy, serve):
    proxy.cut()
    sluice = serve(db=store.url_through(proxy.port))
    with fails("Unavailable", "store db"):
        sluice.query(COUNT)
    proxy.heal()
    assert sluice.rows(COUNT) == [(1000,)]


def test_other_stores_are_read_and_listed_while_one_is_down(store, proxy, serve):
    proxy.cut()
    sluice = serve(db=store.url, down=store.url_through(proxy.port))
    assert sluice.rows(COUNT) == [(1000,)]
    assert sluice.rows("SELECT table_catalog FROM information_schema.tables WHERE table_name = 'numbers'") == [("db",)]


def test_a_store_that_hangs_is_named_at_the_deadline(linked, proxy):
    proxy.freeze()
    with fails("DeadlineExceeded", "db"):
        linked.query(COUNT, deadline="500ms")


@pytest.mark.parametrize("sql", ["SELECT * FROM db.numbers", "SELECT count(md5(label)) FROM db.numbers"])
def test_a_stream_that_is_cut_anywhere_fails_the_query(linked, proxy, sql):
    for allowance in (2_000, 65_536, 500_001, 999_999):
        proxy.heal()
        linked.query(COUNT)
        proxy.cut_after(allowance)
        with fails("Unavailable", "store db"):
            linked.query(sql, pushdown="off")


def test_a_stream_that_lacks_only_its_last_row_fails_the_query(store, linked, proxy):
    def bytes_for_one_query():
        eventually(lambda: not store.is_held("numbers"))
        before = proxy.bytes_from_store
        linked.query("SELECT * FROM db.numbers")
        eventually(lambda: not store.is_held("numbers"))
        return proxy.bytes_from_store - before

    bytes_for_one_query()
    # Less than a row, and more than the reply to the ROLLBACK.
    proxy.cut_after(bytes_for_one_query() - 200)
    with fails("Unavailable", "store db"):
        linked.query("SELECT * FROM db.numbers")


def test_a_connection_that_the_store_ends_after_some_rows_fails_the_query(store, sluice, start_reading):
    stream, _ = start_reading(sluice, "SELECT * FROM db.endless")
    store.end_connections()
    with pytest.raises(flight.FlightUnavailableError, match="store db"):
        stream.read_all()


def test_a_query_that_a_restart_broke_ends_nobody_elses_connection(store, sluice, start_reading, stack):
    # After a restart the server gives out the same low ids again.
    store.server.stop()
    store.server.start()
    stream, _ = start_reading(sluice, "SELECT * FROM db.endless")
    # Once every buffer is full, Sluice does not learn of the restart until the client reads on.
    levels_off(sluice.peak_rss, below=1 << 30)
    store.server.stop()
    store.server.start()
    bystanders = [stack.enter_context(store.server.connect()) for _ in range(10)]
    with pytest.raises(flight.FlightUnavailableError, match="store db"):
        stream.read_all()
    sluice.stop(signal.SIGTERM)
    for bystander in bystanders:
        bystander.cursor().execute("SELECT 1")
