"""Random aggregates."""

import math

from tests.differential.expressions import NUMBERS, Value

_COUNTS = [0, 1, 2, 3, 5, 10]


def aggregate(scope):
    argument = scope.value(scope.random.choice([0, 0, 1, 2]))
    name = scope.random.choice(_names(argument))
    distinct = "DISTINCT " if name in ("count", "sum", "avg", "min") and scope.chance(0.3) else ""
    only = f" FILTER (WHERE {scope.predicate(0)})" if scope.chance(0.05) else ""
    if scope.chance(0.12):
        return Value(f"count(*){only}", "integer", _COUNTS)
    if name == "string_agg":
        return Value(f"string_agg({argument.sql}, ',' ORDER BY {argument.sql}){only}", "text", argument.likely)
    sql = f"{name}({distinct}{argument.sql}){only}"
    if name == "count":
        return Value(sql, "integer", _COUNTS)
    if name == "stddev":
        return Value(sql, "float", argument.likely, tolerance=1e-6 * max(map(abs, argument.likely)))
    if (name, argument.family) in (("sum", "float"), ("avg", "float"), ("avg", "integer")):
        return Value(sql, "float", argument.likely, tolerance=_rounding_error(argument.likely))
    return Value(sql, argument.family, argument.likely)


def _names(argument):
    names = ["count", "min", "max"]
    if argument.family == "boolean":
        names += ["bool_and", "bool_or"]
    if argument.family == "text" and argument.stored:
        names += ["count", "min", "max", "string_agg"]
    # The rounding error of a sum of floats has a bound only where the values are known.
    if argument.family == "decimal" or (argument.family in NUMBERS and argument.stored):
        names += ["sum", "sum", "avg", "avg"]
    elif argument.family == "integer":
        names += ["sum", "sum"]
    if argument.family == "integer" and argument.stored:
        names = [*names, *names, "bit_and", "bit_or", "bit_xor", "median", "stddev"]
    return names


def _rounding_error(values):
    finite = [abs(value) for value in values if math.isfinite(value)]
    adds_exactly = all(value < 2**40 and value * 8 % 1 == 0 for value in finite)
    return 0.0 if adds_exactly else 1e-11 * max(finite)
