"""Random values and predicates over the columns of one relation."""

from dataclasses import dataclass, replace
from random import Random

from tests.differential.constants import Constants, literal
from tests.differential.values import CONSTANTS, SMALL_INTEGERS

NUMBERS = ("integer", "decimal", "float")
MOMENTS = ("date", "timestamp", "instant")

_COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]
_CASTS = {
    "SMALLINT": "integer",
    "INT": "integer",
    "BIGINT": "integer",
    "BIGINT UNSIGNED": "integer",
    "DECIMAL(10, 1)": "decimal",
    "DECIMAL(24, 4)": "decimal",
    "DECIMAL(38, 12)": "decimal",
    "DECIMAL(70, 30)": "decimal",
    "REAL": "float",
    "DOUBLE": "float",
    "DATE": "date",
    "TIMESTAMP": "timestamp",
    "TIMESTAMPTZ": "instant",
}


@dataclass(frozen=True)
class Value:
    sql: str
    family: str
    likely: list
    """Constants that stand a chance of being equal to it."""
    stored: bool = False
    """Whether it is a table's column, so that `likely` holds all of its values."""
    tolerance: float | None = None
    """How far the order of float additions, or a tie between the two zeros, may move it."""


def kin(family):
    """The families that can be compared with this one."""
    return next((families for families in (NUMBERS, MOMENTS) if family in families), (family,))


