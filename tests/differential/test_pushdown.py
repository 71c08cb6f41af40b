"""Random queries over awkward data give the same answer whether or not work is pushed into the store."""

import json
from random import Random

import pytest

from harness.config import Config
from harness.sluice import Sluice, early_receipt
from tests.differential import columns, settings, stores
from tests.differential.answers import ask
from tests.differential.queries import lookups, random_query
from tests.differential.values import LABELS
from tests.differential.verdict import fault, report

QUERIES = {"postgres": 120, "postgres_latin1": 40, "mysql": 120, "sqlite": 100, "sqlite_utf16": 40, "parquet": 80}
TABLES = [f"store.{name}" for name in stores.TABLES]
RECEIPTS_READ = 100


@pytest.fixture(params=settings.seeds())
def seed(request):
    return request.param


@pytest.fixture(params=QUERIES)
def kind(request):
    return request.param


@pytest.fixture
def store(request, kind, seed, tmp_path):
    """The URL of a freshly filled store, and the columns of its tables."""
    database = f"differential_{kind}_{seed}"

    def filled(fill, *place, layout, **options):
        return fill(*place, layout, stores.random_rows(Random(seed), layout), **options), layout

    if kind.startswith("postgres"):
        encoding, layout = (
            ("UTF8", columns.POSTGRES) if kind == "postgres" else ("LATIN1", columns.postgres_texts("latin-1"))
        )
        server = request.getfixturevalue("postgres")
        return filled(stores.fill_postgres, server, database, layout=layout, labels=LABELS, encoding=encoding)
    if kind == "mysql":
        server = request.getfixturevalue("mariadb")
        [(version,)] = server.execute("SELECT version()")
        return filled(stores.fill_mysql, server, database, layout=columns.mysql("MariaDB" in version))
    if kind.startswith("sqlite"):
        encoding, layout = ("UTF-8", columns.SQLITE) if kind == "sqlite" else ("UTF-16le", columns.SQLITE_TEXTS)
        return filled(stores.fill_sqlite, tmp_path / "store.db", layout=layout, encoding=encoding)
    return filled(stores.fill_parquet, tmp_path / "store", layout=columns.PARQUET)


def test_pushdown_changes_no_answer(kind, seed, store):
    url, layout = store
    numbers = settings.query_numbers(QUERIES[kind])
    queries = {f"query {number}": random_query(Random(f"{kind} {seed} {number}"), TABLES, layout) for number in numbers}
    sampled = set(queries)
    queries |= {f"lookup {number}": query for number, query in enumerate(lookups(Random(seed), TABLES[1], layout))}
    failures, answered = [], []
    with (
        Sluice(Config({"store": url})) as sluice,
        sluice.connect(pushdown="on", cache="off") as pushing,
        sluice.connect(pushdown="off", cache="off") as reference,
    ):
        for name, query in queries.items():
            sql, parameters = query.constants.bind(query.sql)
            on, off = ask(pushing, sql, parameters), ask(reference, sql, parameters)
            if reason := fault(query, on, off, reference):
                failures.append(f"seed {seed}, {name}: {reason}\n  {report(sql, parameters, on, off, pushing)}")
            elif name in sampled and not (on.error or off.error):
                answered.append((on.table, off.table))
        if failures:
            pytest.fail("\n\n".join(failures), pytrace=False)

        if settings.is_sample(numbers):
            assert len(answered) >= 0.65 * len(numbers), "too many queries fail either way"
            assert sum(on.num_rows > 0 for on, _ in answered) >= 0.3 * len(answered), "too many answers are empty"
            recent = answered[-RECEIPTS_READ:]
            moved = rows_moved(sluice, [table for pair in recent for table in pair])
            pushed = sum(on < off for on, off in zip(moved[::2], moved[1::2], strict=True))
            # Where text is not stored as UTF-8, its order is not the store's to decide.
            share = 0.15 if kind in ("postgres_latin1", "sqlite_utf16") else 0.4
            assert pushed >= share * len(recent), "too few queries have work done by the store"


def rows_moved(sluice, tables):
    """For each answer, how many rows left the store."""
    ids = [early_receipt(table)["id"] for table in tables]
    found = sluice.query(f"SELECT id, receipt FROM system.queries WHERE id IN {tuple(ids)}").to_pylist()
    receipts = {row["id"]: json.loads(row["receipt"]) for row in found}
    return [sum(source["rows"] for source in receipts[query_id]["sources"]) for query_id in ids]
