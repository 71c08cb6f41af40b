"""Runs each .slt file against stores and a Sluice of its own."""

import re
import sqlite3
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

import pytest

from harness.config import Config
from harness.sluice import QUERY_ERRORS, Sluice
from tests.sql import render
from tests.sql.script import FailingQuery, Plan, Query, Statement, parse

FILES = sorted(Path(__file__).parent.glob("*/*.slt"))

# Never the right way to refuse a query, whatever else the message says.
BUG = re.compile(r"internal error|panic|bug in DataFusion", re.IGNORECASE)


class Runner(ExitStack):
    def __init__(self, database, postgres, mariadb, folder):
        super().__init__()
        self._database = database
        self._servers = {"postgres": postgres, "mysql": mariadb}
        self._sqlite = folder / "lite.db"
        self._sqlite.touch()
        for server in self._servers.values():
            server.create_database(database)

    def run(self, record):
        """Yields a description of each way in which the record fails."""
        match record:
            case Statement():
                for connection in record.connections:
                    self._set_up(connection, record.sql)
            case Query() | FailingQuery():
                for pushdown in ("on", "off"):
                    if problem := self._check(record, pushdown):
                        yield f"with pushdown {pushdown}, {problem}"
            case Plan():
                plan = "\n".join(self._fetch(f"EXPLAIN {record.sql}", "on").column(0).to_pylist())
                for pattern in record.patterns:
                    if bool(re.search(pattern.removeprefix("!"), plan)) == pattern.startswith("!"):
                        yield f"the plan does not fit {pattern}\n{plan}"

    @cached_property
    def _clients(self):
        """Sluice starts at the first query, so that its listings hold all that was set up before."""
        stores = {
            "pg": self._servers["postgres"].url(self._database),
            "my": self._servers["mysql"].url(self._database),
            "lite": f"sqlite:{self._sqlite}",
        }
        sluice = self.enter_context(Sluice(Config(stores), call_timeout=30))
        return {mode: self.enter_context(sluice.connect(pushdown=mode, cache="off")) for mode in ("on", "off")}

    def _set_up(self, connection, sql):
        if connection == "sqlite":
            with closing(sqlite3.connect(self._sqlite)) as database:
                database.executescript(sql)
        else:
            self._servers[connection].execute(*sql.split(";\n"), database=self._database)

    def _fetch(self, sql, pushdown):
        with self._clients[pushdown].cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetch_arrow_table()

    def _check(self, record, pushdown):
        try:
            answer = self._fetch(record.sql, pushdown)
        except QUERY_ERRORS as error:
            is_expected = isinstance(record, FailingQuery) and re.search(record.pattern, str(error), re.IGNORECASE)
            return None if is_expected and not BUG.search(str(error)) else f"it failed: {error}"
        types, rows = render.type_letters(answer), render.rows(answer)
        if isinstance(record, FailingQuery):
            return f"expected an error like {record.pattern}\n  got {rows}"
        if record.rowsort:
            rows.sort()
        if not re.fullmatch(record.types.replace("?", "."), types) or rows != record.rows:
            return f"expected {record.types} {record.rows}\n  got {types} {rows}"
        return None


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_file(path, postgres, mariadb, tmp_path):
    records = list(parse(path.read_text(encoding="utf-8")))
    with Runner(f"slt_{path.parent.name}_{path.stem}", postgres, mariadb, tmp_path) as runner:
        failures = [
            f"{path}:{record.line}: {record.sql}\n  {problem}" for record in records for problem in runner.run(record)
        ]
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
