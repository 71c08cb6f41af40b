"""Random queries that join small tables of integers, in SQL that PostgreSQL reads as Sluice does.

A table is written `{t0}`, to be replaced by its name in whichever system is asked.
"""

from itertools import count

COLUMNS = ("a", "b", "c")

_SIZES = (0, 1, 2, 3, 5, 6, 8, 10, 12, 15, 20, 40)
_MAX_COMBINATIONS = 200_000
_JOINS = ["JOIN"] * 6 + ["LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"]


def random_tables(random):
    """Rows by table name. In each, `a` is unique and never NULL."""

    def cell(limit):
        return None if random.random() < 0.15 else random.randrange(limit)

    return {
        f"t{number}": [(key, cell(4), cell(8)) for key in range(size)]
        for number, size in enumerate(random.sample(_SIZES, len(_SIZES)))
    }


class JoinQuery:
    def __init__(self, random, tables):
        self._random = random
        self._sizes = {name: len(rows) for name, rows in tables.items()}
        self._numbers = count()
        self._combinations = 1
        total = random.randint(2, 6)
        subqueries = min(random.choice([0, 0, 1, 1, 2]), total - 1)
        source, aliases, conditions = self._from(total - subqueries)
        outputs = [self._column(aliases) for _ in range(random.randint(1, 4))]
        for _ in range(subqueries):
            if self._chance(0.12):
                outputs.append(self._scalar(aliases))
            else:
                test = self._subquery_test(aliases)
                conditions.append(f"({test} OR {self._filter(aliases)})" if self._chance(0.15) else test)
        if self._chance(0.35):
            conditions.append(self._filter(aliases))
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        self.width, self.sql = self._select(outputs, aliases, source + where)

    def _chance(self, probability):
        return self._random.random() < probability

    def _select(self, outputs, aliases, source):
        start, end = "SELECT DISTINCT" if self._chance(0.1) else "SELECT", ""
        if self._chance(0.2):
            keys = [self._column(aliases)] if self._chance(0.7) else []
            outputs = [*keys, "count(*)", f"sum({self._column(aliases)})", f"count({self._column(aliases)})"]
            end = f" GROUP BY {keys[0]}" if keys else ""
        if self._chance(0.15):
            end += f" ORDER BY {', '.join(f'o{place}' for place in range(len(outputs)))} LIMIT 7"
        select_list = ", ".join(f"{output} AS o{place}" for place, output in enumerate(outputs))
        return len(outputs), f"{start} {select_list} FROM {source}{end}"

    def _table(self):
        """A relation with the usual columns, and its alias."""
        names = [name for name, size in self._sizes.items() if size * self._combinations <= _MAX_COMBINATIONS]
        name = self._random.choices(names, [min(self._sizes[name], 4) + 0.5 for name in names])[0]
        self._combinations *= max(self._sizes[name], 1)
        alias, table = f"r{next(self._numbers)}", f"{{{name}}}"
        derived = [
            f"(SELECT b AS a, count(*) AS b, max(c) AS c FROM {table} GROUP BY b)",
            f"(SELECT a, b, c FROM {table} ORDER BY a DESC LIMIT 4)",
            f"(SELECT a, coalesce(b, 0) AS b, 1 AS c FROM {table} WHERE a <> 1)",
        ]
        return f"{self._random.choice(derived) if self._chance(0.15) else table} AS {alias}", alias

    def _from(self, size):
        """A FROM clause, its aliases, and conditions for WHERE."""
        if size == 1 or self._chance(0.8):
            return *self._tree(size), []
        split = self._random.randrange(1, size)
        (left, left_aliases, conditions), (right, right_aliases) = self._from(split), self._tree(size - split)
        condition = self._condition(left_aliases, right_aliases)
        return f"{left}, {right}", left_aliases + right_aliases, [*conditions, condition]

    def _tree(self, size):
        if size == 1:
            table, alias = self._table()
            return table, [alias]
        right_size = self._random.randrange(1, size) if self._chance(0.3) else 1
        (left, left_aliases), (right, right_aliases) = self._tree(size - right_size), self._tree(right_size)
        kind, aliases = self._random.choice(_JOINS), left_aliases + right_aliases
        sql = f"{left} {kind} {right if right_size == 1 else f'({right})'}"
        if kind == "CROSS JOIN":
            return sql, aliases
        # PostgreSQL has no full join without an equality.
        conditions = [(self._equality if kind == "FULL JOIN" else self._condition)(left_aliases, right_aliases)]
        if self._chance(0.25):
            conditions.append(self._filter(aliases) if self._chance(0.5) else self._condition(aliases, right_aliases))
        return f"{sql} ON {' AND '.join(conditions)}", aliases

    def _column(self, aliases):
        return f"{self._random.choice(aliases)}.{self._random.choice(COLUMNS)}"

    def _key(self, aliases):
        first, second = self._column(aliases), self._column(aliases)
        computed = [f"{first} + 1", f"{first} % 3", f"{first} / 2", f"{first} + {second}", f"coalesce({first}, 0)"]
        return self._random.choice(computed) if self._chance(0.3) else first

    def _equality(self, left, right):
        return " = ".join(self._random.sample([self._key(left), self._key(right)], 2))

    def _condition(self, left, right):
        if self._chance(0.7):
            return self._equality(left, right)
        if self._chance(0.25):
            return f"({self._equality(left, right)} OR {self._filter(left + right)})"
        operator = self._random.choice(["<", "<=", ">", "<>", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"])
        return f"({self._key(left)} {operator} {self._key(right)})"

    def _filter(self, aliases):
        tests = ["IS NULL", "IS NOT NULL", "> 1", "< 3", "<> 2", "= 1", "IN (0, 2, 3)", f"<= {self._key(aliases)}"]
        return f"{self._key(aliases)} {self._random.choice(tests)}"

    def _subquery(self, outer, correlated):
        """What follows FROM in a subquery, and its aliases."""
        source, aliases = self._tree(2 if self._chance(0.15) else 1)
        conditions = [correlated(outer, aliases)] if correlated else []
        if self._chance(0.4):
            conditions.append(self._filter(aliases))
        return source + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), aliases

    def _scalar(self, outer):
        source, aliases = self._subquery(outer, self._equality if self._chance(0.6) else None)
        return f"(SELECT {self._random.choice(['min', 'max', 'count', 'sum'])}({self._column(aliases)}) FROM {source})"

    def _subquery_test(self, outer):
        form = self._random.choice(["IN", "NOT IN", "EXISTS", "NOT EXISTS", "scalar"])
        if form == "scalar":
            return f"{self._key(outer)} {self._random.choice(['=', '<', '>=', '<>'])} {self._scalar(outer)}"
        is_exists = form.endswith("EXISTS")
        source, aliases = self._subquery(outer, self._condition if self._chance(0.9 if is_exists else 0.25) else None)
        if is_exists:
            return f"{form} (SELECT 1 FROM {source})"
        return f"{self._key(outer)} {form} (SELECT {self._key(aliases)} FROM {source})"
