"""Query options, sent as headers."""

from contextlib import suppress

import pytest
from adbc_driver_flightsql import dbapi

from harness.config import Config
from harness.expect import fails
from harness.sluice import Sluice, early_receipt

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000) WHERE value % 7 = 9"


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    """Reading `lake.numbers` costs 1 to start and 1 for each kB. The class `thrifty` may spend 2."""
    folder = tmp_path_factory.mktemp("priced")
    (folder / "lake").mkdir()
    (folder / "lake/numbers.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(1000)))
    (folder / "policies").mkdir()
    classes = '[classes.thrifty]\nmax_cost = 2\n[classes.hasty]\ndeadline = "100ms"\n'
    (folder / "policies/classes.toml").write_text(classes)
    prices = "cost = { per_query = 1.0, per_gb_moved = 1e6 }"
    with Sluice(Config({"lake": "lake"}, extra='policies = "policies"', store_settings=prices), folder) as sluice:
        yield sluice


@pytest.mark.parametrize(
    ("option", "good", "bad"),
    [
        ("class", ["standard", "interactive", "batch", "audit"], "platinum"),
        ("deadline", ["30000ms", "30s", "1h", "100000h"], "soon"),
        ("max_staleness", ["0s", "250ms"], "-1s"),
        ("fallback_staleness", ["15m"], "15"),
        ("max_cost", ["0", "0.5"], "NaN"),
        ("partial", ["never", "subset", "approximate"], "always"),
        ("cache", ["on", "off"], "true"),
        ("pushdown", ["on", "off"], ""),
        ("max_row_size", ["1MiB"], "big"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
class TestEachOption:
    def test_takes_its_values(self, sluice, option, good, bad):
        for value in good:
            assert sluice.rows("SELECT count(*) FROM goods", **{option: value}) == [(3,)]

    def test_is_named_when_its_value_is_wrong(self, sluice, option, good, bad):
        with fails("InvalidArgument", "sluice-" + option.replace("_", "-"), "must be"):
            sluice.query("SELECT 1", **{option: bad})


def test_a_misspelt_option_is_refused(sluice):
    with fails("InvalidArgument", "sluice-dedline"):
        sluice.query("SELECT 1", dedline="1s")


def test_a_deadline_beyond_any_clock_is_no_crash(sluice):
    with suppress(dbapi.ProgrammingError):
        assert sluice.rows("SELECT count(*) FROM goods", deadline="500000000000y") == [(3,)]


def test_the_class_is_in_the_receipt(sluice):
    assert early_receipt(sluice.query("SELECT 1", class_="batch"))["class"] == "batch"


def test_without_pushdown_every_row_leaves_the_store(sluice):
    answers = [sluice.query("SELECT name FROM goods WHERE id = 1", pushdown=switch) for switch in ("on", "off")]
    assert [sluice.receipt(answer)["sources"][0]["rows"] for answer in answers] == [1, 3]


def test_a_deadline_stops_local_work(sluice):
    with fails("DeadlineExceeded", "100ms", "sluice-deadline"):
        sluice.query(ENDLESS, deadline="100ms")


def test_a_class_sets_the_deadline(priced):
    with fails("DeadlineExceeded", "100ms"):
        priced.query(ENDLESS, class_="hasty")


def test_the_receipt_prices_what_was_read(priced):
    receipt = priced.receipt(priced.query("SELECT n FROM lake.numbers"))
    assert receipt["cost"] == pytest.approx(1 + receipt["sources"][0]["bytes"] / 1000)


@pytest.mark.parametrize("options", [{"max_cost": "0.5"}, {"max_cost": "2"}, {"class_": "thrifty"}], ids=str)
def test_a_query_over_its_cost_ceiling_fails(priced, options):
    with fails("ResourceExhausted", "store lake", "cost ceiling"):
        priced.query("SELECT n FROM lake.numbers", **options)


def test_an_option_overrides_the_class(priced):
    assert priced.query("SELECT n FROM lake.numbers", class_="thrifty", max_cost="100").num_rows == 1000


def test_explain_costs_nothing(priced):
    assert priced.receipt(priced.query("EXPLAIN SELECT n FROM lake.numbers", max_cost="0"))["cost"] == 0
