"""Play a grid of scenarios, policies and seeds, here or on a Dask cluster. Start it again to go on."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ns3sched.cli import options
from ns3sched.cli.tables import print_table
from ns3sched.errors import UserError

if TYPE_CHECKING:
    import polars as pl


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a sweep's TOML file, or the bundled sweep: load. Without --out, a sweep's folder to show",
    )
    add_sweep_arguments(parser, out_required=False)


def add_sweep_arguments(parser: argparse.ArgumentParser, *, out_required: bool = True) -> None:
    """Add where the results go and where the cells run, which ``reproduce`` takes too."""
    parser.add_argument(
        "--out", required=out_required, metavar="DIR", help="a new folder, or one to go on with"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, as in tcp://HOST:8786")
    parser.add_argument(
        "--workers",
        type=options.positive_int,
        metavar="N",
        help="processes on this machine, without --scheduler (default: one for each core)",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:
    (_show if args.out is None else _play)(args)


def _show(args: argparse.Namespace) -> None:
    from ns3sched.experiments.sweep.folder import MANIFEST, stored_summary

    if not Path(args.file, MANIFEST).exists():
        raise UserError(f"{args.file} is no sweep's folder to show: to play a sweep, give --out DIR")
    summary = stored_summary(Path(args.file))
    if args.json:
        options.print_json({"results": summary.to_dicts()})
    else:
        _print_summary(summary)
        print("\nThis is the stored table. Nothing was played, or checked against today's files and code.")


def _play(args: argparse.Namespace) -> None:
    from ns3sched.experiments.sweep.cluster import Cluster
    from ns3sched.experiments.sweep.file import load_sweep
    from ns3sched.experiments.sweep.run import run_sweep

    with Cluster(args.scheduler, args.workers) as cluster:
        result = run_sweep(load_sweep(args.file), args.out, cluster)
    reused = len(result.cells) - result.played
    if args.json:
        options.print_json(
            {
                "played": result.played,
                "reused": reused,
                "failed": {label: str(error) for label, error in result.failures.items()},
                "results": result.summary.to_dicts(),
            }
        )
    elif result.cells:
        _print_summary(result.summary)
        print(f"\nPlayed {result.played} cells and reused {reused}. The tables and plots are in {args.out}.")
    result.raise_failures()


def _print_summary(summary: "pl.DataFrame") -> None:
    from ns3sched.experiments.comparison import percent_decimals

    decimals = percent_decimals(summary["miss_rate"].to_list())
    place = summary.columns[: summary.columns.index("seeds") + 1]
    print_table(
        [
            {
                **{name: str(row[name]) for name in place},
                "missed %": f"{100 * row['miss_rate']:.{decimals}f}",
                "95% interval": " to ".join(
                    f"{100 * row[f'miss_rate_{end}']:.{decimals}f}" for end in ("low", "high")
                ),
            }
            for row in summary.iter_rows(named=True)
        ]
    )
