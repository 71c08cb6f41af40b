"""Writes a query's constants, as literals or as bound parameters."""

import math
import re
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow as pa

_EAST = timezone(timedelta(hours=5, minutes=30))


def literal(value):
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int() | Decimal():
            digits = format(Decimal(value), "f")
            return f"({digits})" if value < 0 else digits
        case float():
            return f"CAST('{'NaN' if math.isnan(value) else value}' AS DOUBLE)"
        case str():
            return "'" + value.replace("'", "''") + "'"
        case bytes():
            return f"X'{value.hex()}'"
        case datetime(tzinfo=None):
            return f"TIMESTAMP '{value}'"
        case datetime():
            return f"TIMESTAMPTZ '{value.astimezone(_EAST) if value.year == 2024 else value}'"
        case date():
            return f"DATE '{value}'"
        case time():
            return f"TIME '{value}'"
    raise TypeError(value)


class Constants:
    """Not every piece of SQL that is generated gets used, so parameters are numbered only in `bind`."""

    def __init__(self, random):
        self._random = random
        self._parameter_share = random.choice([0, 0, 0.5, 1])
        self._parameters = []

    def write(self, value):
        # The client would end the SQL at a NUL.
        is_writable = not (isinstance(value, str) and "\0" in value)
        if value is None or (is_writable and self._random.random() >= self._parameter_share):
            return literal(value)
        self._parameters.append(value)
        return f"<<{len(self._parameters) - 1}>>"

    def bind(self, sql):
        """The finished SQL, and a batch of its parameters if it has any."""
        used = list(dict.fromkeys(re.findall(r"<<(\d+)>>", sql)))
        sql = re.sub(r"<<(\d+)>>", lambda found: f"${used.index(found[1]) + 1}", sql)
        arrays = {str(place): _array(self._parameters[int(number)]) for place, number in enumerate(used)}
        return sql, pa.record_batch(arrays) if arrays else None


def _array(value):
    return pa.array([value], pa.uint64() if isinstance(value, int) and value >= 2**63 else None)
