"""Replay the alternatives to the decisions that a packet waited through."""

import argparse
import dataclasses
import sys
from contextlib import redirect_stdout

from ns3sched.cli.options import add_json_argument, non_negative_int, positive_float, positive_int, print_json
from ns3sched.cli.tables import print_table
lazy from ns3sched.traces.first_format import blaming_damage
lazy from ns3sched.traces.folder import Trace, open_trace
lazy from ns3sched.traces.whatif import WhatIf, what_if

SHOWN_ALTERNATIVES = 15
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
        "--replays",
        metavar="R",
        type=positive_int,
        help="replay up to this many alternatives (default: as many as take a few seconds)",
    )
    parser.add_argument(
        "--all", action="store_true", help=f"print all that were replayed, not the best {SHOWN_ALTERNATIVES}"
    )
    parser.add_argument("--simulator", metavar="PATH", help="your own build, if the run used one")
    parser.add_argument("--timeout", metavar="S", type=positive_float, help="as for `ns3sched run`")
    add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    trace = open_trace(args.folder)
    keywords = {name: getattr(args, name) for name in ("replays", "simulator", "timeout")}
    # What a policy prints must stay out of the results.
    with redirect_stdout(sys.stderr), blaming_damage(trace):
        found = what_if(trace, args.policy, args.episode, args.packet, **keywords)
    if args.json:
        print_json({"policy": found.packet["policy"], "episode": args.episode, **dataclasses.asdict(found)})
    else:
        _print_report(found, trace, None if args.all else SHOWN_ALTERNATIVES)


def _print_report(found: WhatIf, trace: Trace, limit: int | None) -> None:
    packet, link = found.packet, trace.analysis.link_kind
    several, weighted = len(trace.layout.classes) > 1, (trace.layout.weights != 1).any()
    if several:
        link = f"{packet['class']}, {link}"
    pinned = ", ".join(map(str, found.pinned_decisions))
    print(
        f"Packet {packet['packet']} ({link} {packet['link']}, {packet['size_bytes']} bytes) arrived at "
        f"{_ms(packet['arrival_ns'])} ms, was due at {_ms(packet['deadline_ns'])} ms and "
        f"{_FATES[packet['outcome']]} at {_ms(packet['end_ns'])} ms.\n"
        f"Misses of {packet['policy']} in episode {packet['episode']}: {found.misses}. "
        "The replay matches the trace"
        + (f", with the recorded action forced at decision {pinned}." if pinned else ".")
    )
    if found.decisions:
        print(f"Decisions while it was queued: {found.decisions}.", end=" ")
    elif found.blocking_decision is not None:
        print(f"It waited through no decision: decision {found.blocking_decision} blocked it.", end=" ")
    else:
        print("There is no alternative: it waited through no decision, and no earlier one blocked it.")
        return
    if not found.alternatives:
        print("There is no alternative: no other action was allowed.")
        _print_left_out(found)
        return
    delivering = [alternative for alternative in found.alternatives if alternative.delivered]
    print(
        f"Alternatives: {len(found.alternatives)}; that deliver it on time: {len(delivering)}; "
        f"that also lower the episode's {'cost' if weighted else 'misses'}: "
        f"{sum(each.change_in_cost < 0 for each in delivering)}."
    )
    _print_left_out(found)
    print()
    ranked = sorted(found.alternatives, key=lambda each: (not each.delivered, each.change_in_cost))
    print_table(
        [
            {
                "decision at (ms)": _ms(alternative.slot * trace.layout.slot_ns),
                "policy's action": alternative.taken_description,
                "alternative": alternative.description,
                "packet's outcome": alternative.outcome,
                "at (ms)": _ms(alternative.end_ns),
                "episode's misses": f"{alternative.misses} ({alternative.change_in_misses:+})",
                **({"cost": f"{alternative.change_in_cost:+g}"} if weighted else {}),
                **({"by class": _changes(alternative.change_by_class)} if several else {}),
            }
            for alternative in ranked[:limit]
        ]
    )
    if limit and len(ranked) > limit:
        print(f"... and {len(ranked) - limit} more: --all prints them.")


def _print_left_out(found: WhatIf) -> None:
    counts = {
        "less telling alternatives": found.alternatives_left_out,
        "of the decisions altogether": found.decisions_left_out,
    }
    if left_out := " and ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        print(f"Left out, to answer quickly: {left_out}. --replays R replays up to R alternatives.")


def _changes(by_class: dict[str, int]) -> str:
    return ", ".join(f"{name} {change:+}" for name, change in by_class.items() if change)


def _ms(nanoseconds: int) -> str:
    return f"{nanoseconds / 1e6:.3f}"
