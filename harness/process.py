"""Child processes with a log file, stopped by process id."""

import os
import pwd
import re
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

_PATIENCE_SECONDS = 60
_LOG_LINES_SHOWN = 20


class ProcessError(Exception):
    """A child process failed or never became ready. The message ends with the tail of its log."""


def peak_rss(pid: int) -> int | None:
    """The most memory that a process has had resident, in bytes, or None once it has exited."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return None
    found = re.search(r"^VmHWM:\s*(\d+) kB", status, re.MULTILINE)
    return int(found[1]) * 1024 if found else None


def server_account(folder: Path) -> pwd.struct_passwd | None:
    """Under root, which database servers refuse to run as, gives `folder` and its files to `nobody` and returns it."""
    if os.geteuid() != 0:
        return None
    account = pwd.getpwnam("nobody")
    for path in (folder, *folder.iterdir()):
        os.chown(path, account.pw_uid, account.pw_gid)
    return account


class Process:
    """A command that runs in the folder of its log, as `account` if one is given."""

    def __init__(self, command: Sequence[str | Path], log: Path, account: pwd.struct_passwd | None = None) -> None:
        self._name = Path(command[0]).name
        self._log = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                [os.fspath(word) for word in command],
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def wait_for_success(self) -> None:
        if status := self._child.wait():
            raise self._error(f"exited with status {status}")

    def wait_until_ready(
        self, probe: Callable[[], object], not_yet: tuple[type[Exception], ...], interval: float
    ) -> None:
        """Calls `probe` every `interval` seconds until it stops raising one of `not_yet`."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                probe()
            except not_yet as error:
                if not self.running:
                    raise self._error(f"exited with status {self._child.returncode}") from None
                if time.monotonic() > deadline:
                    raise self._error(f"was not ready within {_PATIENCE_SECONDS} s ({error})") from error
                time.sleep(interval)
            else:
                return

    def stop(self, how: signal.Signals) -> None:
        """Sends the signal and waits, killing a process that ignores it."""
        self._child.send_signal(how)
        try:
            self._child.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _error(self, what: str) -> ProcessError:
        tail = self._log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
        return ProcessError("\n".join([f"{self._name} {what}; its log ends:", *tail]))
