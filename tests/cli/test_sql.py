"""`sluice sql`: where its statements and stores come from, its options, and how it ends."""

import signal

import pytest

from harness.ports import LOOPBACK

from .waiting import PATIENCE_SECONDS

CSV = ("--format", "csv")
COUNT = "SELECT count(*) AS n FROM lake.people"


def test_no_configuration_is_needed(sluice):
    assert sluice.output("sql", *CSV, "SELECT 1 AS n") == "n\n1\n"


def test_the_configuration_in_the_working_folder_is_used(sluice):
    sluice.write("sluice.toml", "[stores.lake]\nurl = 'data'")
    assert sluice.output("sql", *CSV, COUNT) == "n\n2\n"


@pytest.mark.parametrize("url", ["data", "./data/", "file:data", "data/people.csv"])
def test_a_store_can_be_named_on_the_command_line(sluice, url):
    assert sluice.output("sql", "--store", f"lake={url}", *CSV, COUNT) == "n\n2\n"


def test_a_named_store_joins_those_of_a_configuration(sluice):
    sluice.write("mine.toml", "[stores.other]\nurl = 'data'")
    joined = f"{COUNT} JOIN other.people USING (id)"
    assert sluice.output("sql", "--config", "mine.toml", "--store", "lake=data", *CSV, joined) == "n\n2\n"


def test_a_store_that_is_itself_a_delta_table_is_refused(sluice):
    sluice.write("data/_delta_log/0.json", "{}")
    assert "Delta" in sluice.failure(1, "sql", "--store", "lake=data", COUNT)


def test_a_missing_folder_is_named(sluice):
    assert "nowhere" in sluice.failure(1, "sql", "--store", "lake=nowhere", COUNT)


def test_an_unreachable_server_is_named(sluice, reserved):
    address = f"{LOOPBACK}:{reserved.getsockname()[1]}"
    assert address in sluice.failure(1, "sql", "--endpoint", address, "SELECT 1")


def test_a_server_that_never_answers_is_given_up_on(sluice, reserved):
    reserved.listen()
    address = f"{LOOPBACK}:{reserved.getsockname()[1]}"
    assert sluice.failure(1, "sql", "--endpoint", address, "--deadline", "200ms", "SELECT 1")


def test_statements_are_read_from_standard_input(sluice):
    assert sluice.output("sql", *CSV, given="SELECT 1 AS a;\nSELECT\n2 AS b\n") == "a\n1\nb\n2\n"


def test_a_script_may_start_with_a_byte_order_mark(sluice):
    assert sluice.output("sql", *CSV, given="\ufeffSELECT 1 AS a;\r\nSELECT 2 AS b;\r\n") == "a\n1\nb\n2\n"


def test_an_argument_after_two_dashes_may_start_with_a_comment(sluice):
    assert sluice.output("sql", *CSV, "--", "-- a note\nSELECT 1 AS a") == "a\n1\n"


def test_semicolons_in_quotes_and_comments_do_not_end_a_statement(sluice):
    script = "SELECT 'é;' AS \"a;\" /* ; */ -- ;\n;; SELECT $$;$$ AS b; -- done"
    assert sluice.output("sql", *CSV, script) == "a;\né;\nb\n;\n"


def test_a_script_stops_at_its_first_failure(sluice, sql):
    done = sluice.run(*sql, *CSV, "SELECT 1 AS a; SELECT no_such_column; SELECT 3 AS c")
    assert (done.returncode, done.stdout) == (1, "a\n1\n")


def test_an_error_is_the_routers_own_message(sluice, sql):
    assert sluice.failure(1, *sql, "SELECT * FROM db.absent").startswith("error: there is no table named db.absent")