@dataclass(frozen=True)
class Scope:
    """The `columns` of a relation. Adds to `risks` queries for each expression that a row can make fail."""

    random: Random
    constants: Constants
    risks: list
    source: str
    unfiltered: str
    """`source` without its filters and limits. A plan may compute an expression before it applies those."""
    columns: list

    def over(self, source, unfiltered, columns):
        return replace(self, source=source, unfiltered=unfiltered, columns=columns)

    def chance(self, probability):
        return self.random.random() < probability

    def column(self, families=None):
        candidates = [column for column in self.columns if families is None or column.family in families]
        return self.random.choice(candidates) if candidates else None

    def value(self, depth):
        return self._built_on(self.column(), depth)

    def predicate(self, depth):
        if depth == 0 or self.chance(0.3):
            return self._test(self.value(min(depth, 1) + self.chance(0.3)))
        if self.chance(0.2):
            return f"(NOT {self.predicate(depth - 1)})"
        if self.chance(0.1):
            truth = self.random.choice(["TRUE", "FALSE", "UNKNOWN"])
            return f"({self.predicate(depth - 1)} IS {self._not()}{truth})"
        parts = [self.predicate(depth - 1) for _ in range(self.random.choice([2, 2, 3]))]
        return "(" + self.random.choice([" AND ", " OR "]).join(parts) + ")"

    def _not(self):
        return "NOT " if self.chance(0.35) else ""

    def _constant(self, subject, mixed=True):
        if subject.family == "opaque" or self.chance(0.03):
            return "NULL"
        if subject.likely and self.chance(0.75):
            value = self.random.choice(subject.likely)
        else:
            value = self.random.choice(CONSTANTS[self.random.choice(kin(subject.family)) if mixed else subject.family])
        if mixed and subject.family in MOMENTS and self.chance(0.15):
            return literal(str(value))
        return self.constants.write(value)

    def _partner(self, subject, mixed=True):
        """A constant or column to set beside `subject`."""
        families = kin(subject.family) if mixed and self.chance(0.5) else (subject.family,)
        column = self.column(families) if self.chance(0.3) else None
        return column.sql if column else self._constant(subject, mixed)

    def _test(self, subject):
        form = self.random.choice(["compare"] * 5 + ["in", "in", "between", "null", "own", "own"])
        if form == "null" or subject.family == "opaque":
            return f"({subject.sql} IS {self._not()}NULL)"
        if form == "in":
            item = self._partner if self.chance(0.1) else self._constant
            items = ", ".join(item(subject) for _ in range(self.random.choice([1, 2, 4, 7])))
            return f"({subject.sql} {self._not()}IN ({items}))"
        if form == "between":
            return f"({subject.sql} {self._not()}BETWEEN {self._partner(subject)} AND {self._partner(subject)})"
        if form == "own" and subject.family == "text":
            operator = "ILIKE" if self.chance(0.1) else "LIKE"
            return f"({subject.sql} {self._not()}{operator} {self.constants.write(self._pattern(subject))})"
        if form == "own" and subject.family == "boolean":
            return subject.sql
        sides = [subject.sql, self._partner(subject)]
        left, right = sides[::-1] if self.chance(0.2) else sides
        return f"({left} {self.random.choice(_COMPARISONS)} {right})"

    def _pattern(self, subject):
        text = self.random.choice(subject.likely or CONSTANTS["text"])[:12]
        pieces = [
            "\\" + letter if letter == "\\" or (letter in "%_" and self.chance(0.6)) else letter for letter in text
        ]
        if pieces and self.chance(0.4):
            pieces[self.random.randrange(len(pieces))] = self.random.choice("_%")
        return self.random.choice(["", "", "", "%", "_"]) + "".join(pieces) + self.random.choice(["", "%", "%", "_"])

    def _built_on(self, column, depth):
        if depth == 0 or column.family == "opaque" or self.chance(0.5):
            return column
        inner = replace(self._built_on(column, depth - 1), stored=False)
        forms = [self._case, self._choice, self._cast, self._truth]
        forms += [self._arithmetic] * 4 if inner.family in NUMBERS else []
        forms += [self._text_function] if inner.family == "text" else []
        return self.random.choice(forms)(inner)

    def risky(self, value):
        self.risks.extend(f"SELECT {value.sql} FROM {source}" for source in {self.source, self.unfiltered})
        return value

    def _case(self, inner):
        otherwise = f" ELSE {self._partner(inner, mixed=False)}" if self.chance(0.7) else ""
        subject = self.column()
        if self.chance(0.3) and subject.family != "opaque":
            start = f"{subject.sql} WHEN {self._constant(subject)}"
        else:
            start = f"WHEN {self.predicate(0)}"
        return replace(inner, sql=f"CASE {start} THEN {inner.sql}{otherwise} END")

    def _choice(self, inner):
        name = self.random.choice(["coalesce", "coalesce", "coalesce", "nullif", "greatest", "least"])
        return replace(inner, sql=f"{name}({inner.sql}, {self._partner(inner, mixed=False)})")

    def _truth(self, inner):
        return Value(self._test(inner), "boolean", [False, True])

    def _cast(self, inner):
        targets = [(name, family) for name, family in _CASTS.items() if family in kin(inner.family)]
        if inner.family == "boolean":
            targets = [("INT", "integer")]
        name, family = self.random.choice([*targets, ("VARCHAR", "text")])
        likely = inner.likely if family in kin(inner.family) else []
        function = "TRY_CAST" if self.chance(0.1) else "CAST"
        return self.risky(Value(f"{function}({inner.sql} AS {name})", family, likely))

    def _arithmetic(self, inner):
        if self.chance(0.08):
            return self.risky(replace(inner, sql=f"{self.random.choice(['-', 'abs'])}({inner.sql})"))
        other = self.column(NUMBERS) if self.chance(0.35) else None
        if other is None:
            family = "decimal" if self.chance(0.2) else "integer"
            constant = self.random.choice(CONSTANTS[family][:15] if family == "decimal" else SMALL_INTEGERS)
            other = Value(self.constants.write(constant), family, [])
        left, right = (other, inner) if self.chance(0.2) else (inner, other)
        family = max(inner.family, other.family, key=NUMBERS.index)
        return self.risky(Value(f"({left.sql} {self.random.choice('+-*/%')} {right.sql})", family, inner.likely))

    def _text_function(self, inner):
        if self.chance(0.25):
            return Value(f"length({inner.sql})", "integer", [0, 1, 2, 5])
        template = self.random.choice(["lower({})", "upper({})", "rtrim({})", "substr({}, 1, 1)", "({} || ' ')"])
        return replace(inner, sql=template.format(inner.sql))
