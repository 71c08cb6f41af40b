"""The columns of each store's table, and the values that they are filled from."""

from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from tests.differential import values as v


@dataclass(frozen=True)
class Column:
    name: str
    family: str
    """A key of `values.CONSTANTS`, or `opaque` for a type that has no constants."""
    declaration: object
    values: list
    spellings: tuple = ()
    """Further contents, written in the store's own way."""
    unreadable: tuple = ()
    """Contents that Sluice cannot represent."""

    @property
    def nullable(self):
        return not str(self.declaration).endswith("NOT NULL")


def postgres_texts(encoding):
    texts = v.encodable(v.SHORT_TEXTS, encoding)
    return [
        Column("t_icu", "text", "text", texts),
        Column("t_c", "text", 'varchar(8) COLLATE "C" NOT NULL', texts),
        Column("t_loose", "text", "text COLLATE loose", texts),
        Column("t_char", "text", "char(5)", texts),
        Column("t_char_loose", "text", "char(5) COLLATE loose", texts),
        Column("t_long", "text", "text", v.encodable(v.LONG_TEXTS, encoding)),
        Column("t_enum", "text", "label", v.LABELS),
    ]


POSTGRES = [
    *postgres_texts("utf-8"),
    Column("t_name", "text", "name", v.SHORT_TEXTS),
    Column("t_uuid", "text", "uuid", v.UUIDS),
    Column("t_json", "text", "jsonb", v.JSONS),
    Column("t_inet", "text", "inet", v.ADDRESSES),
    Column("bytes", "binary", "bytea", v.BYTES),
    Column("flag", "boolean", "boolean", [False, True]),
    Column("i_small", "integer", "int NOT NULL", v.SMALL_INTEGERS),
    Column("i_domain", "integer", "quantity", v.SMALL_INTEGERS),
    *(Column(f"i{bits}", "integer", f"int{bits // 8}", v.signed(bits)) for bits in (16, 32, 64)),
    Column("i_oid", "integer", "oid", v.unsigned(32)),
    Column("i_bit", "integer", "bit(3)", [0, 1, 5, 7]),
    *(Column(f"d{p}", "decimal", f"numeric({p}, {s})", v.decimals(p, s)) for p, s in [(5, 2), (20, 0), (38, 10)]),
    Column("d50", "decimal", "numeric(50, 20)", v.decimals(50, 20)),
    Column("d_free", "decimal", "numeric", v.decimals(5, 2) + v.decimals(18, 6)),
    Column("d_money", "decimal", "money", v.decimals(5, 2)),
    Column("f_round", "float", "float8", v.ROUND_FLOATS * 2 + v.NON_FINITE),
    Column("f32", "float", "float4", v.SINGLES + v.NON_FINITE),
    Column("f64", "float", "float8", v.DOUBLES + v.NON_FINITE),
    Column("dt", "date", "date", v.DATES),
    Column("ts", "timestamp", "timestamp", v.TIMESTAMPS),
    Column("ts0", "timestamp", "timestamp(0) NOT NULL", v.whole_seconds(v.TIMESTAMPS)),
    Column("tz", "instant", "timestamptz", v.zoned(v.TIMESTAMPS)),
    Column("tm", "time", "time", v.TIMES),
    Column("span", "opaque", "interval", [], ("1 month", "30 days", "720 hours", "1 day", "-1 second")),
    Column("bad_dt", "date", "date", v.DATES, unreadable=("infinity", "-infinity")),
    Column("bad_d", "decimal", "numeric(5, 2)", v.decimals(5, 2), unreadable=("NaN",)),
]


