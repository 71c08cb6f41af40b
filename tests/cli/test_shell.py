"""The interactive shell, and what else happens only on a terminal."""

import pytest

from .terminal import CTRL_C, CTRL_D, UP

PROMPT, CONTINUATION = "sluice> ", "-> "


def open_shell(sluice, *arguments):
    shell = sluice.on_terminal(*arguments)
    shell.expect(PROMPT)
    return shell


def answer(shell, keys):
    """What is printed up to the end of the next answer. Returns once the shell is reading keys again."""
    shell.type(keys)
    printed = shell.expect(" ms\r\n")
    shell.expect(PROMPT)
    return printed


@pytest.fixture
def shell(sluice):
    return open_shell(sluice, "sql", "--store", "lake=data")


def test_a_statement_runs_once_it_has_its_semicolon(shell):
    shell.type("SELECT 6 *\r")
    shell.expect(CONTINUATION)
    assert "│ 42 │" in answer(shell, "7 AS n;\r")


def test_a_semicolon_in_an_open_quote_does_not_end_the_statement(shell):
    shell.type("SELECT length('a;\r")
    shell.expect(CONTINUATION)
    assert "│ 4 │" in answer(shell, "b') AS n;\r")


def test_pasted_statements_all_run(shell):
    shell.type("\x1b[200~SELECT 6 * 7 AS n;\nSELECT\n6 * 9 AS n;\x1b[201~\r")
    assert "│ 42 │" in shell.expect("│ 54 │")


def test_the_shell_outlives_an_error(shell):
    shell.type("SELECT no_such_column;\r")
    shell.expect("error: ")
    shell.expect(PROMPT)
    assert "│ 42 │" in answer(shell, "SELECT 6 * 7 AS n;\r")


def test_ctrl_c_discards_an_unfinished_statement(shell):
    shell.type("SELECT oops\r")
    shell.expect(CONTINUATION)
    shell.type(CTRL_C)
    shell.expect(PROMPT)
    assert "│ 42 │" in answer(shell, "SELECT 6 * 7 AS n;\r")


@pytest.mark.parametrize("keys", [CTRL_D, "exit\r", "quit;\r", "\\q\r"], ids=["Ctrl-D", "exit", "quit", "q"])
def test_the_shell_can_be_left(shell, keys):
    shell.type(keys)
    assert shell.status() == 0


def test_a_whole_statement_is_recalled_in_the_next_run(sluice):
    sluice.environment["XDG_STATE_HOME"] = str(sluice.folder / "state")
    first = open_shell(sluice, "sql")
    first.type("SELECT 6 *\r")
    first.expect(CONTINUATION)
    answer(first, "7 AS n;\r")
    assert "│ 42 │" in answer(open_shell(sluice, "sql"), UP + "\r")


def test_history_is_kept_private_in_the_state_folder(sluice):
    sluice.environment["XDG_STATE_HOME"] = str(sluice.folder / "state")
    answer(open_shell(sluice, "sql"), "SELECT 1;\r")
    assert (sluice.folder / "state/sluice/history").stat().st_mode & 0o077 == 0


def test_the_shell_works_where_history_cannot_be_kept(sluice):
    sluice.environment["XDG_STATE_HOME"] = str(sluice.folder / "data/people.csv")
    assert "│ 42 │" in answer(open_shell(sluice, "sql"), "SELECT 6 * 7 AS n;\r")


@pytest.mark.parametrize(
    "keys",
    [
        pytest.param("sel\t * FROM lake.people", id="keyword"),
        pytest.param("SELECT * FROM lake.pe\t", id="table"),
        pytest.param("SELECT nick\t FROM lake.people", id="column"),
        pytest.param("SELECT p.nick\t FROM lake.people p", id="column after an alias"),
    ],
)
def test_tab_completes(shell, keys):
    assert "Zoë" in answer(shell, keys + ";\r")


def test_tab_completes_a_databases_tables(sluice, sql):
    shell = open_shell(sluice, *sql)
    shell.type("DESCRIBE db.st\t")
    shell.expect("stall")


def test_a_long_query_shows_a_progress_line(sluice, stall):
    sluice.on_terminal("sql", "--store", f"db={stall.url}", "SELECT n FROM db.stall").expect("0 rows so far")


def test_ctrl_c_cancels_the_statement_and_keeps_the_shell(sluice, sql, stall):
    shell = open_shell(sluice, *sql)
    shell.type("SELECT n FROM db.stall;\r")
    stall.wait_until_running()
    shell.type(CTRL_C)
    shell.expect("cancelled")
    shell.expect(PROMPT)
    stall.wait_until_stopped()
    assert "│ 42 │" in answer(shell, "SELECT 6 * 7 AS n;\r")


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param("repeat('x', 200) AS a, repeat('x ', 50) AS b", id="long values"),
        pytest.param(", ".join(f"'x' AS c{number}" for number in range(16)), id="many columns"),
    ],
)
def test_a_table_fits_a_narrow_terminal(sluice, columns):
    printed = sluice.on_terminal("sql", f"SELECT {columns}", columns=40).expect("1 row,")
    assert max(len(line) for line in printed.splitlines() if "rows so far" not in line) <= 40


def test_a_value_that_is_wrapped_to_fit_is_shown_whole(sluice):
    assert sluice.on_terminal("sql", "SELECT repeat('z', 200) AS a", columns=40).expect("1 row,").count("z") == 200
