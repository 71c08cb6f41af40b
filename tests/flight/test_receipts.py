"""Receipts, the record of queries, and EXPLAIN."""

import json

import pytest

from harness.expect import eventually, fails
from harness.flight import statement
from harness.sluice import early_receipt

JOIN = "SELECT p.name FROM pg.items p JOIN my.items m ON m.name = p.name WHERE p.id <= 2 AND m.id = 1"


def explain(sluice, sql, parameters=None, **options):
    return "\n".join(line for (line,) in sluice.rows(sql, parameters, **options))


def test_the_receipt_comes_before_the_first_row(client):
    info = client.info(statement(JOIN))
    receipt = json.loads(info.app_metadata)
    assert receipt == json.loads(info.schema.metadata[b"sluice.receipt"])
    assert (receipt["status"], receipt["class"], receipt["staleness_ms"]) == ("complete", "standard", 0)
    client.fetch(info).read_all()


def test_each_run_of_a_prepared_statement_has_its_own_id(connection):
    with connection.cursor() as cursor:
        assert len({early_receipt(cursor.execute("SELECT 1").fetch_arrow_table())["id"] for _ in range(3)}) == 3


def test_the_whole_receipt_lists_each_source(sluice):
    receipt = sluice.receipt(sluice.query(JOIN))
    sources = sorted((source["store"], source["table"], source["rows"]) for source in receipt["sources"])
    assert sources == [("my", "items", 1), ("pg", "items", 2)]
    assert all(source["bytes"] > 0 for source in receipt["sources"])
    assert receipt["planning_ms"] > 0 and receipt["execution_ms"] > 0


def test_a_query_is_recorded_once_as_soon_as_it_has_been_read(sluice):
    sql = "SELECT id AS recorded FROM goods"
    query_id = early_receipt(sluice.query(sql))["id"]
    records = sluice.rows('SELECT id, status, error, "rows" FROM system.queries WHERE sql = ?', [sql])
    assert records == [(query_id, "complete", None, 3)]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [("SELECT unrecorded FROM goods", "unrecorded"), ("SELECT 2 / (id - 2) FROM goods", "zero")],
    ids=["while planning", "while running"],
)
def test_a_failure_is_recorded_with_its_error(sluice, sql, cause):
    with fails("InvalidArgument"):
        sluice.query(sql)
    [(status, error, receipt)] = sluice.rows("SELECT status, error, receipt FROM system.queries WHERE sql = ?", [sql])
    assert status == json.loads(receipt)["status"] == "failed"
    assert cause in error


def test_a_cancel_is_recorded(sluice, client):
    sql = "SELECT value AS abandoned FROM generate_series(1, 1000000000000)"
    client.stream(sql).cancel()
    eventually(lambda: sluice.rows("SELECT status FROM system.queries WHERE sql = ?", [sql]) == [("cancelled",)])


def test_explain_shows_each_stores_sql(sluice):
    plan = explain(sluice, f"EXPLAIN {JOIN}")
    assert all(part in plan for part in ("pg.items", '"public"."items"', "my.items", "`items`", "HashJoinExec")), plan


def test_explain_says_why_a_filter_stays_local(sluice):
    plan = explain(sluice, "EXPLAIN SELECT id FROM goods WHERE md5(name) = 'x'")
    assert any("stays local" in line and "md5" in line for line in plan.splitlines()), plan


def test_explain_shows_the_values_of_parameters(sluice):
    assert "bolt" in explain(sluice, "EXPLAIN SELECT id FROM goods WHERE name = ?", ["bolt"])


def test_explain_shows_no_filter_in_the_stores_sql_without_pushdown(sluice):
    assert "WHERE" not in explain(sluice, "EXPLAIN SELECT name FROM goods WHERE id = 1", pushdown="off")


def test_explain_does_not_run_the_query(sluice):
    assert sluice.receipt(sluice.query("EXPLAIN SELECT 1 / (id - 1) FROM goods"))["sources"] == []


def test_explain_analyze_counts_the_rows_of_each_fragment(sluice):
    plan = explain(sluice, f"EXPLAIN ANALYZE {JOIN}")
    assert "actual: 2 rows" in plan and "actual: 1 rows" in plan, plan


def test_explain_analyze_fails_when_the_query_does(sluice):
    with fails("InvalidArgument", "zero"):
        sluice.query("EXPLAIN ANALYZE SELECT 1 / (id - 1) FROM goods")
