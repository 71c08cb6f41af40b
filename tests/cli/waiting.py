"""Waits that end as soon as they can, and are long enough for a loaded machine."""

import time

PATIENCE_SECONDS = 30


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
