"""Keeps what is slow to build from one run to the next."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.report import progress

# Not under the home folder: under root the databases run as nobody, who cannot enter it.
_DEFAULT_ROOT = "/var/tmp/sluice-bench"


@contextmanager
def locked_folder(scale: float) -> Iterator[Path]:
    """The cache for one scale, held exclusively because two servers cannot share a data directory."""
    folder = Path(os.environ.get("SLUICE_BENCH_CACHE", _DEFAULT_ROOT)).resolve() / f"scale-{scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"bench: another run is using {folder}; stop it, or set SLUICE_BENCH_CACHE") from None
        yield folder


def ensure(folder: Path, recipe: str, build: Callable[[Path], None]) -> Path:
    """Builds `folder` afresh unless a finished build followed the same `recipe`."""
    # Beside the folder rather than in it, where an engine could take it for a table.
    marker = folder.with_suffix(".ready")
    if folder.is_dir() and marker.exists() and marker.read_text() == recipe:
        return folder
    progress(f"building {folder}")
    marker.unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    build(folder)
    draft = folder.with_suffix(".draft")
    draft.write_text(recipe)
    draft.replace(marker)
    return folder
