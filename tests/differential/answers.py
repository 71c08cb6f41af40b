"""Runs queries and compares their answers."""

import math
from dataclasses import dataclass

import pyarrow as pa

from harness.sluice import QUERY_ERRORS

_ROWS_SHOWN = 12


@dataclass(frozen=True)
class Answer:
    table: pa.Table | None = None
    error: str | None = None

    @property
    def types(self):
        return [(field.name, str(field.type)) for field in self.table.schema]

    @property
    def rows(self):
        return list(zip(*map(_cells, self.table.columns), strict=True))


def ask(connection, sql, parameters=None):
    try:
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return Answer(table=cursor.fetch_arrow_table())
    except QUERY_ERRORS as error:
        return Answer(error=str(error))


def _cells(column):
    # Python's own types lack the range and the nanoseconds.
    is_moment = pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type)
    return (column.cast(pa.string()) if is_moment else column).to_pylist()


def same_rows(left, right, ordered, tolerances):
    """A column whose tolerance is None must match exactly, down to the sign of a zero."""

    def sort_key(row):
        return sorted((bool(tolerance), place, repr(_unsigned(row[place], tolerance))) for place, tolerance in columns)

    columns = list(enumerate(tolerances))
    if not ordered:
        left, right = sorted(left, key=sort_key), sorted(right, key=sort_key)
    return len(left) == len(right) and all(all(map(_same, a, b, tolerances)) for a, b in zip(left, right, strict=True))


def _unsigned(cell, tolerance):
    return 0.0 if tolerance is not None and cell == 0 else cell


def _same(left, right, tolerance):
    if tolerance is not None and isinstance(left, float) and isinstance(right, float):
        return repr(left) == repr(right) or math.isclose(left, right, rel_tol=0, abs_tol=tolerance)
    return repr(left) == repr(right)


def show(rows, others):
    """Describes `rows`, and what they have that `others` lack."""
    spelled, unmatched = [repr(row) for row in rows], [repr(row) for row in others]
    extra = [row for row in spelled if row not in unmatched or unmatched.remove(row)]
    return (
        f"{len(rows)} rows: {' '.join(spelled[:_ROWS_SHOWN])}\n"
        f"    {len(extra)} only here: {' '.join(extra[:_ROWS_SHOWN])}"
    )
