"""`sluice demo`."""

import re


def test_every_step_of_the_tour_has_a_complete_answer_with_rows(sluice):
    steps = re.split(r"^\d+\. ", sluice.output("demo"), flags=re.MULTILINE)[1:]
    assert steps
    for step in steps:
        assert re.search(r"^[1-9]\d* rows?, complete", step, re.MULTILINE), step


def test_the_demo_leaves_no_files_behind(sluice):
    before = set(sluice.folder.rglob("*"))
    sluice.output("demo")
    assert set(sluice.folder.rglob("*")) == before
