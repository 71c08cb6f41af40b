"""Random queries of one table, each of which has one right answer."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tests.differential.aggregates import aggregate
from tests.differential.constants import Constants
from tests.differential.expressions import Scope, Value
from tests.differential.stores import ROW_COUNT


@dataclass
class Query:
    constants: Constants
    sql: str = ""
    outputs: list = field(default_factory=list)
    ordered: bool = False
    discards: bool = False
    """Whether it drops any row, or any value of a subquery, that it could have computed with."""
    risks: list = field(default_factory=list)
    """Queries that compute, for every row, something that this one may compute for only some."""


def random_query(random, tables, columns):
    table, query = random.choice(tables), Query(Constants(random))
    # Few columns, so that the clauses of a query bear on each other.
    readable = [column for column in columns if not column.unreadable or random.random() < 0.4]
    first = random.choice(readable)
    chosen = [first, random.choice([column for column in readable if column.family == first.family])]
    chosen += random.sample(readable, random.choice([0, 1, 3]))
    query.risks += [f"SELECT {column.name} FROM {table}" for column in chosen if column.unreadable]
    values = [Value(column.name, column.family, column.values, stored=True) for column in chosen]
    scope = Scope(random, query.constants, query.risks, table, table, values)
    unique = [Value("id", "integer", list(range(ROW_COUNT)), stored=True)]
    for level in range(random.choice([0, 0, 0, 1, 1, 2])):
        inner = _select(query, scope, unique, is_outermost=False)
        query.discards, unique = True, inner.unique
        scope = scope.over(f"({inner.sql}) AS s{level}", f"({inner.unfiltered}) AS s{level}", inner.outputs)
    outer = _select(query, scope, unique, is_outermost=True)
    query.sql, query.outputs = outer.sql, outer.outputs
    return query


def lookups(random, table, columns):
    """Filters that an index serves, and that it may serve wrongly. Few random queries are as selective."""
    for column in columns:
        name = column.name
        tests = [(name, "= 'a'"), (name, "LIKE 'a%'")] if "a" in column.values else []
        tests += [(name, "= X'61'")] if b"a" in column.values else []
        if name in ("i_small", "d5"):
            # A store may round or clip the constant to make a key of it.
            tests += [(name, "= 1.004"), (f"max({name})", "= 1.004"), (f"min({name})", ">= 10000000000")]
        if column.family == "timestamp":
            tests += [(name, "< TIMESTAMP '2024-02-29 00:00:00.000001'")]
        for output, test in tests:
            sql = f"SELECT {output} FROM {table} WHERE {name} {test}"
            yield Query(Constants(random), sql, [Value(output, column.family, column.values)])


class _Select(NamedTuple):
    sql: str
    unfiltered: str
    outputs: list
    unique: list
    """The outputs that together tell its rows apart."""


def _select(query, scope, unique, is_outermost):
    random = scope.random
    where = f" WHERE {scope.predicate(random.choice([0, 0, 1, 1, 2, 3]))}" if scope.chance(0.7) else ""
    shape = random.choice(["rows", "rows", "groups", "groups", "distinct"])
    keys = _different(scope.value(random.choice([0, 0, 0, 1, 2])) for _ in range(random.choice([1, 1, 2])))
    # With only the sort keys selected, tied rows look alike, apart from the sign of a zero.
    has_ties = is_outermost and shape == "rows" and scope.chance(0.2)
    group_by = having = ""
    if shape == "groups":
        unique = keys = keys if scope.chance(0.7) else []
        group_by = f" GROUP BY {', '.join(key.sql for key in keys)}" if keys else ""
        measures = _measures(scope, is_outermost)
        groups = scope.over(scope.source + where + group_by, scope.unfiltered + group_by, measures + keys)
        having, items = _having(groups, measures), keys + measures
    else:
        unique = keys if shape == "distinct" or has_ties else unique
        items = _different(keys + unique)

    outputs = {item.sql: replace(item, sql=f"c{position}") for position, item in enumerate(items)}
    select_list = ", ".join(f"{sql} AS {output.sql}" for sql, output in outputs.items())
    select = f"SELECT {'DISTINCT ' if shape == 'distinct' else ''}{select_list} FROM"
    outputs, unique = list(outputs.values()), [outputs[key.sql] for key in unique]
    order = _order(query, scope, outputs, unique) if has_ties or scope.chance(0.45) else ""
    query.discards |= bool(where or having)
    query.ordered = bool(order)
    if has_ties:
        outputs = [replace(output, tolerance=0.0) for output in outputs]
    sql = f"{select} {scope.source}{where}{group_by}{having}{order}"
    return _Select(sql, f"{select} {scope.unfiltered}{group_by}", outputs, unique)


def _measures(scope, is_outermost):
    measures = _different(aggregate(scope) for _ in range(scope.random.choice([1, 1, 2, 3])))
    # Nothing may be decided by a value that is allowed to vary.
    return [each for each in measures if is_outermost or not each.tolerance] or [Value("count(*)", "integer", [1])]


def _having(groups, measures):
    for measure in measures:
        groups.risky(measure)
    testable = [value for value in groups.columns if value.stored or (value in measures and not value.tolerance)]
    if not testable or groups.chance(0.65):
        return ""
    return f" HAVING {replace(groups, columns=testable).predicate(groups.random.choice([0, 0, 1]))}"


def _order(query, scope, outputs, unique):
    random = scope.random
    sortable = [output for output in outputs if not output.tolerance]
    keys = _different(random.sample(sortable, min(len(sortable), random.choice([1, 1, 2]))) + unique)
    directions, nulls = ["", " ASC", " DESC", " DESC"], ["", " NULLS FIRST", " NULLS LAST"]
    items = ", ".join(key.sql + random.choice(directions) + random.choice(nulls) for key in keys)
    sql = f" ORDER BY {items}" if keys else ""
    if scope.chance(0.85):
        query.discards = True
        sql += f" LIMIT {random.choice([0, *[1, 2, 5, 10, 30, 70] * 4])}"
        sql += f" OFFSET {random.choice([1, 2, 9])}" if scope.chance(0.25) else ""
    return sql


def _different(values):
    return list({value.sql: value for value in values}.values())
