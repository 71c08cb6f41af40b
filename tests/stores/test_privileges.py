"""A store's user may be allowed little, and a client can write nothing however much that user is allowed."""

import pytest

from harness.expect import fails

servers_only = pytest.mark.parametrize("store", ["postgres", "mariadb"], indirect=True)

WRITES = [
    "INSERT INTO db.staff VALUES (2, 'bo', 1)",
    "UPDATE db.staff SET salary = 0",
    "DELETE FROM db.staff",
    "TRUNCATE db.staff",
    "DROP TABLE db.staff",
    "CREATE TABLE db.other AS SELECT 1",
    "CREATE VIEW other AS SELECT 1",
    "SELECT * INTO other FROM db.staff",
    "EXPLAIN ANALYZE DELETE FROM db.staff",
    "WITH gone AS (DELETE FROM db.staff RETURNING id) SELECT * FROM gone",
    "WITH one AS (SELECT 1) INSERT INTO db.staff SELECT 2, 'bo', 1",
    "SELECT 1; DELETE FROM db.staff",
    "COPY (SELECT 1) TO 'copied.csv'",
    "CREATE EXTERNAL TABLE config STORED AS CSV LOCATION 'sluice.toml'",
    "SET datafusion.execution.batch_size = 1",
]


@pytest.fixture(autouse=True)
def staff(store):
    store.execute(
        "CREATE TABLE staff (id integer, name varchar(9), salary integer)", "INSERT INTO staff VALUES (1, 'ana', 100)"
    )


@pytest.fixture
def user(store):
    name = f"{store.name}@'127.0.0.1'" if store.kind == "mariadb" else store.name
    store.execute(f"CREATE USER {name}", f"GRANT SELECT (id, name) ON staff TO {name}", "CREATE TABLE hidden (id int)")
    return name


@pytest.fixture
def limited(store, user, serve):
    return serve(db=store.url.replace(f"{store.server.user}@", f"{store.name}@"))


@servers_only
def test_granted_columns_can_be_read(limited):
    assert limited.rows("SELECT name FROM db.staff WHERE id = 1") == [("ana",)]


@servers_only
@pytest.mark.parametrize("pushdown", ["on", "off"])
def test_rows_can_be_counted_with_only_some_columns_granted(limited, pushdown):
    assert limited.rows("SELECT count(*) FROM db.staff", pushdown=pushdown) == [(1,)]


@pytest.mark.parametrize(
    ("store", "code", "word"),
    [("postgres", "PermissionDenied", "staff"), ("mariadb", "InvalidArgument", "salary")],
    indirect=["store"],
)
def test_another_column_is_refused(limited, code, word):
    """MariaDB hides such a column from its catalog, and PostgreSQL does not."""
    with fails(code, word):
        limited.query("SELECT salary FROM db.staff")


@servers_only
def test_a_table_without_a_grant_is_not_listed(limited):
    assert limited.rows("SELECT table_name FROM information_schema.tables WHERE table_catalog = 'db'") == [("staff",)]


@servers_only
def test_a_column_can_be_read_as_soon_as_it_is_granted(store, user, limited):
    limited.query("SELECT id FROM db.staff")
    store.execute(f"GRANT SELECT (salary) ON staff TO {user}")
    assert limited.rows("SELECT salary FROM db.staff") == [(100,)]


@servers_only
def test_granted_columns_can_still_be_read_after_the_rest_are_revoked(store, user, limited):
    store.execute(f"GRANT SELECT ON staff TO {user}")
    limited.query("SELECT * FROM db.staff")
    store.execute(f"REVOKE SELECT ON staff FROM {user}", f"GRANT SELECT (id, name) ON staff TO {user}")
    assert limited.rows("SELECT name FROM db.staff") == [("ana",)]


def test_every_write_is_refused(store, sluice):
    for sql in WRITES:
        with fails("InvalidArgument"):
            sluice.query(sql)
    assert store.execute("SELECT * FROM staff") == [(1, "ana", 100)]
    assert not (sluice.folder / "copied.csv").exists()


@servers_only
def test_a_view_that_writes_when_it_is_read_is_stopped_by_the_store(store, sluice):
    wipe = {
        "postgres": "CREATE FUNCTION wipe() RETURNS integer LANGUAGE sql AS 'DELETE FROM staff; SELECT 1'",
        "mariadb": "CREATE FUNCTION wipe() RETURNS integer BEGIN DELETE FROM staff; RETURN 1; END",
    }
    store.execute(wipe[store.kind], "CREATE VIEW wiping AS SELECT wipe() AS done")
    with fails("InvalidArgument"):
        sluice.query("SELECT * FROM db.wiping")
    assert store.execute("SELECT count(*) FROM staff") == [(1,)]
