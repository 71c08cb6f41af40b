"""Catalog commands, with the schemas that Flight SQL specifies, and `information_schema`."""

import pyarrow as pa
import pytest

from harness.expect import fails
from harness.flight import command, read_schema


def schema(*fields):
    """A field is `(name, type)`, or a name alone for text. A name that ends in `!` is not nullable."""
    typed = [field if isinstance(field, tuple) else (field, pa.string()) for field in fields]
    return pa.schema(pa.field(name.rstrip("!"), kind, nullable=not name.endswith("!")) for name, kind in typed)


TABLES = ("catalog_name", "db_schema_name", "table_name!", "table_type!")
FOREIGN_KEYS = schema(
    *("pk_catalog_name", "pk_db_schema_name", "pk_table_name!", "pk_column_name!"),
    *("fk_catalog_name", "fk_db_schema_name", "fk_table_name!", "fk_column_name!"),
    *(("key_sequence!", pa.int32()), "fk_key_name", "pk_key_name"),
    *(("update_rule!", pa.uint8()), ("delete_rule!", pa.uint8())),
)
PRIMARY_KEYS = schema(*TABLES[:3], "column_name!", "key_name", ("key_sequence!", pa.int32()))


def rows(answer):
    return [tuple(row.values()) for row in answer.to_pylist()]


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("Catalogs", {}, schema("catalog_name!")),
        ("DbSchemas", {}, schema("catalog_name", "db_schema_name!")),
        ("Tables", {}, schema(*TABLES)),
        ("Tables", {1: "nowhere"}, schema(*TABLES)),
        ("Tables", {5: True}, schema(*TABLES, ("table_schema!", pa.binary()))),
        ("TableTypes", {}, schema("table_type!")),
        ("PrimaryKeys", {3: "items"}, PRIMARY_KEYS),
        ("PrimaryKeys", {3: "nothing"}, PRIMARY_KEYS),
        ("ImportedKeys", {3: "items"}, FOREIGN_KEYS),
        ("ExportedKeys", {3: "items"}, FOREIGN_KEYS),
        ("CrossReference", {3: "items", 6: "lines"}, FOREIGN_KEYS),
    ],
    ids=lambda value: "" if isinstance(value, pa.Schema) else str(value),
)
def test_a_command_has_the_specified_schema(client, name, fields, expected):
    info = client.info(command(f"CommandGet{name}", fields))
    assert info.schema == client.fetch(info).read_all().schema == expected


def test_each_store_is_a_catalog_even_while_it_is_down(client):
    names = client.read(command("CommandGetCatalogs"))["catalog_name"].to_pylist()
    assert names == ["down", "lake", "lite", "my", "pg", "sluice"]


def test_schemas_are_filtered_by_catalog_and_pattern(client):
    assert rows(client.read(command("CommandGetDbSchemas", {1: "pg", 2: "s_l%"}))) == [("pg", "sales")]


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({}, ["items", "lines", "recent"]),
        ({2: "sales"}, ["lines", "recent"]),
        ({3: "%e_s"}, ["items"]),
        ({3: "item"}, []),
        ({4: "VIEW"}, ["recent"]),
    ],
    ids=str,
)
def test_tables_are_filtered(client, filters, names):
    assert client.read(command("CommandGetTables", {1: "pg", **filters}))["table_name"].to_pylist() == names


def test_every_listed_table_can_be_read_by_its_full_name_and_has_the_listed_columns(sluice, client):
    for catalog, db_schema, name, _, serialized in rows(client.read(command("CommandGetTables", {5: True}))):
        listed, read = read_schema(serialized), sluice.query(f'SELECT * FROM "{catalog}"."{db_schema}"."{name}"').schema
        assert (listed.names, listed.types) == (read.names, read.types)
        assert all(field.metadata[b"ARROW:FLIGHT:SQL:TYPE_NAME"] for field in listed)


def test_every_listed_table_is_of_a_listed_type(client):
    used = set(client.read(command("CommandGetTables"))["table_type"].to_pylist())
    assert used == set(client.read(command("CommandGetTableTypes"))["table_type"].to_pylist())


def test_a_primary_key_keeps_its_order(client):
    keys = client.read(command("CommandGetPrimaryKeys", {1: "pg", 2: "sales", 3: "lines"}))
    assert rows(keys.select(["column_name", "key_sequence"])) == [("sale", 1), ("item", 2)]


def test_type_info_names_types_that_a_cast_accepts(sluice, client):
    for name in client.read(command("CommandGetXdbcTypeInfo"))["type_name"].to_pylist():
        assert sluice.rows(f"SELECT CAST(NULL AS {name})") == [(None,)]


def test_adbc_lists_columns(connection):
    [catalog] = connection.adbc_get_objects(catalog_filter="pg", table_name_filter="recent").read_all().to_pylist()
    [table] = [table for each in catalog["catalog_db_schemas"] for table in each["db_schema_tables"]]
    assert (table["table_type"], [column["column_name"] for column in table["table_columns"]]) == ("VIEW", ["item"])


def test_adbc_gets_a_tables_schema(connection):
    columns = connection.adbc_get_table_schema("items", catalog_filter="pg", db_schema_filter="public")
    assert list(columns)[:2] == list(schema(("id!", pa.int32()), "name"))


def test_adbc_learns_the_servers_name(connection):
    assert connection.adbc_get_info()["vendor_name"] == "Sluice"


def test_information_schema_lists_tables_and_views(sluice):
    sql = "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'sales' ORDER BY 1"
    assert sluice.rows(sql) == [("lines", "BASE TABLE"), ("recent", "VIEW")]


def test_information_schema_lists_schemas(sluice):
    sql = "SELECT schema_name FROM information_schema.schemata WHERE catalog_name = 'pg' ORDER BY 1"
    assert sluice.rows(sql) == [("public",), ("sales",)]


@pytest.mark.parametrize("store", ["pg", "my", "lite"])
def test_information_schema_describes_columns(sluice, store):
    sql = """SELECT column_name, data_type, is_nullable, numeric_precision, numeric_scale
             FROM information_schema.columns
             WHERE table_catalog = ? AND table_name = 'items' AND ordinal_position IN (2, 3) ORDER BY 1"""
    assert sluice.rows(sql, [store]) == [("name", "VARCHAR", "YES", None, None), ("price", "DECIMAL", "YES", 8, 2)]


@pytest.mark.parametrize("name", ["goods", "GOODS", "public.goods", "sluice.public.goods"])
def test_a_dataset_reads_as_its_copy(sluice, name):
    assert sluice.rows(f"SELECT * FROM {name} ORDER BY id") == sluice.rows("SELECT * FROM pg.items ORDER BY id")


def test_datasets_are_listed_in_the_built_in_catalog(client):
    tables = client.read(command("CommandGetTables", {1: "sluice", 2: "public"}))
    assert tables["table_name"].to_pylist() == ["goods", "lines"]


def test_a_with_query_hides_a_dataset_of_the_same_name(sluice):
    assert sluice.rows("WITH goods AS (SELECT 7 AS id) SELECT * FROM goods") == [(7,)]


def test_a_table_that_is_no_dataset_needs_its_store(sluice):
    with fails("InvalidArgument", "store.table"):
        sluice.query("SELECT * FROM items")
