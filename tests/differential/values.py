"""Values on which stores disagree with each other, for use as data and as constants."""

import struct
from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import inf, nan

SHORT_TEXTS = [
    *["", " ", "a", "A", "a ", "a  ", " a", "a\t", "á", "Á", "a\u0301", "ab", "aB", "Ab ", "abc", "a b", "a-b"],
    *["b", "B", "z", "Z", "ss", "ß", "ae", "ä", "æ", "é", "e", "ÿ", "€", "?", "\uff41", "\ufffd", "😀", "😁", "a😀"],
    *["%", "_", "a%", "a_", "a_c", "\\", "a\\", "a\\b", "\\%", "'", "a'b", '"', "!", "a!", "*", "[a]", "a\nb"],
    *["0", "1", "01", "1.0", "10", "2", "1e1", "NULL", "true"],
]
# They differ only beyond the prefixes by which stores index and sort.
LONG_TEXTS = [start + end for start in ("x" * 1100, "😀" * 1100, "x" * 5000) for end in ("a", "A", "b", "a ")]
BARELY_SHORT_TEXTS = [start + end for start in ("x" * 998, "😀" * 998) for end in ("", "a", "A", "b", "a ")]
NUL_TEXTS = ["\0", "a\0", "a\0b"]
TEXTS = SHORT_TEXTS + LONG_TEXTS[:5] + NUL_TEXTS

# Declared in an order that is not that of their bytes.
LABELS = ["small", "medium", "Large", "á", "2", "1"]
UUIDS = [
    "00000000-0000-0000-0000-000000000000",
    "00000001-0000-1000-8000-ffffffffffff",
    "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "ffffffff-0000-1000-8000-000000000001",
]
NEARLY_UUIDS = [UUIDS[2].upper(), UUIDS[2].replace("-", ""), UUIDS[2] + " ", "a0eebc99"]
JSONS = ['{"a": 1}', '{"a":1}', '{"a": 1.0}', '"a"', '"A"', "1", "10", "2", "null", "[]", "true", '"😀"']
ADDRESSES = ["10.0.0.1", "9.0.0.1", "10.0.0.0/8", "::1"]
BYTES = [b"", b"\0", b"\0\0", b"a", b"A", b"a ", b"a\0", b"ab", b"\x7f", b"\x80", b"\xff", b"\xff\xfe", b"\\", b"'"]

SMALL_INTEGERS = [-7, -2, -1, 0, 1, 2, 3, 7, 10, 24, 100]
YEARS = [0, 1901, 1970, 1999, 2000, 2024, 2155]


def signed(bits):
    limit = 2 ** (bits - 1)
    return [*SMALL_INTEGERS, -limit, -limit + 1, limit - 2, limit - 1]


def unsigned(bits):
    return [value for value in (0, 1, 2, 3, 7, 49, 2 ** (bits - 1), 2**bits - 2, 2**bits - 1) if 0 <= value < 2**bits]


INTEGERS = sorted({*(value for bits in (8, 16, 32, 64) for value in signed(bits) + unsigned(bits)), 2**53 + 1, 70, 99})


def decimals(precision, scale):
    largest, one = 10**precision - 1, 10**scale
    unscaled = [0, 1, -1, one, -one, 2 * one, 7 * one, one // 10, one // 2, -one // 2, 5 * one // 2, one + 1]
    unscaled += [largest, largest - 1, -largest]
    return [Decimal(f"{digits}e-{scale}") for digits in unscaled if abs(digits) <= largest]


DECIMALS = [*decimals(5, 2), *decimals(18, 6), *decimals(38, 10), *map(Decimal, ["0.005", "0.3", "1.0", "2.495"])]

# Sums of these are exact in any order.
ROUND_FLOATS = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.5, 7.0, 100.125]
DOUBLES = [*ROUND_FLOATS, 0.1, 0.3, 0.1 + 0.2, 1e-20, 5e-324, 2.0**24 + 1, 2.0**53, 2.0**63, 1e300, -1e300]
SINGLES = [struct.unpack("f", struct.pack("f", value))[0] for value in [*ROUND_FLOATS, 0.1, 0.3, 1e-20, 2.0**24, 3e38]]
INFINITIES = [inf, -inf]
NON_FINITE = [*INFINITIES, nan]

DATES = [
    date.fromisoformat(text)
    for text in ("0001-01-01", "0099-12-31", "1582-10-10", "1969-12-31", "1970-01-01", "2024-02-29", "2024-03-10")
] + [date.max]
RECENT_TIMESTAMPS = [
    datetime.fromisoformat(text)
    for text in (
        *("1970-01-01 00:00:01", "2024-02-29 00:00", "2024-02-29 00:00:00.000001", "2024-02-29 23:59:59.999999"),
        *("2024-02-29 12:00:00.5", "2024-03-10 00:00", "2024-03-10 02:30", "2024-11-03 04:00", "2038-01-19 03:14:07"),
    )
]
TIMESTAMPS = [*RECENT_TIMESTAMPS, datetime.min, datetime.max, datetime(1969, 12, 31, 23, 59, 59, 999999)]
TIMES = [time.min, time(0, 0, 0, 1), time(9, 30), time(12), time(12, 0, 0, 500000), time.max]


def zoned(timestamps):
    return [timestamp.replace(tzinfo=UTC) for timestamp in timestamps]


def whole_seconds(timestamps):
    return [timestamp for timestamp in timestamps if not timestamp.microsecond]


def encodable(texts, encoding):
    return [text for text in texts if text.encode(encoding, "ignore").decode(encoding) == text]


CONSTANTS = {
    "text": TEXTS + LABELS + NEARLY_UUIDS,
    "binary": BYTES,
    "boolean": [False, True],
    "integer": INTEGERS,
    "decimal": DECIMALS,
    "float": DOUBLES + NON_FINITE,
    "date": DATES,
    "timestamp": TIMESTAMPS,
    "instant": zoned(TIMESTAMPS),
    "time": TIMES,
}
