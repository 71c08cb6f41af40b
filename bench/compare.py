"""Decides whether an answer is right, allowing only for what SQL leaves to the engine."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby

import pyarrow as pa

_Row = tuple[object, ...]

_FLOAT_TOLERANCE = 1e-9
# A decimal quotient may be cut short, but never to fewer places than the data has.
_FEWEST_PLACES = 2


class Expected:
    """A query's rows in order, before its LIMIT."""

    def __init__(self, table: pa.Table, order_by: Sequence[str], limit: int | None) -> None:
        keys = [table.column_names.index(name) for name in order_by]
        self._width = table.num_columns
        self._count = table.num_rows if limit is None else min(limit, table.num_rows)
        self._ties = [list(rows) for _, rows in groupby(_rows(table), lambda row: [row[key] for key in keys])]

    def difference(self, answer: pa.Table) -> str | None:
        """The first thing wrong with an answer. Tied rows may come in any order, and any of them may make the cut."""
        if answer.num_rows != self._count:
            return f"{answer.num_rows} rows instead of {self._count}"
        if answer.num_columns != self._width:
            return f"{answer.num_columns} columns instead of {self._width}"
        ties = iter(self._ties)
        candidates: list[_Row] = []
        for number, row in enumerate(_rows(answer), start=1):
            candidates = candidates or list(next(ties))
            match = next((candidate for candidate in candidates if all(map(_agrees, row, candidate))), None)
            if match is None:
                return f"row {number} is {_show(row)} instead of {_show(candidates[0])}"
            candidates.remove(match)
        return None


def _rows(table: pa.Table) -> Iterator[_Row]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _agrees(actual: object, expected: object) -> bool:
    """Sums and counts must be exact. The reference gives a float only for an average or a quotient."""
    if isinstance(actual, Decimal) and isinstance(expected, float):
        places = max(-int(actual.as_tuple().exponent), _FEWEST_PLACES)
        return abs(float(actual) - expected) <= 10.0**-places + abs(expected) * _FLOAT_TOLERANCE
    if isinstance(actual, float) and isinstance(expected, float | Decimal):
        return math.isclose(actual, expected, rel_tol=_FLOAT_TOLERANCE)
    return actual == expected


def _show(row: _Row) -> str:
    return f"({', '.join(map(str, row))})"
