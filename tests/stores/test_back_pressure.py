"""A client that stops reading stops the store, and nothing piles up in between."""

import pytest

from harness.expect import levels_off

MB = 1 << 20


@pytest.mark.parametrize("store", ["postgres", "mariadb"], indirect=True)
def test_the_store_stops_sending(store, numbers, proxy, serve, start_reading):
    start_reading(serve(db=store.url_through(proxy.port)), "SELECT * FROM db.endless")
    levels_off(lambda: proxy.bytes_from_store, below=150 * MB)


def test_memory_stays_bounded_and_nothing_is_spooled(numbers, sluice, start_reading):
    before = sluice.peak_rss()
    start_reading(sluice, "SELECT * FROM db.endless")
    levels_off(sluice.peak_rss, below=before + 200 * MB)
    assert not (sluice.folder / ".sluice").exists()


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
@pytest.mark.parametrize("max_connections", [1, 8])
def test_a_split_scan_stops_too(store, proxy, serve, start_reading, max_connections):
    # 2,200 pages that hold 440 MB once their text is decompressed.
    store.execute(
        "CREATE TABLE big (id integer, pad text COMPRESSION lz4) WITH (fillfactor = 10)",
        f"INSERT INTO big SELECT n, repeat('x', 200000) FROM {store.series(1)}",
        f"INSERT INTO big SELECT n, pad FROM big, {store.series(2200)}",
        "ANALYZE big",
    )
    assert store.execute("SELECT relpages > 2048 FROM pg_class WHERE relname = 'big'") == [(True,)]
    start_reading(serve(db=store.url_through(proxy.port), max_connections=max_connections), "SELECT * FROM db.big")
    levels_off(lambda: proxy.bytes_from_store, below=200 * MB)
