"""Stores that look alike are kept apart."""

import pytest


@pytest.fixture
def twins(store, new_store, serve):
    other = new_store(store.kind)
    for owner, each in (("east", store), ("west", other)):
        each.execute("CREATE TABLE items (id integer, owner varchar(9))", f"INSERT INTO items VALUES (1, '{owner}')")
    return serve(east=store.url, west=other.url)


def test_a_join_reads_each_table_from_its_own_database(twins):
    assert twins.rows("SELECT e.owner, w.owner FROM east.items e JOIN west.items w USING (id)") == [("east", "west")]


def test_identical_subqueries_on_two_databases_are_not_merged(twins):
    sql = "SELECT (SELECT max(owner) FROM east.items) AS e, (SELECT max(owner) FROM west.items) AS w"
    assert twins.rows(sql) == [("east", "west")]


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_two_users_of_one_database_each_see_their_own_rows(store, serve):
    ana, bo = f"ana_{store.name}", f"bo_{store.name}"
    store.execute(
        f"CREATE USER {ana}; CREATE USER {bo}",
        f"CREATE TABLE notes AS VALUES ('{ana}', 1), ('{bo}', 2)",
        "ALTER TABLE notes ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY own ON notes USING (column1 = current_user)",
        "GRANT SELECT ON notes TO PUBLIC",
    )
    sluice = serve(ana=store.url.replace("postgres@", f"{ana}@"), bo=store.url.replace("postgres@", f"{bo}@"))
    assert sluice.rows("SELECT a.column2 AS a, b.column2 AS b FROM ana.notes a, bo.notes b") == [(1, 2)]
