"""Start the simulator alone. It connects to an ns3-gym agent, and plays one episode with it.

An agent of ns3sched's own (`run` or `train` with --address) brings its scenario and seeds with it.
"""

import argparse
import os
import signal
import tempfile

from ns3sched.cli import options
lazy from ns3sched.bridge.native import find_simulator
lazy from ns3sched.bridge.simulator import scenario_message
lazy from ns3sched.bridge.worlds import MAX_EPISODES, Worlds, check_whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options; the first two have ns3-gym's names."""
    options.add_scenario_arguments(parser)
    agent = parser.add_mutually_exclusive_group()
    agent.add_argument(
        "--openGymPort",
        type=options.positive_int,
        default=5555,
        metavar="P",
        help="the agent's port on loopback (default: 5555)",
    )
    agent.add_argument("--agent", metavar="ENDPOINT", help="the agent elsewhere, as in tcp://agent:5555")
    parser.add_argument("--simSeed", type=options.non_negative_int, metavar="S", help="(default: drawn)")
    parser.add_argument("--episode", type=options.non_negative_int, default=0, help="(default: 0)")
    parser.add_argument("--pool", choices=("train", "test"), default="train", help="(default: train)")
    parser.add_argument("--simulator", metavar="PATH", help="your own build of the simulator")


def execute(args: argparse.Namespace) -> None:
    """Become the simulator, so that whoever started this command holds the simulator's own process."""

    scenario = options.scenario_from(args)
    # This names the file of a bad scenario, and the package of a missing library.
    Worlds(scenario, simulator=args.simulator).close()
    port = check_whole_number("--openGymPort", args.openGymPort, 1, 2**16 - 1)
    arguments = [
        str(find_simulator(args.simulator, scenario.stack)),
        f"--agent={args.agent}" if args.agent else f"--openGymPort={port}",
        f"--RngRun={check_whole_number('--episode', args.episode, 0, MAX_EPISODES - 1)}",
        "--episodes=1",
        f"--pool={args.pool}",
    ]
    if args.simSeed is not None:
        arguments.append(f"--simSeed={check_whole_number('--simSeed', args.simSeed, 0, 2**64 - 2)}")
    with tempfile.TemporaryFile() as file:
        file.write(scenario_message(scenario).SerializeToString())
        file.flush()
        os.set_inheritable(file.fileno(), True)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(arguments[0], [*arguments, f"--scenario=/dev/fd/{file.fileno()}"])
