"""Flight SQL call by call, for what a driver hides: each message, and the order of the calls.

pyarrow has no Flight SQL layer, and the few protocol buffers that it takes are simple enough to write by hand.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
from pyarrow import flight

from harness.ports import LOOPBACK

Fields = Mapping[int, str | bytes | int]

_PACKAGE = "type.googleapis.com/arrow.flight.protocol.sql"
_VARINT, _LENGTH_DELIMITED = 0, 2


def encode(fields: Fields) -> bytes:
    """A protocol buffer with these values, by field number."""
    message = b""
    for number, value in fields.items():
        if isinstance(value, int):
            message += _varint(number << 3 | _VARINT) + _varint(value)
        else:
            body = value.encode() if isinstance(value, str) else value
            message += _varint(number << 3 | _LENGTH_DELIMITED) + _varint(len(body)) + body
    return message


def decode(message: bytes) -> dict[int, bytes]:
    """The strings, bytes and messages in a protocol buffer, by field number."""
    fields, rest = {}, iter(message)
    while key := _read_varint(rest):
        value = _read_varint(rest)
        if key & 7 == _LENGTH_DELIMITED:
            fields[key >> 3] = bytes(next(rest) for _ in range(value))
    return fields


def command(name: str, fields: Fields | None = None) -> flight.FlightDescriptor:
    return flight.FlightDescriptor.for_command(_any(name, fields or {}))


def statement(sql: str) -> flight.FlightDescriptor:
    return command("CommandStatementQuery", {1: sql})


@dataclass(frozen=True)
class Prepared:
    handle: bytes
    result: pa.Schema
    parameters: pa.Schema

    @property
    def descriptor(self) -> flight.FlightDescriptor:
        return command("CommandPreparedStatementQuery", {1: self.handle})


class FlightSql:
    """A connection for the length of a `with` block. `headers` and `timeout`, in seconds, go with each call."""

    def __init__(
        self, port: int, headers: Mapping[str, str] | None = None, max_message_bytes: int = -1, timeout: float = 120
    ) -> None:
        channel = [("grpc.max_receive_message_length", max_message_bytes), ("grpc.use_local_subchannel_pool", 1)]
        self.client = flight.FlightClient(f"grpc://{LOOPBACK}:{port}", generic_options=channel)
        pairs = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]
        self.options = flight.FlightCallOptions(timeout=timeout, headers=pairs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def info(self, descriptor: flight.FlightDescriptor) -> flight.FlightInfo:
        return self.client.get_flight_info(descriptor, self.options)

    def fetch(self, info: flight.FlightInfo) -> flight.FlightStreamReader:
        [endpoint] = info.endpoints
        return self.client.do_get(endpoint.ticket, self.options)

    def stream(self, sql: str) -> flight.FlightStreamReader:
        """Starts a query, whose rows then wait to be read."""
        return self.fetch(self.info(statement(sql)))

    def read(self, descriptor: flight.FlightDescriptor) -> pa.Table:
        return self.fetch(self.info(descriptor)).read_all()

    def act(self, name: str, body: bytes = b"") -> list[bytes]:
        results = self.client.do_action(flight.Action(name, body), self.options)
        return [result.body.to_pybytes() for result in results]

    def prepare(self, sql: str) -> Prepared:
        [result] = self.act("CreatePreparedStatement", _any("ActionCreatePreparedStatementRequest", {1: sql}))
        fields = decode(decode(result)[2])
        return Prepared(fields[1], read_schema(fields[2]), read_schema(fields[3]))

    def bind(self, prepared: Prepared, values: Sequence[object]) -> Prepared:
        """Sends the values in the types that the server asked for, as JDBC does."""
        row = pa.record_batch([[value] for value in values], schema=prepared.parameters)
        writer, replies = self.client.do_put(prepared.descriptor, row.schema, self.options)
        with writer:
            writer.write_batch(row)
            writer.done_writing()
            return replace(prepared, handle=decode(replies.read().to_pybytes())[1])

    def close(self, prepared: Prepared) -> None:
        self.act("ClosePreparedStatement", _any("ActionClosePreparedStatementRequest", {1: prepared.handle}))


def read_schema(serialized: bytes) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(serialized))


def _any(name: str, fields: Fields) -> bytes:
    return encode({1: f"{_PACKAGE}.{name}", 2: encode(fields)})


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _read_varint(rest: Iterator[int]) -> int:
    byte = next(rest, 0)
    return byte if byte < 0x80 else byte & 0x7F | _read_varint(rest) << 7
