"""Play a grid of scenarios, policies and seeds, here or on a Dask cluster. Start it again to go on."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import polars as pl

from ns3sched.cli import options
from ns3sched.cli.tables import print_table
from ns3sched.errors import UserError
lazy from ns3sched.experiments.comparison_cells import class_cells, percent, percent_decimals
lazy from ns3sched.experiments.sweep.cluster import Cluster
lazy from ns3sched.experiments.sweep.file import load_sweep
lazy from ns3sched.experiments.sweep.folder import MANIFEST, stored_tables
lazy from ns3sched.experiments.sweep.run import run_sweep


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

    if not Path(args.file, MANIFEST).exists():
        raise UserError(f"{args.file} is no sweep's folder to show: to play a sweep, give --out DIR")
    tables = stored_tables(Path(args.file))
    if args.json:
        options.print_json(_as_json(tables))
    else:
        _print_tables(tables)
        print("\nThis is the stored table. Nothing was played, or checked against today's files and code.")


def _play(args: argparse.Namespace) -> None:

    with Cluster(args.scheduler, args.workers) as cluster:
        result = run_sweep(load_sweep(args.file), args.out, cluster)
    reused = len(result.cells) - result.played
    if args.json:
        options.print_json(
            {
                "played": result.played,
                "reused": reused,
                "failed": {label: str(error) for label, error in result.failures.items()},
                **_as_json(result.tables),
            }
        )
    elif result.cells:
        _print_tables(result.tables)
        print(f"\nPlayed {result.played} cells and reused {reused}. The tables and plots are in {args.out}.")
    result.raise_failures()


def _as_json(tables: dict[str, pl.DataFrame]) -> dict[str, Any]:
    names = {"summary": "results", "classes": "classes", "capacity": "capacity"}
    return {"results": []} | {key: tables[name].to_dicts() for name, key in names.items() if name in tables}


def _print_tables(tables: dict[str, pl.DataFrame]) -> None:

    def rows(name: str) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
        """Each row's place in the sweep as text, and the whole row."""
        place = tables[name].columns[: tables[name].columns.index("policy") + 1]
        return (({key: str(row[key]) for key in place}, row) for row in tables[name].iter_rows(named=True))

    def interval(row: dict[str, Any]) -> list[float]:
        return [row["miss_rate_low"], row["miss_rate_high"]]

    summary = tables["summary"]
    decimals = percent_decimals(summary["miss_rate"])
    weighted = "cost" in summary.columns and not (summary["cost"].is_close(summary["miss_rate"])).all()
    print_table(
        [
            {
                **place,
                "seeds": str(row["seeds"]),
                "missed %": percent(row["miss_rate"], decimals),
                "95% interval": percent(interval(row), decimals),
                **({"cost of 100": percent(row["cost"], decimals)} if weighted else {}),
            }
            for place, row in rows("summary")
        ]
    )
    if "classes" in tables:
        decimals = percent_decimals(tables["classes"]["miss_rate"])
        print()
        print_table(
            [
                place
                | class_cells(row | {"name": str(row["class"]), "miss_rate_ci95": interval(row)}, decimals)
                for place, row in rows("classes")
            ]
        )
    if "capacity" in tables:
        print("\nCapacity: the most users, of the counts tried, at which 90% of them meet their target.\n")
        print_table(
            [
                place | {"capacity": f"{row['capacity']}{' or more' * row['or_more']}"}
                for place, row in rows("capacity")
            ]
        )
