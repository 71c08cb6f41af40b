"""One PostgreSQL and one MariaDB for the whole run. Each test makes databases of its own in them."""

import pytest

from harness.mariadb import MariaDb
from harness.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres({}) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with MariaDb({}) as server:
        yield server
