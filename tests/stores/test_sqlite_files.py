"""SQLite is a file that other programs write, lock and remove."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from harness.expect import fails

pytestmark = pytest.mark.parametrize("store", ["sqlite"], indirect=True)

COUNT = "SELECT count(*) FROM db.numbers"


def test_a_missing_file_is_named_and_not_created(store, sluice):
    with fails("Unavailable", "store db", store.path.name):
        sluice.query(COUNT)
    assert list(store.path.parent.iterdir()) == []


def test_a_file_that_was_removed_is_no_longer_read(store, numbers, sluice):
    sluice.query(COUNT)
    store.path.unlink()
    with fails("Unavailable", "store db", store.path.name):
        sluice.query(COUNT)


def test_a_file_that_is_no_database_is_reported(store, sluice):
    store.path.write_text("These are not the pages of a database. " * 100)
    with fails("Unavailable", "store db", "not a database"):
        sluice.query(COUNT)


def test_reading_changes_nothing_on_disk(store, numbers, sluice):
    before = store.path.read_bytes()
    sluice.query(COUNT)
    assert (list(store.path.parent.iterdir()), store.path.read_bytes()) == ([store.path], before)


def test_a_brief_lock_is_waited_for(store, numbers, sluice):
    with store.connect() as writer, ThreadPoolExecutor(1) as client:
        writer.executescript("BEGIN EXCLUSIVE; DELETE FROM numbers WHERE id > 5")
        answer = client.submit(sluice.rows, COUNT)
        assert wait([answer], timeout=0.3).not_done
        writer.execute("COMMIT")
        assert answer.result() == [(5,)]


def test_a_lock_that_stays_is_reported(store, numbers, sluice):
    sluice.query(COUNT)
    with store.connect() as writer, fails("Unavailable", "store db", "locked"):
        writer.execute("BEGIN EXCLUSIVE")
        sluice.query(COUNT)


def test_a_deadline_cuts_the_wait_for_a_lock_short(store, numbers, sluice):
    with store.connect() as writer, fails("DeadlineExceeded", "db"):
        writer.execute("BEGIN EXCLUSIVE")
        sluice.query(COUNT, deadline="500ms")


def test_in_wal_mode_committed_rows_are_read_while_a_writer_is_at_work(store, numbers, sluice):
    with store.connect() as writer:
        writer.executescript("PRAGMA journal_mode = WAL; DELETE FROM numbers WHERE id > 5")
        writer.executescript("BEGIN EXCLUSIVE; DELETE FROM numbers")
        assert sluice.rows(COUNT) == [(5,)]
