"""A pseudo-terminal with a command running on it."""

import fcntl
import os
import re
import select
import termios
import time

from .waiting import PATIENCE_SECONDS

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    def __init__(self, start, columns):
        self._master, self._slave = os.openpty()
        termios.tcsetwinsize(self._slave, (24, columns))
        self._received = b""
        self._seen = 0
        self.child = start(
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._slave),
            start_new_session=True,
            # Only a controlling terminal turns Ctrl-C into a signal.
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text):
        """What is printed from the last expected text up to this one, without escape sequences."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            unseen = _ESCAPE.sub("", self._received.decode(errors="ignore"))[self._seen :]
            if text in unseen:
                length = unseen.index(text) + len(text)
                self._seen += length
                return unseen[:length]
            ready, _, _ = select.select([self._master], [], [], max(0, deadline - time.monotonic()))
            assert ready and time.monotonic() < deadline, f"{text!r} is not in {unseen!r}"
            self._received += os.read(self._master, 65_536)

    def status(self):
        return self.child.wait(PATIENCE_SECONDS)

    def close(self):
        os.close(self._master)
        os.close(self._slave)
