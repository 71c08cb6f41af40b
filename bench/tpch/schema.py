"""The eight tables, in SQL that PostgreSQL and MariaDB both accept.

The types mirror the generated Parquet files, so that a column means the same in every layout.
"""

from dataclasses import dataclass

_KEY = "BIGINT"
_AMOUNT = "DECIMAL(15, 2)"


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, str]
    primary_key: str
    indexes: tuple[str, ...] = ()

    def create(self) -> str:
        columns = ", ".join(f"{name} {sql_type} NOT NULL" for name, sql_type in self.columns.items())
        return f"CREATE TABLE {self.name} ({columns})"

    def add_primary_key(self) -> str:
        return f"ALTER TABLE {self.name} ADD PRIMARY KEY ({self.primary_key})"

    def create_indexes(self) -> list[str]:
        return [
            f"CREATE INDEX {self.name}_by_{columns.replace(', ', '_')} ON {self.name} ({columns})"
            for columns in self.indexes
        ]


REGION = Table(
    "region", {"r_regionkey": _KEY, "r_name": "VARCHAR(25)", "r_comment": "VARCHAR(152)"}, primary_key="r_regionkey"
)
NATION = Table(
    "nation",
    {"n_nationkey": _KEY, "n_name": "VARCHAR(25)", "n_regionkey": _KEY, "n_comment": "VARCHAR(152)"},
    primary_key="n_nationkey",
)
SUPPLIER = Table(
    "supplier",
    {
        "s_suppkey": _KEY,
        "s_name": "VARCHAR(25)",
        "s_address": "VARCHAR(40)",
        "s_nationkey": _KEY,
        "s_phone": "VARCHAR(15)",
        "s_acctbal": _AMOUNT,
        "s_comment": "VARCHAR(101)",
    },
    primary_key="s_suppkey",
)
PART = Table(
    "part",
    {
        "p_partkey": _KEY,
        "p_name": "VARCHAR(55)",
        "p_mfgr": "VARCHAR(25)",
        "p_brand": "VARCHAR(10)",
        "p_type": "VARCHAR(25)",
        "p_size": "INTEGER",
        "p_container": "VARCHAR(10)",
        "p_retailprice": _AMOUNT,
        "p_comment": "VARCHAR(23)",
    },
    primary_key="p_partkey",
)
PARTSUPP = Table(
    "partsupp",
    {
        "ps_partkey": _KEY,
        "ps_suppkey": _KEY,
        "ps_availqty": "INTEGER",
        "ps_supplycost": _AMOUNT,
        "ps_comment": "VARCHAR(199)",
    },
    primary_key="ps_partkey, ps_suppkey",
    indexes=("ps_suppkey",),
)
CUSTOMER = Table(
    "customer",
    {
        "c_custkey": _KEY,
        "c_name": "VARCHAR(25)",
        "c_address": "VARCHAR(40)",
        "c_nationkey": _KEY,
        "c_phone": "VARCHAR(15)",
        "c_acctbal": _AMOUNT,
        "c_mktsegment": "VARCHAR(10)",
        "c_comment": "VARCHAR(117)",
    },
    primary_key="c_custkey",
)
ORDERS = Table(
    "orders",
    {
        "o_orderkey": _KEY,
        "o_custkey": _KEY,
        "o_orderstatus": "VARCHAR(1)",
        "o_totalprice": _AMOUNT,
        "o_orderdate": "DATE",
        "o_orderpriority": "VARCHAR(15)",
        "o_clerk": "VARCHAR(15)",
        "o_shippriority": "INTEGER",
        "o_comment": "VARCHAR(79)",
    },
    primary_key="o_orderkey",
    indexes=("o_custkey",),
)
LINEITEM = Table(
    "lineitem",
    {
        "l_orderkey": _KEY,
        "l_partkey": _KEY,
        "l_suppkey": _KEY,
        "l_linenumber": "INTEGER",
        "l_quantity": _AMOUNT,
        "l_extendedprice": _AMOUNT,
        "l_discount": _AMOUNT,
        "l_tax": _AMOUNT,
        "l_returnflag": "VARCHAR(1)",
        "l_linestatus": "VARCHAR(1)",
        "l_shipdate": "DATE",
        "l_commitdate": "DATE",
        "l_receiptdate": "DATE",
        "l_shipinstruct": "VARCHAR(25)",
        "l_shipmode": "VARCHAR(10)",
        "l_comment": "VARCHAR(44)",
    },
    primary_key="l_orderkey, l_linenumber",
    indexes=("l_partkey, l_suppkey", "l_suppkey"),
)

TABLES = (REGION, NATION, SUPPLIER, PART, PARTSUPP, CUSTOMER, ORDERS, LINEITEM)
