"""Few connections make queries take turns, and never deadlock them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest

from harness.expect import eventually, fails

servers_only = pytest.mark.parametrize("store", ["postgres", "mariadb"], indirect=True)


@pytest.fixture
def narrow(store, numbers, serve):
    return serve(db=store.url, max_connections=1)


def test_one_connection_serves_a_self_join_that_is_larger_than_the_spool_in_memory(narrow):
    sql = "SELECT count(*) FROM db.wide a JOIN db.wide b USING (id, copy) WHERE a.label = b.label"
    assert narrow.rows(sql, pushdown="off") == [(40_000,)]


def test_one_connection_serves_a_union_that_overflows_to_disk(store, narrow, start_reading):
    # Enough to fill every buffer on the way to the client as well.
    store.execute("CREATE VIEW wider AS SELECT w.* FROM wide w CROSS JOIN numbers n WHERE n.id <= 4")
    stream, first = start_reading(narrow, "SELECT * FROM db.wider UNION ALL SELECT * FROM db.wider")
    eventually((narrow.folder / ".sluice").exists)
    batches = chain([first], stream.to_reader())
    counts = Counter(
        key for batch in batches for key in zip(*batch.select(["id", "copy"]).to_pydict().values(), strict=True)
    )
    assert (len(counts), set(counts.values())) == (40_000, {8})


def test_one_connection_serves_many_subqueries(narrow):
    columns = ", ".join(f"(SELECT count(*) FROM db.numbers WHERE id <= {n}) AS c{n}" for n in range(20))
    assert narrow.rows(f"SELECT {columns}") == [tuple(range(20))]


def test_one_connection_serves_a_scan_after_another_was_cut_short(narrow):
    sql = "SELECT count(*) FROM (SELECT id FROM db.wide WHERE md5(label) <> '' LIMIT 5) w JOIN db.numbers USING (id)"
    assert narrow.rows(sql) == [(5,)]


def test_one_connection_serves_each_round_of_a_recursive_query(narrow):
    sql = """WITH RECURSIVE chain(id) AS (
                 SELECT id FROM db.numbers WHERE id = 1
                 UNION ALL SELECT n.id FROM chain c JOIN db.numbers n ON n.id = c.id + 1 WHERE n.id <= 5)
             SELECT count(*) FROM chain"""
    assert narrow.rows(sql) == [(5,)]


def test_a_wait_for_a_connection_ends_with_an_error_that_names_the_store(narrow, start_reading):
    start_reading(narrow, "SELECT id FROM db.endless")
    with fails("DeadlineExceeded", "db"):
        narrow.query("SELECT count(*) FROM db.numbers", deadline="500ms")


@pytest.mark.parametrize("max_connections", [1, 2])
def test_concurrent_joins_that_name_the_stores_in_any_order_all_finish(new_store, serve, max_connections):
    stores = {kind: new_store(kind) for kind in ("postgres", "mariadb", "sqlite")}
    for store in stores.values():
        store.execute("CREATE TABLE t (id integer)", f"INSERT INTO t SELECT n FROM {store.series(500)}")
    sluice = serve(max_connections, **{kind: store.url for kind, store in stores.items()})
    pairs = [(left, right) for left in stores for right in stores if left != right] * 8
    queries = [f"SELECT count(*) FROM {a}.t a JOIN {b}.t b USING (id) JOIN {a}.t c USING (id)" for a, b in pairs]
    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(sluice.rows, queries)) == [[(500,)]] * len(queries)


@servers_only
def test_concurrent_queries_open_no_more_than_max_connections(store, numbers, serve):
    sluice = serve(db=store.url, max_connections=3)
    with ThreadPoolExecutor(12) as clients:
        list(clients.map(sluice.rows, ["SELECT count(*) FROM db.numbers a JOIN db.numbers b USING (id)"] * 24))
    assert 1 <= len(store.connections()) <= 3


@servers_only
def test_a_connection_is_reused(store, narrow):
    narrow.query("SELECT count(*) FROM db.numbers")
    eventually(lambda: len(store.connections()) == 1)
    before = store.connections()
    narrow.query("SELECT count(*) FROM db.numbers")
    assert store.connections() == before


def test_a_finished_query_holds_no_lock(store, narrow):
    narrow.query("SELECT count(*) FROM db.numbers")
    eventually(lambda: not store.is_held("numbers"))


def test_a_store_that_has_been_read_is_let_go_while_another_still_streams(store, numbers, serve, start_reading):
    sluice = serve(small=store.url, large=store.url, max_connections=1)
    start_reading(sluice, "SELECT id FROM large.endless WHERE id >= (SELECT min(id) FROM small.numbers)")
    assert sluice.rows("SELECT count(*) FROM small.numbers", deadline="10s") == [(1000,)]
