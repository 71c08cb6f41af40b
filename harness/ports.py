"""Ports for servers that must be told where to listen."""

import random
import socket

LOOPBACK = "127.0.0.1"

# Linux gives outgoing connections ports from 32768 up, so one of those could be taken before the server binds it.
_CANDIDATES = range(10_000, 32_768)
_ATTEMPTS = 200

_random = random.SystemRandom()
_handed_out: set[int] = set()


def free_port() -> int:
    """A loopback port that nothing listens on and that this process has not been given before."""
    for port in _random.sample(_CANDIDATES, _ATTEMPTS):
        if port not in _handed_out and _can_bind(port):
            _handed_out.add(port)
            return port
    raise OSError(f"no free loopback port in {_ATTEMPTS} attempts")


def _can_bind(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
