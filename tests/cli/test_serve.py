"""`sluice serve`."""

import signal

import pytest

from harness.config import Config
from harness.ports import LOOPBACK, free_port

from .waiting import PATIENCE_SECONDS


@pytest.fixture
def port():
    return free_port()


def serve(sluice, port, **stores):
    sluice.write("sluice.toml", Config(stores=stores).to_toml(port))
    server = sluice.start("serve")
    assert any("ready" in line.split() for line in server.stderr)
    return server


def client(port, statement):
    return ["sql", "--endpoint", f"{LOOPBACK}:{port}", "--format", "csv", statement]


def test_a_store_that_is_down_does_not_stop_the_others_being_served(sluice, port, reserved):
    serve(sluice, port, lake="data", dead=f"postgres://app@{LOOPBACK}:{reserved.getsockname()[1]}/shop")
    assert sluice.output(*client(port, "SELECT count(*) AS n FROM lake.people")) == "n\n2\n"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_stops_the_server_cleanly(sluice, port, how):
    server = serve(sluice, port)
    sluice.output(*client(port, "SELECT 1"))
    server.send_signal(how)
    assert server.wait(PATIENCE_SECONDS) == 0


def test_stopping_leaves_no_statement_running_at_a_store(sluice, port, stall):
    server = serve(sluice, port, db=stall.url)
    query = sluice.start(*client(port, "SELECT n FROM db.stall"))
    stall.wait_until_running()
    server.terminate()
    assert (server.wait(PATIENCE_SECONDS), query.wait(PATIENCE_SECONDS)) == (0, 1)
    stall.wait_until_stopped()


def test_a_port_in_use_is_named(sluice, reserved):
    reserved.listen()
    port = reserved.getsockname()[1]
    sluice.write("sluice.toml", Config().to_toml(port))
    assert f"cannot listen on {LOOPBACK}:{port}" in sluice.failure(1, "serve")


def test_a_faulty_configuration_is_not_served(sluice, port):
    sluice.write("sluice.toml", Config(extra="colour = 'red'").to_toml(port))
    assert "colour" in sluice.failure(2, "serve")


def test_other_commands_can_share_a_running_servers_configuration(sluice, port):
    serve(sluice, port, lake="data")
    sluice.output("check")
    assert "Zoë" in sluice.output("sql", "SELECT * FROM lake.people")