def mysql(is_mariadb):
    texts, zero = v.SHORT_TEXTS + v.NUL_TEXTS, ("0000-00-00",)
    labels = ", ".join(f"'{label}'" for label in v.LABELS)
    no_pad = "utf8mb4_unicode_nopad_ci" if is_mariadb else "utf8mb4_0900_ai_ci"
    widths = {8: "tinyint", 16: "smallint", 32: "int", 64: "bigint"}
    return [
        Column("t_ci", "text", "varchar(8) COLLATE utf8mb4_general_ci", texts),
        Column("t_unicode", "text", "varchar(8) COLLATE utf8mb4_unicode_ci NOT NULL", texts),
        Column("t_bin", "text", "varchar(8) COLLATE utf8mb4_bin", texts),
        Column("t_no_pad", "text", f"varchar(8) COLLATE {no_pad}", texts),
        Column("t_char", "text", "char(5)", texts),
        Column("t_latin1", "text", "varchar(8) CHARSET latin1", v.encodable(texts, "cp1252")),
        Column("t_mb3", "text", "varchar(8) CHARSET utf8mb3", [text for text in texts if text[-1:] < "\U00010000"]),
        Column("t_utf16", "text", "varchar(8) CHARSET utf16", texts),
        Column("t_wide", "text", "varchar(1000)", v.BARELY_SHORT_TEXTS),
        Column("t_long", "text", "text", v.LONG_TEXTS),
        Column("t_enum", "text", f"enum({labels})", v.LABELS),
        Column("t_set", "text", "set('b', 'a')", ["", "a", "b", "b,a"]),
        Column("t_uuid", "text", "uuid" if is_mariadb else "char(36)", v.UUIDS),
        Column("t_json", "text", "json", v.JSONS),
        Column("bytes", "binary", "varbinary(4)", v.BYTES),
        Column("bytes_fixed", "binary", "binary(2)", v.BYTES),
        Column("i_small", "integer", "int NOT NULL", v.SMALL_INTEGERS),
        Column("i_flag", "integer", "tinyint(1)", [0, 1, 2, -1]),
        *(Column(f"i{bits}", "integer", name, v.signed(bits)) for bits, name in widths.items()),
        *(Column(f"u{bits}", "integer", f"{name} unsigned", v.unsigned(bits)) for bits, name in widths.items()),
        *(Column(f"i_bit{bits}", "integer", f"bit({bits})", v.unsigned(bits)) for bits in (1, 64)),
        Column("i_year", "integer", "year", v.YEARS),
        *(Column(f"d{p}", "decimal", f"decimal({p}, {s})", v.decimals(p, s)) for p, s in [(5, 2), (20, 0), (38, 10)]),
        Column("d65", "decimal", "decimal(65, 30)", v.decimals(65, 30)),
        Column("f_round", "float", "double", v.ROUND_FLOATS),
        Column("f_fixed", "float", "float(7, 2)", [0.0, 0.1, 0.3, 2.5, -1.0]),
        Column("f32", "float", "float", v.SINGLES),
        Column("f64", "float", "double", v.DOUBLES),
        Column("dt", "date", "date", v.DATES, zero),
        Column("dt_required", "date", "date NOT NULL", v.DATES, zero),
        Column("ts", "timestamp", "datetime(6)", v.TIMESTAMPS, zero),
        Column("ts0", "timestamp", "datetime NOT NULL", v.whole_seconds(v.TIMESTAMPS), zero),
        Column("tz", "instant", "timestamp(6) NULL", v.zoned(v.RECENT_TIMESTAMPS), zero),
        Column("span", "opaque", "time(6)", [], ("-838:59:59", "-00:00:00.5", "00:00:00", "24:00:00", "838:59:59")),
        Column("bad_dt", "date", "date", v.DATES, unreadable=("2024-00-00", "2024-02-00", "2023-02-31")),
    ]


SQLITE_TEXTS = [
    Column("t_binary", "text", "text", v.SHORT_TEXTS + v.NUL_TEXTS),
    Column("t_nocase", "text", "text COLLATE NOCASE", v.SHORT_TEXTS + v.NUL_TEXTS),
    Column("t_rtrim", "text", "varchar(8) COLLATE RTRIM NOT NULL", v.SHORT_TEXTS),
    Column("t_char", "text", "char(5)", v.SHORT_TEXTS),
    Column("t_long", "text", "text", v.LONG_TEXTS),
    Column("t_any", "text", "", ["a", "1", "1.0", "10", "2"], (1, 1.0, 2, 10, 0.5)),
    Column("t_uuid", "text", "uuid", v.UUIDS, ("1", "01")),
]

