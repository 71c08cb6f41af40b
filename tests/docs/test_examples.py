"""Every example in the README and the manual runs as written, apart from its ports."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from harness.ports import LOOPBACK, free_port
from harness.process import Process
from tests.docs.examples import EXAMPLES, written_in

# The other shell examples build Sluice or run these tests.
COMMANDS = [example for example in written_in("sh") if re.search(r"^sluice ", example.code, re.MULTILINE)]


@pytest.fixture(scope="module")
def binary():
    return Path(os.environ["SLUICE_BIN"]).resolve()


@pytest.fixture(scope="module")
def demo(binary, tmp_path_factory):
    """The demo server's port."""
    port = free_port()
    server = Process([binary, "demo", "--serve", "--port", str(port)], tmp_path_factory.mktemp("demo") / "log")
    try:
        server.wait_until_ready(lambda: socket.create_connection((LOOPBACK, port)).close(), (OSError,), interval=0.05)
        yield port
    finally:
        server.stop(signal.SIGTERM)


@pytest.fixture
def closed_port():
    """A port that refuses connections, and that nothing else can take."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield held.getsockname()[1]


@pytest.fixture
def run(binary, tmp_path, tmp_path_factory):
    """Runs a command in an empty folder, with `sluice` on its PATH."""
    programs = tmp_path_factory.mktemp("bin")
    (programs / "sluice").symlink_to(binary)
    environment = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "SHOP_PASSWORD": "p@ss/word"}

    def run(*command, status=0):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def on_port(example, port):
    return re.sub(rf"{re.escape(LOOPBACK)}:\d+", f"{LOOPBACK}:{port}", example.code)


def test_no_example_escapes_by_its_language():
    assert {example.language for example in EXAMPLES} == {"python", "sh", "sql", "text", "toml"}


@pytest.mark.parametrize("example", written_in("sql"), ids=str)
def test_sql(example, demo, run):
    done = run("sluice", "sql", "--endpoint", f"grpc://{LOOPBACK}:{demo}", "--format", "json", example.code)
    lines = [" ".join(map(str, row.values())) for row in json.loads(done.stdout)]
    assert lines
    if example.output:
        assert lines == example.output.splitlines()


@pytest.mark.parametrize("example", written_in("python"), ids=str)
def test_python(example, demo, run):
    assert run(sys.executable, "-c", on_port(example, demo)).stdout


@pytest.mark.parametrize("example", COMMANDS, ids=str)
def test_commands(example, demo, run):
    run("bash", "-euo", "pipefail", "-c", on_port(example, demo))


@pytest.mark.parametrize("example", written_in("toml"), ids=str)
def test_configuration(example, closed_port, run, tmp_path):
    settings = tomllib.loads(example.code)
    run("sluice", "init")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sales.csv").write_text("city,amount\nOslo,12.50\n")
    file = "policies/classes.toml" if "classes" in settings else "sluice.toml"
    (tmp_path / file).write_text(on_port(example, closed_port))

    # The database servers that an example names do not exist, and that must be all that is wrong.
    servers = {name: store["url"] for name, store in settings.get("stores", {}).items() if "://" in store["url"]}
    assert all(f"@{LOOPBACK}:" in url for url in servers.values()), "an example must stay on loopback"
    errors = run("sluice", "check", status=1 if servers else 0).stderr.splitlines()
    assert [error.partition(": cannot be reached")[0] for error in errors] == [
        f"error: store {name}" for name in sorted(servers)
    ]
