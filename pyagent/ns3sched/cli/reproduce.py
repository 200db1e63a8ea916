"""Regenerate a paper's tables and figures. Start it again to go on."""

import argparse
import dataclasses

from ns3sched.cli import options
from ns3sched.cli.sweep import add_sweep_arguments
from ns3sched.cli.tables import print_table
lazy from ns3sched.experiments.reproduce.run import QUICK, Budget, reproduce
lazy from ns3sched.experiments.sweep.cluster import Cluster


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paper", choices=("counterfactual", "ddqn-per"), help="that of Roy and Gross, or of Sharma et al."
    )
    add_sweep_arguments(parser)
    parser.add_argument(
        "--part",
        action="append",
        default=[],
        metavar="NAME",
        help="only this part, and it may be repeated: tables, busy, users or channels of counterfactual; "
        "splits or learning of ddqn-per",
    )
    budget = parser.add_argument_group("budget (default: the paper's, which takes hours)")
    budget.add_argument("--quick", action="store_true", help="every step with next to no training")
    budget.add_argument("--seeds", type=options.positive_int, metavar="N")
    budget.add_argument(
        "--episodes", type=options.positive_int, metavar="N", help="of training, for each agent"
    )
    budget.add_argument(
        "--slots-per-update",
        type=options.positive_int,
        metavar="N",
        help="for ddqn-per: play N episodes side by side and update once for a slot of each",
    )


def execute(args: argparse.Namespace) -> None:

    asked = {
        "seeds": args.seeds,
        "training_episodes": args.episodes,
        "slots_per_update": args.slots_per_update,
    }
    budget = dataclasses.replace(
        QUICK[args.paper] if args.quick else Budget(),
        **{name: value for name, value in asked.items() if value},
    )
    parts = {}
    with Cluster(args.scheduler, args.workers) as cluster:
        for done in reproduce(args.paper, args.out, cluster, budget, args.part):
            parts[done.part] = {
                "budget": done.caption,
                "below_full_budget": done.below_full_budget,
                "tables": {table.name: table.flat_rows() for table in done.tables},
            }
            if not args.json:
                print(f"{done.folder}: {done.caption}. In brackets: 95% intervals across seeds.\n")
                for table in done.tables:
                    print(f"{table.title}\n")
                    print_table(table.text_rows())
                    print(flush=True)
    if args.json:
        options.print_json({"paper": args.paper, "parts": parts})
