"""One server over one folder. Each test gets a table of its own in it."""

import itertools
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.config import Config
from harness.sluice import QUERY_ERRORS, Sluice


class Table:
    """A sub-folder of the store. In the SQL that its methods take, `{t}` stands for its name."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.name = f"lake.{folder.name}"

    def write(self, name, content):
        path = self._prepare(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_parquet(self, name, columns, **options):
        path = self._prepare(name)
        pq.write_table(pa.table(columns), path, **options)
        return path

    def query(self, sql="SELECT * FROM {t}", **options):
        return self.server.query(sql.format(t=self.name), **options)

    def rows(self, sql="SELECT * FROM {t}", **options):
        return self.query(sql, **options).to_pylist()

    def values(self, sql="SELECT * FROM {t}", **options):
        [column] = self.query(sql, **options).columns
        return column.to_pylist()

    def error(self, sql="SELECT * FROM {t}"):
        with pytest.raises(QUERY_ERRORS) as caught:
            self.query(sql)
        return str(caught.value)

    def _prepare(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


@pytest.fixture(scope="package")
def lake(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="package")
def server(lake):
    with Sluice(Config(stores={"lake": str(lake)})) as server:
        yield server


_numbers = itertools.count()


@pytest.fixture
def new_table(server, lake):
    yield lambda: Table(server, lake / f"t{next(_numbers)}")
    for path in lake.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture
def table(new_table):
    return new_table()
