"""Replay the alternatives to the decisions that a packet waited through."""

import argparse
import dataclasses
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from ns3sched.cli.options import (
    add_json_argument,
    non_negative_int,
    positive_float,
    print_json,
)
from ns3sched.cli.tables import print_table
from ns3sched.errors import UserError

if TYPE_CHECKING:
    from ns3sched.traces.folder import Trace
    from ns3sched.traces.whatif import WhatIf

SHOWN_ALTERNATIVES = 15
_SCHEDULER = re.compile(r"[\w:-]+(\[[^/]*\])?")  # a name inside the simulator, which is no path
_FATES = {
    "on_time": "was delivered on time",
    "late": "was delivered late",
    "expired": "expired",
    "overflow": "met a full buffer",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder that `ns3sched run --trace` wrote")
    parser.add_argument("--policy", metavar="P", required=True, help="one of that run's policies")
    parser.add_argument("--episode", metavar="E", type=non_negative_int, required=True, help="from 0")
    parser.add_argument("--packet", metavar="N", type=non_negative_int, required=True, help="from 0")
    parser.add_argument(
        "--all", action="store_true", help=f"print every alternative, not the best {SHOWN_ALTERNATIVES}"
    )
    parser.add_argument("--simulator", metavar="PATH", help="your own build, if the run used one")
    parser.add_argument("--timeout", metavar="S", type=positive_float, help="as for `ns3sched run`")
    add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:
    from ns3sched.experiments.policies import resolve_policy
    from ns3sched.traces.folder import open_trace
    from ns3sched.traces.whatif import what_if

    trace = open_trace(args.folder)
    # A trace may come from anyone, so it never chooses a program to run.
    if trace.simulator and not args.simulator:
        raise UserError(f"{trace.folder} was made with its own simulator: add --simulator {trace.simulator}")
    name, source = _find_policy(trace, args.policy)
    # What a policy prints must stay out of the results.
    with redirect_stdout(sys.stderr):
        policy = resolve_policy(source, trace.layout, own_simulator=bool(args.simulator))
        found = what_if(
            trace,
            name,
            args.episode,
            args.packet,
            act=policy.act,
            simulator=args.simulator,
            timeout=args.timeout,
        )
    if args.json:
        print_json({"policy": name, "episode": args.episode, **dataclasses.asdict(found)})
    else:
        _print_report(found, trace, None if args.all else SHOWN_ALTERNATIVES)


def _find_policy(trace: "Trace", typed: str) -> tuple[str, str]:
    """The policy's name in the trace, and what to rebuild it from.

    A file or folder is found from any working folder, and after a move, by the last part of its path.
    """
    given = re.sub(r"#\d+$", "", typed)
    alike = [
        name for name, source in trace.sources.items() if source and Path(source).name == Path(given).name
    ]
    exact = [name for name in alike if trace.sources[name] == str(Path(given).resolve())]
    names = [typed] if typed in trace.policies else exact[:1] or alike
    if len(names) != 1:
        raise UserError(f"{trace.folder} has no policy {typed}, only {', '.join(trace.policies)}")
    name, source = names[0], trace.sources[names[0]]
    if source is None:
        raise UserError(f"{typed} was a Python object: pass it to ns3sched.traces.whatif.what_if as act")
    if _SCHEDULER.fullmatch(source):
        return name, source
    if name not in alike:
        raise UserError(f"{typed} was {source}: if you trust that, give it as --policy")
    still_there = Path(source).is_dir() or Path(source.rpartition(":")[0]).is_file()
    return name, source if typed == name and still_there else given


def _print_report(found: "WhatIf", trace: "Trace", limit: int | None) -> None:
    packet = found.packet
    link = "user" if trace.layout.model == "downlink" else "stream"
    print(
        f"Packet {packet['packet']} ({link} {packet['link']}, {packet['size_bytes']} bytes) arrived at "
        f"{_ms(packet['arrival_ns'])} ms, was due at {_ms(packet['deadline_ns'])} ms and "
        f"{_FATES[packet['outcome']]} at {_ms(packet['end_ns'])} ms.\n"
        f"Misses of {packet['policy']} in episode {packet['episode']}: {found.misses}. "
        "The replay matches the trace."
    )
    if not found.alternatives:
        reason = "no other action was allowed" if found.decisions else "no decision was made"
        print(f"There is no alternative: {reason} while the packet was queued.")
        return
    delivering = [alternative for alternative in found.alternatives if alternative.delivered]
    print(
        f"Decisions while it was queued: {found.decisions}. Alternatives: {len(found.alternatives)}; "
        f"that deliver it on time: {len(delivering)}; that also lower the episode's misses: "
        f"{sum(alternative.change_in_misses < 0 for alternative in delivering)}.\n"
    )
    ranked = sorted(found.alternatives, key=lambda each: (not each.delivered, each.misses))
    print_table(
        [
            {
                "decision at (ms)": _ms(alternative.slot * trace.layout.slot_ns),
                "policy's action": alternative.taken_description,
                "alternative": alternative.description,
                "packet's outcome": alternative.outcome,
                "at (ms)": _ms(alternative.end_ns),
                "episode's misses": f"{alternative.misses} ({alternative.change_in_misses:+})",
            }
            for alternative in ranked[:limit]
        ]
    )
    if limit and len(ranked) > limit:
        print(f"... and {len(ranked) - limit} more: --all prints them.")


def _ms(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e6:.3f}"
