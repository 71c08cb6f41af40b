"""The `sluice` command, run in a scratch folder."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from harness.config import Config
from harness.ports import LOOPBACK
from harness.sluice import Sluice

from .terminal import Terminal
from .waiting import PATIENCE_SECONDS, wait_until


class Command:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {"HOME": str(folder), "TMPDIR": str(folder), "TERM": "xterm"}
        self._binary = Path(os.environ["SLUICE_BIN"]).resolve()
        self._children = []
        self._terminals = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {**pipes, "encoding": "utf-8", **options}
        child = subprocess.Popen([self._binary, *arguments], cwd=self.folder, env=self.environment, **options)
        self._children.append(child)
        return child

    def run(self, *arguments, given=None, **options):
        child = self.start(*arguments, **options)
        output, errors = child.communicate(given, timeout=PATIENCE_SECONDS)
        return subprocess.CompletedProcess(arguments, child.returncode, output, errors)

    def output(self, *arguments, **options):
        """What a run prints, which must succeed without complaint."""
        done = self.run(*arguments, **options)
        assert not done.stderr
        assert done.returncode == 0
        return done.stdout

    def failure(self, status, *arguments, **options):
        """The complaint of a run, which must end with `status`."""
        done = self.run(*arguments, **options)
        assert done.returncode == status, done
        return done.stderr

    def on_terminal(self, *arguments, columns=100):
        terminal = Terminal(lambda **options: self.start(*arguments, **options), columns)
        self._terminals.append(terminal)
        return terminal

    def close(self):
        for child in self._children:
            with child:
                child.kill()
        for terminal in self._terminals:
            terminal.close()


@pytest.fixture
def sluice(tmp_path):
    command = Command(tmp_path)
    command.write("data/people.csv", "id,nickname\n1,Zoë\n2,Bob\n")
    yield command
    command.close()


@pytest.fixture
def reserved():
    """A loopback socket that is bound, and refuses connections until it is told to listen."""
    with socket.socket() as reserved:
        reserved.bind((LOOPBACK, 0))
        yield reserved


class Stall:
    """A PostgreSQL database whose view `stall` sleeps for longer than any test waits."""

    def __init__(self, postgres):
        self._postgres = postgres
        postgres.create_database("cli_stall")
        postgres.execute("CREATE VIEW stall AS SELECT 1 AS n FROM pg_sleep(600)", database="cli_stall")
        self.url = postgres.url("cli_stall")

    def wait_until_running(self):
        wait_until(lambda: self._each_sleeper("pid"), "the statement to reach the store")

    def wait_until_stopped(self):
        wait_until(lambda: not self._each_sleeper("pid"), "the statement to stop at the store")

    def reset(self):
        self._each_sleeper("pg_terminate_backend(pid)")
        self.wait_until_stopped()

    def _each_sleeper(self, expression):
        return self._postgres.execute(
            f"SELECT {expression} FROM pg_stat_activity WHERE datname = 'cli_stall' AND wait_event = 'PgSleep'"
        )


@pytest.fixture(scope="package")
def stalling_database(postgres):
    return Stall(postgres)


@pytest.fixture
def stall(stalling_database):
    yield stalling_database
    stalling_database.reset()


@pytest.fixture(scope="package")
def server(stalling_database):
    with Sluice(Config(stores={"db": stalling_database.url})) as server:
        yield server


@pytest.fixture(params=["embedded", "remote"])
def sql(request, stalling_database):
    """The start of a `sluice sql` command that has the store `db`, in its own process or on a server."""
    if request.param == "embedded":
        return ["sql", "--store", f"db={stalling_database.url}"]
    return ["sql", "--endpoint", f"grpc://{LOOPBACK}:{request.getfixturevalue('server').port}"]
