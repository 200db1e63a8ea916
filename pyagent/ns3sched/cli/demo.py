"""Train counterfactual PPO on downlink-busy against live ns-3, and compare it with every baseline."""

import argparse
import shlex
import sys
from pathlib import Path

from ns3sched.cli import options
from ns3sched.cli.run import print_comparison
lazy from ns3sched.agents.training import train
lazy from ns3sched.analysis.report import analyze
lazy from ns3sched.bridge.worlds import Worlds
lazy from ns3sched.experiments.evaluate import evaluate
lazy from ns3sched.scenario import load_scenario
lazy from ns3sched.storage import claim_folder

SCENARIO = "downlink-busy"
AGENT = "cppo"
STEPS = 1_000_000
EPISODES = 200
RESULTS = Path("results")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: results/demo, then demo-2, ...)")
    parser.add_argument(
        "--steps",
        type=options.positive_int,
        default=STEPS,
        metavar="N",
        help="decisions to train on (default: %(default)s)",
    )
    parser.add_argument(
        "--episodes",
        type=options.positive_int,
        default=EPISODES,
        metavar="N",
        help="episodes to compare on (default: %(default)s)",
    )
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    def say(text: str) -> None:
        print(text, file=sys.stderr if args.json else sys.stdout, flush=True)

    folder = claim_folder(args.out) if args.out is not None else _new_folder()
    agent, trace = folder / AGENT, folder / "trace"
    say(f"1. Training {AGENT} on {SCENARIO} against live ns-3, for {args.steps:,} decisions.")

    train(SCENARIO, AGENT, agent, steps=args.steps)

    say("2. Playing it and every baseline on episodes that it has not seen.")

    with Worlds(load_scenario(SCENARIO)) as worlds:
        policies = {AGENT: agent, **{name: name for name in worlds.layout.baselines}}
    evaluate(SCENARIO, policies, episodes=args.episodes, trace=trace)

    say("3. Working out why packets missed.\n")

    summary = analyze(trace)
    if args.json:
        options.print_json({**summary, "agent": str(agent)})
        return
    print_comparison(summary, summary["results"])
    print("\nNext, in three minutes: train on the cell model, and beat ns-3's best scheduler on its own LTE.")
    print("  ns3sched train cell-xr --agent cppo --seconds 120 --out cell-agent")
    print("  ns3sched run cell-xr --stack lte --episodes 50 --policy cell-agent --policy lte-cqa")
    print(f"\nTo play the agent again: ns3sched run {SCENARIO} --policy {shlex.quote(str(agent))}")
    print(f"Open the report in a browser: {summary['report']}")


def _new_folder() -> Path:
    """Creating the folder claims it, even against another demo started at the same moment."""
    RESULTS.mkdir(exist_ok=True)
    number = 1
    while True:
        folder = RESULTS / ("demo" if number == 1 else f"demo-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
        else:
            return folder
