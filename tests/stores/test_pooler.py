"""PostgreSQL behind PgBouncer in transaction mode, where no session belongs to one client."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness.expect import eventually
from harness.pgbouncer import PgBouncer

pytestmark = [pytest.mark.usefixtures("numbers"), pytest.mark.parametrize("store", ["postgres"], indirect=True)]


@pytest.fixture(params=[1, 3], ids="pool of {}".format)
def url(request, store, stack):
    return store.url_through(stack.enter_context(PgBouncer(store.server, request.param)).port)


@pytest.fixture
def sluice(url, serve):
    return serve(db=url)


def test_concurrent_queries_with_parameters_each_get_their_own_answer(sluice):
    sql = "SELECT count(*) FROM db.numbers a JOIN db.numbers b USING (id) WHERE a.id <= ?"
    with ThreadPoolExecutor(6) as clients:
        assert list(clients.map(lambda n: sluice.rows(sql, [n]), range(18))) == [[(n,)] for n in range(18)]


def test_a_split_scan_finishes_however_few_connections_the_pooler_has(store, sluice):
    store.execute(
        "CREATE TABLE big (id integer, pad text) WITH (fillfactor = 10)",
        f"INSERT INTO big SELECT n, repeat('x', 500) FROM {store.series(2200)}",
        "ANALYZE big",
    )
    assert sluice.rows("SELECT count(*) FROM db.big a JOIN db.big b USING (id)", pushdown="off") == [(2200,)]


def test_no_setting_is_left_for_the_next_client(url, sluice):
    def settings():
        with psycopg.connect(url, autocommit=True) as other:
            return other.execute("SELECT name, setting FROM pg_settings WHERE name <> 'application_name'").fetchall()

    before = settings()
    sluice.query("SELECT count(*) FROM db.numbers")
    assert settings() == before


def test_settings_that_another_client_left_do_not_change_an_answer(store, url, sluice):
    store.execute(r"CREATE TABLE paths AS SELECT 'a\b'::text AS path, date '2026-02-01' AS day")
    with psycopg.connect(url, autocommit=True) as other:
        other.execute("SET search_path = public, pg_catalog; SET standard_conforming_strings = off")
        other.execute("SET DateStyle = 'SQL, DMY'; SET statement_timeout = '1h'")
    assert sluice.rows(r"SELECT count(*) FROM db.paths WHERE path = 'a\b' AND day = DATE '2026-02-01'") == [(1,)]


def test_a_cancel_reaches_the_server(store, sluice, start_reading):
    start_reading(sluice, "SELECT id FROM db.endless")[0].cancel()
    eventually(lambda: not store.is_held("numbers"))
    assert sluice.rows("SELECT count(*) FROM db.numbers") == [(1000,)]
