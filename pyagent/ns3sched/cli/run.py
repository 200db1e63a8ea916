"""Play every policy on the same episodes and compare them."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from ns3sched.cli import options
from ns3sched.cli.tables import print_table
lazy from ns3sched.experiments.comparison import compare
lazy from ns3sched.experiments.comparison_cells import (
    classes_cells,
    comparison_cells,
    describe_run,
    shows_classes,
)
lazy from ns3sched.experiments.evaluate import play_policies


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_arguments(parser)
    parser.add_argument(
        "--policy",
        action="append",
        metavar="P",
        help="a baseline, a training folder, FILE.py:NAME or, with --simulator, a TypeId; "
        "repeat it to compare several (default: every baseline)",
    )
    parser.add_argument(
        "--episodes", type=options.positive_int, default=100, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--seed", type=options.non_negative_int, default=0, metavar="S", help="default: %(default)s"
    )
    parser.add_argument(
        "--pool",
        choices=("test", "train"),
        default="test",
        help="the pool of episodes (default: test, which no agent trains on)",
    )
    parser.add_argument(
        "--worlds",
        type=options.positive_int,
        metavar="N",
        help="episodes played side by side; it changes the speed, never the results",
    )
    options.add_tune_argument(parser)
    parser.add_argument("--csv", metavar="FILE", help="write a row for each policy and episode")
    parser.add_argument("--trace", metavar="DIR", help="record every packet, for analyze and whatif")
    parser.add_argument("--pcap", action="store_true", help="add packet captures to the trace")
    options.add_json_argument(parser)
    options.add_simulator_arguments(parser)


def execute(args: argparse.Namespace) -> None:

    scenario = options.scenario_from(args)
    played = play_policies(
        scenario,
        args.policy,
        episodes=args.episodes,
        seed=args.seed,
        pool=args.pool,
        worlds=args.worlds,
        csv=args.csv,
        trace=args.trace,
        pcap=args.pcap,
        tune=args.tune,
        **options.simulator_options(args),
    )
    # A user's policy may print.
    with redirect_stdout(sys.stderr if args.json else sys.stdout):
        results = compare([each.score() for each in played])
    run = {"scenario": scenario.name, "episodes": args.episodes, "seed": args.seed, "pool": args.pool}
    if args.json:
        options.print_json({**run, "results": results})
    else:
        print_comparison(run, results)


def print_comparison(run: Mapping[str, Any], results: Sequence[Mapping[str, Any]]) -> None:
    """Print the table of policies under a line that says what they played."""

    print(f"{run['scenario']}: {describe_run(run, results)}\n")
    print_table(comparison_cells(results))
    if shows_classes(results):
        print()
        print_table(classes_cells(results), text_columns=2)
    different = min(result["observations"] for result in results)
    if different < run["episodes"]:
        print(
            "\nThe episodes repeat, since the scenario draws little or nothing at random. More add nothing."
        )
    if different == 1:
        print("\nOne episode cannot show how episodes vary, so its interval says next to nothing.")
