"""Writes an Arrow table the way the expected results are written."""

from decimal import Decimal

import pyarrow as pa

_LETTERS = [
    (pa.types.is_boolean, "B"),
    (pa.types.is_integer, "I"),
    (pa.types.is_floating, "R"),
    (pa.types.is_decimal, "R"),
    (pa.types.is_temporal, "P"),
    (pa.types.is_string, "T"),
    (pa.types.is_large_string, "T"),
]


def type_letters(table):
    return "".join(next((letter for test, letter in _LETTERS if test(field.type)), "?") for field in table.schema)


def rows(table):
    return [" ".join(map(_value, row)) for row in zip(*table.columns, strict=True)]


def _value(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return "NULL"
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return f"[{', '.join(map(_value, scalar.values))}]"
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        # Arrow's own spelling, since Python's types hold neither nanoseconds nor every year.
        text = scalar.cast(pa.string()).as_py()
        zone = "Z" if text.endswith("Z") else ""
        return _without_trailing_zeros(text.removesuffix(zone)).replace(" ", "T") + zone
    if pa.types.is_duration(kind):
        return f"{_decimal(Decimal(scalar.cast(pa.duration('us')).value).scaleb(-6))}s"
    if pa.types.is_floating(kind) or pa.types.is_date(kind) or pa.types.is_boolean(kind):
        return scalar.cast(pa.string()).as_py()
    match scalar.as_py():
        case pa.MonthDayNano(months=months, days=days, nanoseconds=nanoseconds):
            return f"{months}mon{days}d{_decimal(Decimal(nanoseconds).scaleb(-9))}s"
        case Decimal() as number:
            return _decimal(number)
        case bytes() as data:
            return f"x'{data.hex()}'"
        case str() as text if text in ("", "NULL") or text != text.strip() or not text.isprintable():
            return repr(text)
        case other:
            return str(other)


def _decimal(number):
    return _without_trailing_zeros(f"{number:f}")


def _without_trailing_zeros(text):
    return text.rstrip("0").removesuffix(".") if "." in text else text
