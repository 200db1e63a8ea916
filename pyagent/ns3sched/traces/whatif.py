"""Counterfactuals for one packet: what each other action would have done to it, and to its episode.

An episode's noise does not depend on the actions. So replaying it with one action changed is an exact
intervention, not an estimate.
"""

from dataclasses import dataclass
from typing import Any

from ns3sched.bridge.layout import Layout
from ns3sched.bridge.worlds import check_whole_number
from ns3sched.errors import UserError
from ns3sched.traces.folder import Trace
from ns3sched.traces.replay import Act, Ending, Replay


@dataclass(frozen=True)
class Alternative:
    """One other action at one decision, after which the policy goes on.

    :param decision: the decision's index in the episode
    :param outcome: the packet's, as is ``end_ns``
    :param misses: the episode's total
    """

    decision: int
    slot: int
    taken_action: int
    taken_description: str
    action: int
    description: str
    delivered: bool
    outcome: str
    end_ns: int
    misses: int
    change_in_misses: int


@dataclass(frozen=True)
class WhatIf:
    """A packet as it was recorded, and its alternatives in order of decision and action.

    :param packet: its row of the packets table
    :param misses: the recorded episode's total
    :param decisions: how many were made while it was queued
    """

    packet: dict[str, Any]
    misses: int
    decisions: int
    alternatives: list[Alternative]


def what_if(
    trace: Trace,
    policy: str,
    episode: int,
    packet: int,
    *,
    act: Act | None = None,
    progress: bool = True,
    **worlds_options: Any,
) -> WhatIf:
    """Replay every other allowed action at each decision that a packet waited through.

    :param policy: its name in the trace
    :param act: the policy itself, as a function of observations and masks; a baseline needs none
    :param worlds_options: ``simulator``, ``timeout`` and ``processes``, as for ``Worlds``
    """
    if policy not in trace.policies:
        raise UserError(f"{trace.folder} has no policy {policy}, only {', '.join(trace.policies)}")
    episode = check_whole_number("the episode", episode, 0, trace.episodes - 1)
    packet = check_whole_number("the packet", packet, 0, trace.layout.packets - 1)
    replay = Replay(trace, policy, policy if act is None else act, episode, packet, worlds_options)
    recorded = {table: replay.recorded(table) for table in ("packets", "decisions")}
    waits = replay.verify(recorded)
    row = recorded["packets"].row(packet, named=True)
    actual = Ending(row["outcome"], row["end_ns"], int((recorded["packets"]["outcome"] != "on_time").sum()))

    # The action taken runs beside the others as a control: it must change nothing.
    plan = [(wait.decision, action) for wait in waits for action in sorted({wait.action, *wait.allowed})]
    endings = replay.intervene(plan, len(recorded["decisions"]), progress=progress)
    alternatives = []
    for wait in waits:
        if endings[wait.decision, wait.action] != actual:
            raise replay.divergence(f"after decision {wait.decision}")
        taken = _describe(trace.layout, wait.action, recorded["decisions"]["packet"][wait.decision])
        for action, subject in zip(wait.allowed, wait.packets, strict=True):
            if action != wait.action:
                ending = endings[wait.decision, action]
                alternatives.append(
                    Alternative(
                        decision=wait.decision,
                        slot=wait.slot,
                        taken_action=wait.action,
                        taken_description=taken,
                        action=action,
                        description=_describe(trace.layout, action, subject),
                        delivered=ending.outcome == "on_time",
                        change_in_misses=ending.misses - actual.misses,
                        **ending._asdict(),
                    )
                )
    return WhatIf(row, actual.misses, len(waits), alternatives)


def _describe(layout: Layout, action: int, packet: int | None) -> str:
    """An action in words, given the packet that it sends or routes."""
    acts_on_packet = packet is not None and packet >= 0
    if layout.model == "downlink":
        return f"send {packet}" if acts_on_packet else "wait"
    splits = layout.constants["split_rates"]
    queue, split = divmod(action, len(splits))
    rates = f"rates ({', '.join(f'{rate:g}' for rate in splits[split])})"
    return f"{packet} to stream {queue}, {rates}" if acts_on_packet else rates
