"""Time every feature through every interface."""

import argparse
import pkgutil
import platform
import tempfile
from itertools import chain
from pathlib import Path
from typing import Any

from ns3sched.cli import options
from ns3sched.cli.tables import print_table
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError
lazy from ns3sched.bench.environments import peer_rows
lazy from ns3sched.bench.timing import Bench
lazy from ns3sched.progress import progress_bar

# By name, so that a group imports only what it needs.
GROUPS = {
    "single": "environments:single_rows",
    "vector": "environments:vector_rows",
    "run": "commands:run_rows",
    "trace": "commands:trace_rows",
    "extremes": "commands:extreme_rows",
    "traffic": "commands:traffic_rows",
    "sweep": "commands:sweep_rows",
    "train": "training:train_rows",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"the rows to measure: {', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="also measure another bridge, by a shell command whose last line is its decisions a second",
    )
    parser.add_argument(
        "--scale",
        type=options.positive_float,
        default=1.0,
        metavar="X",
        help="multiply the work by this; at 1, all groups take about three minutes",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    if unknown := [group for group in args.groups if group not in GROUPS]:
        raise UserError(f"unknown group {unknown[0]!r}: choose from {', '.join(GROUPS)}")
    peers = [peer.partition("=")[::2] for peer in args.peer]
    if not all(name and command for name, command in peers):
        raise UserError("--peer takes NAME=COMMAND")
    groups = [pkgutil.resolve_name(f"ns3sched.bench.{GROUPS[group]}") for group in args.groups or GROUPS]
    rows = []
    with tempfile.TemporaryDirectory(prefix="ns3sched-bench-") as folder:
        bench = Bench(Path(folder), args.scale)
        measured = chain(*(peer_rows(bench, *peer) for peer in peers), *(each(bench) for each in groups))
        try:
            with progress_bar("measuring", None, "rows") as bar:
                for label, value, unit in measured:
                    rows.append({"label": label, "value": value, "unit": unit})
                    bar.update()
        finally:
            if rows:  # minutes of figures are worth having even after a failure or Ctrl-C
                _print_rows(rows, args)


def _print_rows(rows: list[dict[str, Any]], args: argparse.Namespace) -> None:
    machine = f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}"
    if args.json:
        options.print_json({"machine": machine, "scale": args.scale, "rows": rows})
    else:
        print(f"{machine}, scale {args.scale:g}\n")
        print_table([row | {"value": rounded(row["value"])} for row in rows])


def rounded(value: float) -> str:
    """Three significant digits: repeats differ by more than that."""
    return f"{float(f'{value:.3g}'):,.12g}"
