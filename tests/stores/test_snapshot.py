"""All reads of one store in one query see the same moment."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from harness.expect import eventually

postgres_only = pytest.mark.parametrize("store", ["postgres"], indirect=True)

ACCOUNTS = 2200
EACH_ACCOUNT_ONCE = [(ACCOUNTS, ACCOUNTS, 0)]


@contextmanager
def writing(store, transaction):
    """Commits `transaction(0)`, `transaction(1)` and so on for the length of the block."""
    done = threading.Event()

    def write():
        for turn in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            store.execute(*(sql for step in range(5) for sql in ("BEGIN", *transaction(turn * 5 + step), "COMMIT")))

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            yield
        finally:
            done.set()
            writer.result()


@pytest.fixture
def accounts(store):
    """One row a page, which makes a table that is worth splitting out of few rows."""
    store.execute(
        "CREATE TABLE accounts (id integer, balance integer, pad text) WITH (fillfactor=10, autovacuum_enabled=off)",
        f"INSERT INTO accounts SELECT n, 0, repeat('x', 500) FROM {store.series(ACCOUNTS)}",
        "CREATE INDEX ON accounts (id)",
        "ANALYZE accounts",
    )
    assert store.execute("SELECT relpages > 2048 FROM pg_class WHERE relname = 'accounts'") == [(True,)]


def audit(sluice):
    rows = sluice.rows("SELECT id, balance FROM db.accounts")
    return [(len(rows), len({number for number, _ in rows}), sum(balance for _, balance in rows))]


@pytest.mark.parametrize("max_connections", [1, 8])
def test_two_tables_agree_while_a_writer_moves_money_between_them(store, serve, max_connections):
    if store.kind == "sqlite":
        store.execute("PRAGMA journal_mode = WAL")
    for table in ("debit", "credit"):
        store.execute(f"CREATE TABLE {table} (amount integer)", f"INSERT INTO {table} VALUES (0)")
    sluice = serve(db=store.url, max_connections=max_connections)
    seen = set()

    def has_seen_enough_moments():
        [(debit, credit)] = sluice.rows("SELECT d.amount, c.amount FROM db.debit d, db.credit c")
        assert debit == credit
        seen.add(debit)
        return len(seen) == 10

    with writing(store, lambda _: [f"UPDATE {table} SET amount = amount + 1" for table in ("debit", "credit")]):
        eventually(has_seen_enough_moments)


def test_a_commit_is_seen_by_the_next_query(store, sluice):
    store.execute("CREATE TABLE events (id integer)")
    for count in range(1, 4):
        store.execute(f"INSERT INTO events VALUES ({count})")
        assert sluice.rows("SELECT count(*) FROM db.events") == [(count,)]


@postgres_only
def test_a_big_scan_is_split_over_connections(store, accounts, sluice):
    def has_used_several():
        assert audit(sluice) == EACH_ACCOUNT_ONCE
        return len(store.connections()) > 1

    eventually(has_used_several)


@postgres_only
def test_a_split_scan_sees_one_moment_while_rows_move_between_pages(store, accounts, sluice):
    def transfer(turn):
        payer = turn % ACCOUNTS + 1
        return [
            f"DELETE FROM accounts WHERE id = {payer}",
            f"INSERT INTO accounts SELECT {payer}, -sum(balance) - 1, repeat('x', 500) FROM accounts",
            f"UPDATE accounts SET balance = balance + 1 WHERE id = {ACCOUNTS + 1 - payer}",
        ]

    with writing(store, transfer):
        for _ in range(15):
            assert audit(sluice) == EACH_ACCOUNT_ONCE


@postgres_only
def test_a_split_scan_reads_pages_that_were_added_since_the_table_was_measured(store, accounts, sluice):
    assert audit(sluice) == EACH_ACCOUNT_ONCE
    store.execute(f"INSERT INTO accounts SELECT id + {ACCOUNTS}, balance, pad FROM accounts")
    assert audit(sluice) == [(2 * ACCOUNTS, 2 * ACCOUNTS, 0)]


@postgres_only
def test_a_split_scan_reads_a_table_that_has_shrunk(store, accounts, sluice):
    assert audit(sluice) == EACH_ACCOUNT_ONCE
    store.execute("DELETE FROM accounts WHERE id > 10", "VACUUM FULL accounts")
    assert audit(sluice) == [(10, 10, 0)]


@postgres_only
def test_a_big_table_that_became_a_view_is_no_longer_split(store, accounts, sluice):
    assert audit(sluice) == EACH_ACCOUNT_ONCE
    store.execute("ALTER TABLE accounts RENAME TO ledger", "CREATE VIEW accounts AS SELECT * FROM ledger")
    assert audit(sluice) == EACH_ACCOUNT_ONCE


@postgres_only
@pytest.mark.parametrize("max_connections", [1, 2, 3])
def test_split_scans_of_one_table_share_a_small_pool(store, accounts, serve, max_connections):
    sluice = serve(db=store.url, max_connections=max_connections)
    sql = "SELECT count(*) FROM db.accounts a JOIN db.accounts b USING (id) JOIN db.accounts c USING (id)"
    assert sluice.rows(sql, pushdown="off") == [(ACCOUNTS,)]


@postgres_only
def test_a_table_that_is_being_reloaded_never_looks_empty(store, sluice):
    store.execute("CREATE TABLE prices AS SELECT 1 AS id")
    with writing(store, lambda _: ["TRUNCATE prices", "INSERT INTO prices VALUES (1)"]):
        for _ in range(20):
            assert sluice.rows("SELECT count(*) FROM db.prices") == [(1,)]
