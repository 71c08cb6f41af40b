"""`sluice init`."""

import pytest


def test_the_starter_files_pass_the_check(sluice):
    sluice.output("init")
    assert "ok: sluice.toml" in sluice.output("check")


def test_the_policies_go_beside_the_named_file(sluice):
    sluice.output("init", "--config", "etc/mine.toml")
    assert {path.name for path in (sluice.folder / "etc").rglob("*.toml")} == {"mine.toml", "classes.toml"}


@pytest.mark.parametrize("name", ["sluice.toml", "policies/classes.toml"])
def test_nothing_is_written_if_a_file_exists(sluice, name):
    sluice.write(name, "# mine")
    assert name in sluice.failure(1, "init")
    assert [path.read_text() for path in sluice.folder.rglob("*.toml")] == ["# mine"]
