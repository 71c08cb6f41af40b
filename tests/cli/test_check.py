"""`sluice check`."""

import pytest

from harness.ports import LOOPBACK

LAKE = "[stores.lake]\nurl = 'data'\n"


def test_each_store_is_reached(sluice, stall):
    sluice.write("sluice.toml", f"{LAKE}[stores.db]\nurl = '{stall.url}'")
    output = sluice.output("check")
    assert "ok: store lake" in output
    assert "ok: store db" in output


def test_paths_are_relative_to_the_file(sluice):
    sluice.write("etc/mine.toml", "[stores.lake]\nurl = '../data'")
    assert "tables: 1" in sluice.output("check", "--config", "etc/mine.toml")


def test_a_url_may_come_from_the_environment(sluice):
    sluice.environment["LAKE"] = "data"
    sluice.write("sluice.toml", "[stores.lake]\nurl = '${LAKE}'")
    assert "tables: 1" in sluice.output("check")


def test_every_fault_is_reported_at_once(sluice):
    sluice.write("policies/classes.toml", "[classes.quick]\ndeadline = 'soon'")
    sluice.write(
        "sluice.toml",
        f"""
        colour = 'red'
        policies = 'policies'
        {LAKE}
        max_connections = 0
        [stores.typo]
        ulr = 'data'
        [stores.unset]
        url = '${{NO_SUCH_VARIABLE}}'
        [stores.gone]
        url = 'no_such_folder'
        [datasets.stray]
        copies = ['no_such_store.people']
        [datasets.lost]
        copies = ['lake.no_such_table']
        """,
    )
    errors = sluice.failure(2, "check")
    clues = ["colour", "classes.quick.deadline", "max_connections", "stores.typo.ulr", "NO_SUCH_VARIABLE"]
    clues += ["no_such_folder", "no_such_store", "no_such_table"]
    assert [clue for clue in clues if clue not in errors] == []


def test_a_syntax_error_gives_its_line(sluice):
    sluice.write("sluice.toml", f"{LAKE}oops\n")
    assert "sluice.toml, line 3" in sluice.failure(2, "check")


def test_a_missing_file_points_to_init(sluice):
    assert "sluice init" in sluice.failure(2, "check")


@pytest.fixture
def dead_store(sluice, reserved):
    url = f"postgres://app:hunter2@{LOOPBACK}:{reserved.getsockname()[1]}/shop"
    sluice.write("sluice.toml", f"{LAKE}[stores.dead]\nurl = '{url}'\n[datasets.d]\ncopies = ['dead.t']")


def test_an_unreachable_store_is_a_failure_rather_than_bad_configuration(sluice, dead_store):
    assert "store dead" in sluice.failure(1, "check")


def test_no_password_is_printed(sluice, dead_store):
    done = sluice.run("check")
    assert "hunter2" not in done.stdout + done.stderr


def test_a_missing_sqlite_file_is_not_created(sluice):
    sluice.write("sluice.toml", "[stores.field]\nurl = 'sqlite:field.db'")
    assert "field.db" in sluice.failure(1, "check")
    assert not (sluice.folder / "field.db").exists()


def test_an_unreadable_table_is_noted(sluice):
    sluice.write("sluice.toml", LAKE)
    sluice.write("data/broken.parquet", "not Parquet")
    assert "lake.broken cannot be read" in sluice.output("check")


UNSUPPORTED = {
    "object storage": (f"[stores.lake]\nurl = 's3://{LOOPBACK}/data'", "stores.lake.url"),
    "replicas": (f"{LAKE}[stores.copy]\nurl = 'data'\nreplica_of = 'lake'", "replica_of"),
    "copies": (f"{LAKE}[datasets.d]\ncopies = ['lake.people', 'lake.people']", "datasets.d.copies"),
    "shards": (f"{LAKE}[[datasets.d.shards]]\ncopies = ['lake.people']", "shards"),
    "other doors": (f"[listen]\nhttp = '{LOOPBACK}:8640'", "listen.http"),
    "listening beyond loopback": ("[listen]\nflight = '0.0.0.0:50051'", "authentication"),
}


@pytest.mark.parametrize(("text", "clue"), UNSUPPORTED.values(), ids=UNSUPPORTED)
def test_a_setting_that_would_not_be_honoured_is_refused(sluice, text, clue):
    sluice.write("sluice.toml", text)
    assert clue in sluice.failure(2, "check")


def test_access_rules_that_would_not_be_enforced_are_refused(sluice):
    sluice.write("sluice.toml", "policies = 'policies'")
    sluice.write("policies/access.toml", "[users.ana]\nroles = []")
    assert "access.toml" in sluice.failure(2, "check")
