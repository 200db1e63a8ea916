"""The options that several commands share."""

import argparse
import json
import math
import sys
from collections.abc import Mapping
from typing import Any

lazy from ns3sched.scenario import Scenario, load_scenario, parse_assignment


def positive_int(text: str) -> int:
    """An argparse type: a whole number from 1."""
    return _whole_number(text, 1)


def non_negative_int(text: str) -> int:
    """An argparse type: a whole number from 0."""
    return _whole_number(text, 0)


def positive_float(text: str) -> float:
    """An argparse type: a finite number above 0."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return number


def _whole_number(text: str, least: int) -> int:
    try:
        number = int(text)
    except ValueError:
        number = least - 1
    if number < least:
        raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not {text!r}")
    return number


def add_scenario_arguments(parser: argparse.ArgumentParser) -> None:
    """Add SCENARIO, ``--set``, ``--unset`` and ``--stack``, for :func:`scenario_from`."""
    parser.add_argument("scenario", metavar="SCENARIO", help="a bundled scenario's name, or a TOML file")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a scenario key with a TOML value or a bare word, as in users.0.count=8",
    )
    parser.add_argument("--unset", action="append", default=[], metavar="KEY", help="remove a scenario key")
    parser.add_argument(
        "--stack", metavar="NAME", help="lte plays a cell on ns-3's LTE, and fast on our model"
    )


def scenario_from(args: argparse.Namespace) -> Scenario:
    """The scenario that the arguments name, with their overrides. It says what each recording holds."""

    scenario = load_scenario(
        args.scenario, dict(map(parse_assignment, args.set)), args.unset, stack=args.stack
    )
    for line in scenario.describe_recordings():
        print(line, file=sys.stderr)
    return scenario


def add_simulator_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--simulator``, ``--address`` and ``--timeout``, for :func:`simulator_options`."""
    group = parser.add_argument_group("simulator")
    group.add_argument("--simulator", metavar="PATH", help="your own build of the simulator")
    group.add_argument(
        "--address",
        metavar="ADDR",
        help="start no simulator: listen here, as in tcp://127.0.0.1:5555, for one that you start",
    )
    group.add_argument(
        "--timeout",
        type=positive_float,
        metavar="S",
        help="give up when the simulator stays silent for this many seconds",
    )


def simulator_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of ``Worlds`` that the arguments set."""
    options = {name: getattr(args, name) for name in ("simulator", "address", "timeout")}
    return {name: value for name, value in options.items() if value is not None}


def add_tune_argument(parser: argparse.ArgumentParser) -> None:
    """Add ``--tune``."""
    parser.add_argument(
        "--tune", action="store_true", help="tune the baselines' attributes first, on the training pool"
    )


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    """Add ``--json``; the command then calls :func:`print_json` and prints nothing else."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")


def print_json(content: Mapping[str, Any]) -> None:
    """Print strict JSON: a NaN would be a bug that other languages' parsers choke on."""
    print(json.dumps(content, indent=2, allow_nan=False))