_OTHER_MOMENTS = ("2024-02-29T00:00:00", "2024-02-29 02:00:00+02:00", "2024-02-29", 1709164800, 2460369.5)

SQLITE = [
    *SQLITE_TEXTS,
    Column("bytes", "binary", "blob", v.BYTES, ("a", "ab")),
    Column("flag", "boolean", "boolean", [False, True], ("true", "FALSE")),
    Column("i_small", "integer", "int NOT NULL", v.SMALL_INTEGERS),
    Column("i32", "integer", "int", v.signed(32)),
    Column("i64", "integer", "bigint", v.signed(64)),
    *(Column(f"d{p}", "decimal", f"decimal({p}, {s})", v.decimals(p, s)) for p, s in [(5, 2), (15, 6), (18, 0)]),
    Column("d30", "decimal", "decimal(30, 4)", v.decimals(12, 4)),
    Column("d_free", "decimal", "numeric", v.decimals(5, 2)),
    Column("f_round", "float", "real", v.ROUND_FLOATS * 2 + v.INFINITIES),
    Column("f64", "float", "double", v.DOUBLES + v.INFINITIES),
    Column("dt", "date", "date", v.DATES, _OTHER_MOMENTS),
    Column("ts", "timestamp", "datetime", v.TIMESTAMPS, _OTHER_MOMENTS),
    Column("tz", "instant", "timestamptz", v.zoned(v.TIMESTAMPS), _OTHER_MOMENTS),
    Column("tm", "time", "time", v.TIMES, ("09:30", "12:00:00.000")),
    Column("bad_i", "integer", "int", v.SMALL_INTEGERS, unreadable=("seven", 1.5)),
    Column("bad_d", "decimal", "decimal(5, 2)", v.decimals(5, 2), unreadable=(Decimal("1.005"), 1000)),
]

PARQUET = [
    Column("t_short", "text", pa.string(), v.SHORT_TEXTS + v.NUL_TEXTS),
    Column("t_long", "text", pa.large_string(), v.LONG_TEXTS),
    Column("t_enum", "text", pa.dictionary(pa.int32(), pa.string()), v.LABELS),
    Column("bytes", "binary", pa.binary(), v.BYTES),
    Column("flag", "boolean", pa.bool_(), [False, True]),
    Column("i_small", "integer", pa.int32(), v.SMALL_INTEGERS),
    *(Column(f"i{bits}", "integer", pa.type_for_alias(f"int{bits}"), v.signed(bits)) for bits in (8, 32, 64)),
    *(Column(f"u{bits}", "integer", pa.type_for_alias(f"uint{bits}"), v.unsigned(bits)) for bits in (8, 32, 64)),
    *(Column(f"d{p}", "decimal", pa.decimal128(p, s), v.decimals(p, s)) for p, s in [(5, 2), (18, 6), (38, 10)]),
    Column("d50", "decimal", pa.decimal256(50, 20), v.decimals(50, 20)),
    Column("f_round", "float", pa.float64(), [1.0, 1.0, 0.0, -0.0, *v.NON_FINITE]),
    Column("f32", "float", pa.float32(), v.SINGLES + v.NON_FINITE),
    Column("f64", "float", pa.float64(), v.DOUBLES + v.NON_FINITE),
    Column("dt", "date", pa.date32(), v.DATES),
    Column("ts", "timestamp", pa.timestamp("us"), v.TIMESTAMPS),
    Column("ts_milli", "timestamp", pa.timestamp("ms"), v.whole_seconds(v.TIMESTAMPS)),
    Column("ts_nano", "timestamp", pa.timestamp("ns"), v.RECENT_TIMESTAMPS),
    Column("tz", "instant", pa.timestamp("us", "UTC"), v.zoned(v.TIMESTAMPS)),
    Column("tz_local", "instant", pa.timestamp("us", "America/St_Johns"), v.zoned(v.RECENT_TIMESTAMPS)),
    Column("tm", "time", pa.time64("us"), v.TIMES),
]
