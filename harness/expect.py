"""Assertions about things that take time, and about failures."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from harness.sluice import QUERY_ERRORS

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.02
_STEADY_POLLS = 25


def eventually(condition: Callable[[], object]) -> None:
    """Polls until `condition` holds."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"still false after {_PATIENCE_SECONDS} s"
        time.sleep(_POLL_SECONDS)


def levels_off(measure: Callable[[], int], below: int) -> None:
    """Polls until `measure` has stopped changing, which it must do before it reaches `below`."""
    readings: list[int] = []

    def is_steady() -> bool:
        readings.append(measure())
        assert readings[-1] < below, f"grew to {readings[-1]:,}"
        return readings[-_STEADY_POLLS:].count(readings[-1]) == _STEADY_POLLS

    eventually(is_steady)


@contextmanager
def fails(code: str, *words: str) -> Iterator[None]:
    """Expects an ADBC call to fail with a gRPC `code` such as `InvalidArgument`, in a message with all the `words`."""
    try:
        yield
    except QUERY_ERRORS as error:
        message = str(error)
        for expected in (f"({code};", *words):
            assert expected in message, f"no {expected!r} in: {message}"
    else:
        raise AssertionError(f"succeeded instead of failing with {code}")
