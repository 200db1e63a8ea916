"""Train an agent against the live simulator."""

import argparse
import dataclasses
import shlex
from typing import Any

from ns3sched.agents.registry import AGENTS, PRESETS
from ns3sched.cli import options
from ns3sched.cli.tables import print_table
lazy from ns3sched.agents.training import train
lazy from ns3sched.experiments.comparison_cells import class_cells, percent, percent_decimals
lazy from ns3sched.experiments.recordings import shared_recordings
lazy from ns3sched.scenario import parse_assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_arguments(parser)
    parser.add_argument("--agent", required=True, choices=AGENTS, help="the algorithm; start with cppo")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="a new folder for the weights and the curve"
    )
    parser.add_argument(
        "--preset", choices=PRESETS, help="our settings (the default), or the agent's paper's"
    )
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument(
        "--steps",
        type=options.positive_int,
        metavar="N",
        help="decisions to train for (default: the preset's)",
    )
    budget.add_argument("--seconds", type=options.positive_float, metavar="S", help="time to train for")
    budget.add_argument("--episodes", type=options.positive_int, metavar="N", help="episodes to train for")
    parser.add_argument("--seed", type=options.non_negative_int, metavar="S", help="default: 0")
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on from DIR's last checkpoint; the budget counts from the start",
    )
    parser.add_argument(
        "--setting",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one of the preset's settings, as in learning_rate=0.001",
    )
    options.add_tune_argument(parser)
    options.add_simulator_arguments(parser)
    options.add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    scenario = options.scenario_from(args)
    settings = dict(map(parse_assignment, args.setting))
    passed_on = ("preset", "steps", "seconds", "episodes", "seed", "resume", "tune")
    keywords = {name: getattr(args, name) for name in passed_on} | options.simulator_options(args)
    result = train(scenario, args.agent, args.out, settings=settings, **keywords)
    if args.json:
        options.print_json({"agent": args.agent, **dataclasses.asdict(result), "folder": str(result.folder)})
        return
    print(f"Trained {args.agent} on {scenario.name} for {result.steps:,} steps in {result.seconds:.1f} s.")
    if result.miss_rate is not None:
        print(f"It missed {result.miss_rate:.2%} of the packets in the last tenth, while still exploring.")
    if result.kept_step not in (None, result.steps):
        print(f"It kept the policy of step {result.kept_step:,}, which did better than the last.")
    if result.classes:
        _print_targets(result.classes)
    elif result.standing:
        _print_standing(result.standing)
    print(f"Learning curve: {result.folder / 'curve.png'}")
    policy = str(result.folder)
    if ":" in (network := settings.get("network", "")):
        policy += f"[network={network}]"
    command = shlex.join(["ns3sched", "run", str(result.folder / "scenario.toml"), "--policy", policy])
    if met := shared_recordings(scenario, scenario):
        print(f"It trained on all of {', '.join(met)}, so no fresh episodes are left: see the key held_out.")
        print(f"Score it on what it has met: {command} --pool train")
    else:
        print(f"Score it on fresh episodes: {command}")


def _print_standing(standing: dict[str, Any]) -> None:

    ours, theirs, name = standing["cost"], standing["baseline_cost"], standing["baseline"]
    decimals = percent_decimals((ours, theirs))
    weighted = (ours, theirs) != (standing["miss_rate"], standing["baseline_miss_rate"])
    verb, unit = ("costs, for every 100,", "") if weighted else ("misses", "%")
    difference = percent(standing["cost_difference_ci95"], decimals, "+")
    verdicts = {"better": "It beats", "level": "It cannot be told apart from", "worse": "It LOSES to"}
    print(
        f"{verdicts[standing['verdict']]} the best baseline, {name}: on {standing['packets']:,} "
        f"other packets of the training pool it {verb} {percent(ours, decimals)}{unit} against "
        f"{percent(theirs, decimals)}{unit} (a difference of {difference}, at 95% confidence)."
    )
    if standing["verdict"] == "worse":
        print("A larger budget may mend that: add --resume, with more --steps or --seconds.")


def _print_targets(classes: list[dict[str, Any]]) -> None:

    decimals = percent_decimals(each["miss_rate"] for each in classes)
    print("\nThe policy that it kept, on training-pool episodes that it has not met:\n")
    print_table(
        [class_cells(each, decimals) | {"weight found": f"{each['weight_found']:.3g}"} for each in classes]
    )
    print()
    for each in classes:
        if each["target_met"] is False:
            on_time, target = 100 * (1 - each["miss_rate"]), 100 * each["target"]
            print(
                f"{each['name']} falls short of its target by {target - on_time:.{decimals}f} points: "
                f"{on_time:.{decimals}f}% on time against {target:.10g}%."
            )
