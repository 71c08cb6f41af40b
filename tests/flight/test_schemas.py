"""What is advertised is what is streamed, in types that every client reads."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.flight import statement

QUERIES = [
    "SELECT * FROM pg.items",
    "SELECT * FROM my.items",
    "SELECT * FROM lite.items",
    "SELECT * FROM lines",
    "SELECT * FROM goods WHERE id = 99",
    "SELECT * FROM goods WHERE false",
    "SELECT * FROM goods LIMIT 0",
    "SELECT count(*), sum(id), avg(price), max(name) FROM my.items",
    "SELECT p.id, m.name FROM pg.items p LEFT JOIN my.items m ON m.id = p.id + 1",
    "SELECT id, price FROM pg.items UNION ALL SELECT 0.5, NULL",
    "SELECT NULL, 1, 0.1, 'a', now(), INTERVAL '1' DAY",
    "VALUES (1, 'a'), (2, NULL)",
    "SELECT * FROM system.queries",
    "SHOW TABLES",
    "DESCRIBE goods",
    "EXPLAIN SELECT * FROM goods",
    "EXPLAIN ANALYZE SELECT * FROM goods",
]


@pytest.mark.parametrize("sql", QUERIES)
def test_every_call_gives_the_same_schema(client, sql):
    info = client.info(statement(sql))
    streamed = client.fetch(info).read_all()
    streamed.validate(full=True)
    assert streamed.schema.equals(info.schema, check_metadata=True)
    assert streamed.schema == client.prepare(sql).result == client.client.get_schema(statement(sql)).schema


def test_an_empty_result_has_its_columns(sluice):
    answer = sluice.query("SELECT id, name FROM goods WHERE id = 99")
    assert (answer.num_rows, answer.schema) == (0, pa.schema({"id": pa.int32(), "name": pa.string()}))


def test_two_columns_may_share_a_name(sluice):
    assert sluice.query("SELECT p.id, m.id FROM pg.items p JOIN my.items m ON p.id = m.id").column_names == ["id", "id"]


def test_a_parameter_takes_the_type_of_the_column_beside_it(client):
    prepared = client.prepare("SELECT id FROM goods WHERE name = ? AND price < ? AND day > ? AND id <> ?")
    assert prepared.parameters.types == [pa.string(), pa.decimal128(8, 2), pa.date32(), pa.int32()]


def test_a_statement_without_parameters_has_an_empty_parameter_schema(client):
    assert client.prepare("SELECT 1").parameters == pa.schema([])


def test_columns_carry_their_sql_type(sluice):
    metadata = sluice.query("SELECT price FROM goods").schema.field("price").metadata
    details = {key.decode().removeprefix("ARROW:FLIGHT:SQL:"): value for key, value in metadata.items()}
    assert details == {"TYPE_NAME": b"DECIMAL", "PRECISION": b"8", "SCALE": b"2"}


TEXT = "CAST(id AS VARCHAR)"


@pytest.mark.parametrize(
    ("expression", "plain", "value"),
    [
        (TEXT, pa.string(), "1"),
        (f"arrow_cast({TEXT}, 'LargeUtf8')", pa.string(), "1"),
        (f"arrow_cast({TEXT}, 'BinaryView')", pa.binary(), b"1"),
        ("arrow_cast(name, 'Dictionary(Int32, Utf8)')", pa.string(), "bolt"),
        ("arrow_cast(weight, 'Float16')", pa.float32(), 1.5),
        ("arrow_cast(id, 'Decimal32(5, 0)')", pa.decimal128(5, 0), 1),
        (f"[{TEXT}]", pa.list_(pa.string()), ["1"]),
        (f"[[{TEXT}]]", pa.list_(pa.list_(pa.string())), [["1"]]),
        (f"named_struct('a', [{TEXT}])", pa.struct({"a": pa.list_(pa.string())}), {"a": ["1"]}),
        (f"map([{TEXT}], [{TEXT}])", pa.map_(pa.string(), pa.string()), [("1", "1")]),
        (f"array_agg({TEXT})", pa.list_(pa.string()), ["1"]),
    ],
    ids=str,
)
def test_a_computed_column_has_a_plain_type(sluice, expression, plain, value):
    [column] = sluice.query(f"SELECT {expression} FROM goods WHERE id = 1").columns
    assert (column.type, column.to_pylist()) == (plain, [value])


def test_a_files_columns_have_plain_types(sluice, lake):
    label = pa.dictionary(pa.int8(), pa.string())
    stored = {"label": label, "view": pa.string_view(), "list": pa.large_list(label), "pair": pa.struct({"a": label})}
    row = {"label": "a", "view": "b", "list": ["c"], "pair": {"a": "d"}}
    pq.write_table(pa.Table.from_pylist([row], pa.schema(stored)), lake / "encoded.parquet")
    answer = sluice.query("SELECT * FROM lake.encoded")
    assert answer.schema.types == [pa.string(), pa.string(), pa.list_(pa.string()), pa.struct({"a": pa.string()})]
    assert answer.to_pylist() == [row]
