"""Summarize a trace by policy, link and cause of miss, and write its HTML report."""

import argparse

from ns3sched.cli import options
from ns3sched.cli.run import print_comparison
from ns3sched.cli.tables import print_table
lazy from ns3sched.analysis.cells import by_class, by_policy, cause_cells, service_cells
lazy from ns3sched.analysis.report import analyze


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder that `run --trace` wrote")
    parser.add_argument("--out", metavar="FILE", help="where to write the report (default: DIR/report.html)")
    parser.add_argument(
        "--episode",
        type=options.non_negative_int,
        metavar="E",
        help="the episode of the timeline (default: the one with most misses)",
    )
    parser.add_argument(
        "--first-packet",
        type=options.non_negative_int,
        default=0,
        metavar="N",
        help="where the timeline starts, in an episode too long for it",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    summary = analyze(args.folder, out=args.out, episode=args.episode, first_packet=args.first_packet)
    if args.json:
        options.print_json(summary)
        return
    results = summary["results"]
    print_comparison(summary, results)
    print("\nMisses by cause, and runs of consecutive misses on a link\n")
    print_table(by_policy(results, cause_cells))
    if len(results[0]["classes"]) > 1:
        print("\nThe same by class\n")
        print_table(by_class(results, cause_cells), text_columns=2)
    print("\nGoodput, delay of delivered packets, and fairness of the links' on-time shares\n")
    print_table(by_policy(results, service_cells))
    print(f"\nEach link's figures, the plots and a timeline are in {summary['report']}")
