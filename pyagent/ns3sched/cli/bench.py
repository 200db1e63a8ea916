"""Time every feature through every interface, and print each figure beside its target."""

import argparse
import os
import platform
import tempfile
from dataclasses import asdict
from pathlib import Path

from ns3sched.cli import options
from ns3sched.errors import UserError

GROUPS = ("single", "vector", "run", "trace", "traffic", "train")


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
        help="multiply the work by this; targets suppose 1, which takes about four minutes",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:
    from tabulate import tabulate

    from ns3sched.bench import commands, environments, peers, training
    from ns3sched.bench.harness import Harness
    from ns3sched.progress import progress_bar

    if unknown := [group for group in args.groups if group not in GROUPS]:
        raise UserError(f"unknown group {unknown[0]!r}: choose from {', '.join(GROUPS)}")
    peer_commands = dict(map(_parse_peer, args.peer))
    measures = {
        "peers": peers.peer_rows,
        "single": environments.single_rows,
        "vector": environments.vector_rows,
        "run": commands.run_rows,
        "trace": commands.trace_rows,
        "traffic": commands.traffic_rows,
        "train": training.train_rows,
    }
    chosen = ["peers", *(group for group in GROUPS if group in (args.groups or GROUPS))]
    rows = []
    with (
        tempfile.TemporaryDirectory(prefix="ns3sched-bench-") as folder,
        progress_bar("", None, "rows") as bar,
    ):
        harness = Harness(Path(folder), args.scale, peer_commands)
        for group in chosen:
            bar.set_description(group, refresh=False)
            for row in measures[group](harness):
                rows.append(row)
                bar.update()

    machine = (
        f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}, Python {platform.python_version()}"
    )
    if args.json:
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
