"""A query never runs on what Sluice remembers of a table that has since changed."""

import pyarrow as pa
import pytest

from harness.expect import eventually, fails


@pytest.fixture(autouse=True)
def items(store, sluice):
    """A table that Sluice has already read."""
    store.execute(
        "CREATE TABLE items (id integer, code integer NOT NULL, name varchar(20))",
        "INSERT INTO items VALUES (1, 9, 'a'), (2, 10, 'A')",
    )
    assert sluice.rows("SELECT * FROM db.items ORDER BY id") == [(1, 9, "a"), (2, 10, "A")]


def make_code_text(store):
    statements = {
        "postgres": ["ALTER TABLE items ALTER code TYPE varchar(20)"],
        "mariadb": ["ALTER TABLE items MODIFY code varchar(20) NOT NULL"],
        "sqlite": [
            "ALTER TABLE items RENAME TO old",
            "CREATE TABLE items (id integer, code varchar(20) NOT NULL, name varchar(20))",
            "INSERT INTO items SELECT * FROM old",
        ],
    }
    store.execute(*statements[store.kind])


def test_a_retyped_column_has_its_new_type(store, sluice):
    make_code_text(store)
    assert sluice.rows("SELECT code FROM db.items ORDER BY id") == [("9",), ("10",)]


def test_a_retyped_column_that_only_filters_compares_as_its_new_type(store, sluice):
    sql = "SELECT id FROM db.items WHERE code < '5'"
    assert sluice.rows(sql) == []
    make_code_text(store)
    assert sluice.rows(sql) == [(2,)]


def test_a_cursor_that_repeats_its_statement_gets_the_new_type(store, sluice):
    with sluice.connect() as connection, connection.cursor() as cursor:
        cursor.execute("SELECT code FROM db.items").fetchall()
        make_code_text(store)
        assert cursor.execute("SELECT code FROM db.items").fetch_arrow_table().schema.types == [pa.string()]


def test_a_dropped_column_leaves_select_star(store, sluice):
    store.execute("ALTER TABLE items DROP COLUMN code")
    assert sluice.query("SELECT * FROM db.items").column_names == ["id", "name"]


@pytest.mark.parametrize("sql", ["SELECT code FROM db.items", "SELECT id FROM db.items WHERE code = 9"])
def test_a_dropped_column_cannot_be_named(store, sluice, sql):
    store.execute("ALTER TABLE items DROP COLUMN code")
    with fails("InvalidArgument", "code"):
        sluice.query(sql)


def test_an_added_column_can_be_named_at_once(store, sluice):
    store.execute("ALTER TABLE items ADD COLUMN stock integer DEFAULT 7")
    assert sluice.rows("SELECT count(*) FROM db.items WHERE stock = 7") == [(2,)]


def test_an_added_column_joins_select_star(store, sluice):
    store.execute("ALTER TABLE items ADD COLUMN stock integer")
    assert sluice.query("SELECT * FROM db.items").column_names == ["id", "code", "name", "stock"]


def test_a_new_table_can_be_named_at_once(store, sluice):
    store.execute("CREATE TABLE fresh (id integer)")
    assert sluice.rows("SELECT count(*) FROM db.fresh") == [(0,)]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_listing_follows_a_renamed_table(store, sluice):
    store.execute("ALTER TABLE items RENAME TO goods")
    sql = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'db'"
    eventually(lambda: sluice.rows(sql) == [("goods",)])


def test_a_dropped_table_is_reported_as_missing(store, sluice):
    store.execute("DROP TABLE items")
    with fails("InvalidArgument", "no table named db.items"):
        sluice.query("SELECT count(*) FROM db.items")


@pytest.mark.parametrize(
    ("store", "change"),
    [("postgres", "ALTER code DROP NOT NULL"), ("mariadb", "MODIFY code integer NULL")],
    indirect=["store"],
)
def test_nulls_are_found_in_a_column_that_used_to_forbid_them(store, sluice, change):
    store.execute(f"ALTER TABLE items {change}", "INSERT INTO items (id) VALUES (3)")
    assert sluice.rows("SELECT id FROM db.items WHERE code IS NULL") == [(3,)]


@pytest.mark.parametrize("store", ["mariadb"], indirect=True)
@pytest.mark.parametrize(
    ("before", "after", "name", "matches"),
    [
        ("utf8mb4_nopad_bin", "utf8mb4_general_ci", "a", 1),
        ("utf8mb4_nopad_bin", "utf8mb4_bin", "a ", 0),
        ("utf8mb4_general_ci", "latin1_swedish_ci", "水", 0),
    ],
)
def test_text_still_compares_by_bytes_after_a_change_of_collation(store, sluice, before, after, name, matches):
    for collation in (before, after):
        store.execute(f"ALTER TABLE items MODIFY name varchar(20) COLLATE {collation}")
        assert sluice.rows("SELECT count(*) FROM db.items WHERE name = ?", [name]) == [(matches,)]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("columns", ["id integer, code integer NOT NULL, name varchar(20)", "x integer, y int, z text"])
def test_a_replaced_sqlite_file_is_read_in_place_of_the_old_one(store, new_store, sluice, columns):
    replacement = new_store("sqlite")
    replacement.execute(f"CREATE TABLE items ({columns})", "INSERT INTO items VALUES (5, 6, 'new')")
    replacement.path.replace(store.path)
    assert sluice.rows("SELECT * FROM db.items") == [(5, 6, "new")]
