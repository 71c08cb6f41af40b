"""Runs the chosen trials and prints what they found."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from bench import cache
from bench.engines import SLUICE
from bench.options import Options, parse
from bench.report import Report, targets_table
from bench.serve import serve
from bench.testbed import Testbed
from bench.trials import TRIALS
from harness.process import ProcessError

_NOTICE = "The workload is derived from the TPC's TPC-H benchmark. These are not audited TPC-H results."


def main() -> int:
    options = parse(TRIALS)
    # Unwinding is what stops the servers. SIGINT is named too, since a shell's background jobs start out ignoring it.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if SLUICE in options.engines and not options.serve and not os.environ.get("SLUICE_BIN"):
        os.environ["SLUICE_BIN"] = str(_build_sluice())

    with cache.locked_folder(options.scale) as folder, ExitStack() as servers:
        testbed = Testbed(options.scale, folder, servers)
        if options.serve:
            serve(testbed, options)
            return 0
        reports = _run_trials(testbed, options)

    if verdicts := [verdict for report in reports.values() for verdict in report.verdicts]:
        print(targets_table(verdicts).markdown())
    if options.json:
        _write_json(options.json, options, reports)
    return int(any(failure.engine == SLUICE for report in reports.values() for failure in report.failures))


def _build_sluice() -> Path:
    root = Path(__file__).parents[1]
    subprocess.run(["cargo", "build", "--release", "--bin", "sluice"], cwd=root, check=True)
    return root / os.environ["CARGO_TARGET_DIR"] / "release" / "sluice"


def _run_trials(testbed: Testbed, options: Options) -> dict[str, Report]:
    parameters = "validation parameters" if options.seed is None else f"parameters from seed {options.seed}"
    print(f"Scale {options.scale:g}, {parameters}, best of {options.repeat}, {os.cpu_count()} cores.\n{_NOTICE}\n")
    reports = {}
    for name in options.trials:
        reports[name] = TRIALS[name](testbed, options)
        if text := reports[name].markdown():
            print(text, end="\n\n", flush=True)
    return reports


def _write_json(file: Path, options: Options, reports: dict[str, Report]) -> None:
    trials = {
        name: {
            "figures": report.figures,
            "failures": [asdict(failure) for failure in report.failures],
            "targets": [asdict(each.target) | {"measured": each.measured, "met": each.met} for each in report.verdicts],
        }
        for name, report in reports.items()
    }
    document = {"scale": options.scale, "seed": options.seed, "repeat": options.repeat, "trials": trials}
    file.write_text(json.dumps(document, indent=2) + "\n")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ProcessError, subprocess.CalledProcessError, FileNotFoundError, PermissionError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