def test_sql_cannot_write_a_file(sluice):
    sluice.failure(1, "sql", "COPY (SELECT 1) TO 'out.csv'")
    assert not (sluice.folder / "out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "clue"),
    [
        (["--format", "xml"], "--format"),
        (["--store", "data"], "NAME=URL"),
        (["--store", "my-lake=data"], "letters, digits and underscores"),
        (["--store", "lake=data", "--store", "lake=other"], "lake"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--endpoint", f"ftp://{LOOPBACK}"], "grpc://"),
        (["--endpoint", LOOPBACK, "--store", "lake=data"], "--store"),
        (["--deadline", "soon"], "--deadline"),
        (["--max-staleness", "5"], "--max-staleness"),
        (["--max-cost", "free"], "--max-cost"),
        (["--partial", "yes"], "--partial"),
        (["--pushdown", "no"], "--pushdown"),
    ],
    ids=lambda part: " ".join(part) if isinstance(part, list) else "",
)
def test_bad_usage_has_status_2(sluice, arguments, clue):
    assert clue in sluice.failure(2, "sql", *arguments, "SELECT 1")


def test_input_without_a_statement_is_bad_usage(sluice):
    assert "statement" in sluice.failure(2, "sql", given="-- nothing\n")


def test_every_query_option_is_a_flag(sluice, sql):
    flags = ["--class=audit", "--deadline=1h", "--max-staleness=1s", "--fallback-staleness=1m", "--max-cost=0.5"]
    flags += ["--partial=never", "--cache=off", "--pushdown=off"]
    assert sluice.output(*sql, *flags, *CSV, "SELECT 1 AS n") == "n\n1\n"


def test_the_class_flag_reaches_the_router(sluice, sql):
    script = "SELECT 'classy'; SELECT DISTINCT class FROM system.queries WHERE sql = 'SELECT ''classy'''"
    assert sluice.output(*sql, "--class", "batch", *CSV, script).endswith("class\nbatch\n")


def test_an_unknown_class_lists_the_known_ones(sluice, sql):
    assert "interactive" in sluice.failure(1, *sql, "--class", "gold", "SELECT 1")


def test_pushdown_off_keeps_a_filter_local(sluice, sql):
    explain = "EXPLAIN SELECT n FROM db.stall WHERE n = 1"
    assert "WHERE" in sluice.output(*sql, explain)
    assert "WHERE" not in sluice.output(*sql, "--pushdown", "off", explain)


def test_a_deadline_ends_a_slow_query(sluice, sql, stall):
    assert "deadline" in sluice.failure(1, *sql, "--deadline", "200ms", "SELECT n FROM db.stall")


def test_an_interrupt_cancels_the_statement_at_the_store(sluice, sql, stall):
    query = sluice.start(*sql, "SELECT n FROM db.stall")
    stall.wait_until_running()
    query.send_signal(signal.SIGINT)
    assert query.wait(PATIENCE_SECONDS) == 1
    stall.wait_until_stopped()


def test_termination_cancels_the_statement_at_the_store(sluice, sql, stall):
    query = sluice.start(*sql, "SELECT n FROM db.stall")
    stall.wait_until_running()
    query.terminate()
    assert query.wait(PATIENCE_SECONDS) != 0
    stall.wait_until_stopped()


ENDLESS = "SELECT value FROM generate_series(1, 1000000000000)"


@pytest.mark.parametrize("form", ["table", "csv", "json", "parquet"])
def test_a_closed_pipe_ends_the_query_quietly(sluice, form):
    query = sluice.start("sql", "--format", form, ENDLESS, encoding=None)
    assert query.stdout.read(1)
    query.stdout.close()
    assert (query.wait(PATIENCE_SECONDS), query.stderr.read()) == (0, b"")


def test_an_interrupt_ends_a_query_that_is_printing(sluice, sql):
    query = sluice.start(*sql, *CSV, ENDLESS)
    assert query.stdout.readline()
    query.send_signal(signal.SIGINT)
    _, errors = query.communicate(timeout=PATIENCE_SECONDS)
    assert "cancelled" in errors


def test_an_interrupt_ends_a_query_whose_output_is_not_being_read(sluice):
    query = sluice.start("sql", *CSV, "SELECT repeat('x', 1000000)")
    assert query.stdout.read(10_000)
    query.send_signal(signal.SIGINT)
    assert query.wait(PATIENCE_SECONDS) != 0
