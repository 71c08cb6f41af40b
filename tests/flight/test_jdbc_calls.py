"""The calls that Apache's Flight SQL JDBC driver makes, replayed without it."""

import pyarrow as pa
import pytest

from harness.flight import FlightSql, command, encode

STRING, BOOLEAN, LONG, INTEGER, LIST, MAP = range(6)

# The driver casts each property to one Java class, so a value in another arm of the union is an exception.
PROPERTIES = {
    STRING: [0, 1, 504, 513, 514, 529, 530, 531],
    BOOLEAN: [
        *(3, 515, 516, 518, 519, 520, 521, 523, 524, 527, 532, 536, 537, 539),
        *(556, 563, 565, 566, 572, 573, 574, 575, 576),
    ],
    LONG: [*range(541, 556), *range(557, 563)],
    INTEGER: [522, 525, 526, 528, 533, 534, 535, 538, 540, 564, 567],
    LIST: [508, 509, 510, 511, 512],
    MAP: [517],
}


def test_a_session_from_handshake_to_close(sluice):
    with FlightSql(sluice.port) as anonymous:
        name, token = anonymous.client.authenticate_basic_token("ana", "anything")
    properties = {name.decode(): token.decode(), "useencryption": "false", "applicationname": "a tool"}
    with FlightSql(sluice.port, properties) as client:
        assert client.act("SetSessionOptions", encode({1: encode({1: "catalog", 2: encode({1: "pg"})})})) == [b""]
        prepared = client.prepare("SELECT name FROM pg.items WHERE id = ?")
        # An empty result schema would make the driver run the statement as an update.
        assert prepared.result.names == ["name"]
        for number, expected in ((1, "bolt"), (2, "o'ring")):
            assert client.read(client.bind(prepared, [number]).descriptor)["name"].to_pylist() == [expected]
        client.close(prepared)
        assert client.act("CloseSession") == [encode({1: 1})]


@pytest.mark.parametrize("arm", PROPERTIES, ids=["String", "Boolean", "Long", "Integer", "List", "Map"])
def test_sql_info_has_each_property_in_the_type_that_the_driver_casts_it_to(client, arm):
    info = client.read(command("CommandGetSqlInfo"))
    arms = {number.as_py(): value.type_code for number, value in zip(*info.columns, strict=True)}
    assert {number: arms.get(number) for number in PROPERTIES[arm]} == dict.fromkeys(PROPERTIES[arm], arm)


def test_sql_info_has_the_specified_schema(client):
    name, value = client.read(command("CommandGetSqlInfo")).schema
    assert (name, value.name, value.type.mode) == (pa.field("info_name", pa.uint32(), False), "value", "dense")
    assert [(arm.name, arm.type) for arm in value.type] == [
        ("string_value", pa.string()),
        ("bool_value", pa.bool_()),
        ("bigint_value", pa.int64()),
        ("int32_bitmask", pa.int32()),
        ("string_list", pa.list_(pa.string())),
        ("int32_to_int32_list_map", pa.map_(pa.int32(), pa.list_(pa.int32()))),
    ]


def test_sql_info_gives_only_what_was_asked_for(client):
    assert client.read(command("CommandGetSqlInfo", {1: 3})).to_pylist() == [{"info_name": 3, "value": True}]


def test_an_update_is_refused_as_a_write(client):
    with pytest.raises(pa.ArrowInvalid, match="read-only"):
        update = command("CommandStatementUpdate", {1: "DELETE FROM goods"})
        client.client.do_put(update, pa.schema([]), client.options)[0].close()
