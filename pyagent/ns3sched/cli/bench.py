"""Time every feature through every interface, and print each figure beside its target."""

import argparse
import platform
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ns3sched.bench.rows import Row
from ns3sched.cli import options
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError

if TYPE_CHECKING:
    from ns3sched.bench.harness import Harness

GROUPS = ("single", "vector", "run", "trace", "traffic", "sweep", "train")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"the rows to measure: {', '.join(GROUPS)} (default: all)"
    )
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="also measure another bridge, by a shell command whose last line is its decisions a second; "
        "the names ns3-gym and ns3-ai-structs set our targets",
    )
    parser.add_argument(
        "--scale",
        type=options.positive_float,
        default=1.0,
        metavar="X",
        help="multiply the work by this; targets suppose 1, which takes about three minutes",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:
    from ns3sched.bench.harness import Harness
    from ns3sched.progress import progress_bar

    if unknown := [group for group in args.groups if group not in GROUPS]:
        raise UserError(f"unknown group {unknown[0]!r}: choose from {', '.join(GROUPS)}")
    peer_commands = dict(map(_parse_peer, args.peer))
    rows: list[Row] = []
    with tempfile.TemporaryDirectory(prefix="ns3sched-bench-") as folder:
        harness = Harness(Path(folder), args.scale, peer_commands)
        try:
            with progress_bar("measuring", None, "rows") as bar:
                for row in _measure(harness, args.groups or GROUPS):
                    rows.append(row)
                    bar.update()
        finally:
            if rows:  # minutes of figures are worth having even after a failure or Ctrl-C
                _print_rows(rows, as_json=args.json)


def _measure(harness: "Harness", groups: Collection[str]) -> Iterator[Row]:
    from ns3sched.bench import commands, environments, peers, training

    measures = {
        "single": environments.single_rows,
        "vector": environments.vector_rows,
        "run": commands.run_rows,
        "trace": commands.trace_rows,
        "traffic": commands.traffic_rows,
        "sweep": commands.sweep_rows,
        "train": training.train_rows,
    }
    yield from peers.peer_rows(harness)
    for group in GROUPS:
        if group in groups:
            yield from measures[group](harness)


def _print_rows(rows: list[Row], *, as_json: bool) -> None:
    from tabulate import tabulate

    machine = f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}"
    if as_json:
        options.print_json({"machine": machine, "rows": [{**asdict(row), "met": row.met} for row in rows]})
    else:
        cells = [row.cells() for row in rows]
        print(f"{machine}\n")
        print(tabulate(cells, "keys", "pipe", colalign=("left", "right"), disable_numparse=True))


def _parse_peer(assignment: str) -> tuple[str, str]:
    name, _, command = assignment.partition("=")
    if not name or not command:
        raise UserError(f"--peer takes NAME=COMMAND, not {assignment!r}")
    return name, command
