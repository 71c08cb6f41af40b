"""Handshakes, headers, tickets and handles."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from pyarrow import flight

from harness.config import Config
from harness.expect import fails
from harness.flight import FlightSql, command, statement
from harness.sluice import Sluice


def test_adbc_may_send_a_user_and_password(sluice):
    credentials = {"username": "ana", "password": "anything"}
    with dbapi.connect(f"grpc://127.0.0.1:{sluice.port}", credentials, autocommit=True) as db, db.cursor() as cursor:
        assert cursor.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "headers",
    [
        {"x-unknown": "1", "trace-bin": "\x01\x02"},
        {"authorization": "Bearer " + "t" * 60_000},
        {f"property-{number}": "v" * 100 for number in range(200)},
    ],
    ids=["unknown", "large", "many"],
)
def test_other_headers_are_ignored(sluice, headers):
    with FlightSql(sluice.port, headers) as client:
        assert client.stream("SELECT 1").read_all().num_rows == 1


def test_a_ticket_can_be_redeemed_on_another_connection(sluice, client):
    with FlightSql(sluice.port) as other:
        assert other.fetch(client.info(statement("SELECT * FROM goods"))).read_all().num_rows == 3


def test_a_ticket_that_was_used_is_refused_rather_than_answered_with_no_rows(client):
    info = client.info(statement("SELECT * FROM goods"))
    client.fetch(info).read_all()
    with pytest.raises(pa.ArrowKeyError, match="run the query again"):
        client.fetch(info).read_all()


def test_a_prepared_statement_outlives_a_restart():
    with Sluice(Config()) as sluice:
        with FlightSql(sluice.port) as client:
            prepared = client.bind(client.prepare("SELECT 1 + ? AS total"), [2])
        sluice.stop()
        sluice.start()
        with FlightSql(sluice.port) as client:
            assert client.read(prepared.descriptor)["total"].to_pylist() == [3]


def test_one_connection_carries_concurrent_queries(client):
    def ask(number):
        return client.stream(f"SELECT id * {number} AS n FROM goods WHERE id = 1").read_all()["n"][0].as_py()

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(32))) == list(range(32))


@pytest.mark.parametrize(
    ("descriptor", "advice"),
    [
        (flight.FlightDescriptor.for_command("SELECT 1"), "not a Flight SQL command"),
        (flight.FlightDescriptor.for_path("goods"), "not a Flight SQL command"),
        (command("CommandPreparedStatementQuery", {1: b"\xff\xff"}), "not made by Sluice"),
    ],
    ids=["bare SQL", "path", "foreign handle"],
)
def test_a_descriptor_that_is_not_understood_is_explained(client, descriptor, advice):
    with pytest.raises(pa.ArrowInvalid, match=advice):
        client.info(descriptor)


def test_an_unknown_action_is_unimplemented(client):
    with pytest.raises(pa.ArrowNotImplementedError, match="BeginTransaction"):
        client.act("BeginTransaction")


def test_ingestion_is_refused_as_a_write(connection):
    with connection.cursor() as cursor, fails("InvalidArgument", "read-only"):
        cursor.adbc_ingest("goods", pa.table({"id": [9]}), mode="append")
