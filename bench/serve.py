"""Keeps a layout's stores up, so that Sluice can be run and profiled by hand."""

import contextlib
import signal

from bench.options import Options
from bench.report import progress
from bench.testbed import Testbed
from bench.tpch import queries
from harness.ports import LOOPBACK, free_port


def serve(testbed: Testbed, options: Options) -> None:
    layout = options.layouts[0]
    config = testbed.sources(layout).sluice_config()
    port = free_port()
    folder = testbed.folder / f"serve-{layout}"
    folder.mkdir(exist_ok=True)
    (folder / "sluice.toml").write_text(config.to_toml(port))
    for number, sql in queries.render(options.scale, options.seed).items():
        (folder / queries.file_name(number)).write_text(sql)

    with contextlib.suppress(KeyboardInterrupt):
        print(folder, flush=True)
        progress(f"the stores are up until Ctrl-C or SIGTERM; that sluice.toml listens on {LOOPBACK}:{port}")
        while True:
            signal.pause()
