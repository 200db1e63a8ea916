"""Counterfactuals for one packet: what other actions would have done to it, and to its episode.

An episode's noise does not depend on the actions. So replaying it with one action changed is an exact
intervention, not an estimate.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ns3sched.bridge.worlds import MOST_STACK_WORLDS, check_whole_number
from ns3sched.cores import usable_cores
from ns3sched.errors import UserError
from ns3sched.experiments.policies import resolve_policy
from ns3sched.traces.budget import Load, most_telling, spread
from ns3sched.traces.folder import Trace
from ns3sched.traces.names import find_policy, find_simulator
from ns3sched.traces.replay import Ending, Replay
from ns3sched.traces.tables import PolicyTables, one

MOST_REPLAYS = 1_000_000


@dataclass(frozen=True)
class Alternative:
    """One other action at one decision, after which the policy goes on.

    :param decision: the decision's index in the episode
    :param outcome: the packet's, as is ``end_ns``
    :param misses: the episode's total
    :param change_in_cost: that of the misses, each counted by its class's weight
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
    change_by_class: dict[str, int]
    change_in_cost: float


@dataclass(frozen=True)
class WhatIf:
    """A packet as it was recorded, and its alternatives in order of decision and action.

    :param packet: its row of the packets table
    :param misses: the recorded episode's total
    :param decisions: how many were made while it was queued
    :param blocking_decision: if none was, the earlier one that stood in its way
    :param decisions_left_out: those whose choices were not even listed
    :param alternatives_left_out: those of the other decisions that were not replayed
    :param pinned_decisions: near ties at which an agent was held to its recorded action
    """

    packet: dict[str, Any]
    misses: int
    decisions: int
    blocking_decision: int | None
    decisions_left_out: int
    alternatives_left_out: int
    pinned_decisions: list[int]
    alternatives: list[Alternative]


def what_if(
    trace: Trace,
    policy: str,
    episode: int,
    packet: int,
    *,
    act: Any = None,
    replays: int | None = None,
    progress: bool = True,
    **worlds_options: Any,
) -> WhatIf:
    """Replay other allowed actions at the decisions that a packet waited through, the most telling first.

    :param policy: its name in the trace
    :param act: the policy itself, if it was a Python object
    :param replays: the most alternatives to replay; by default as many as take a few seconds
    :param worlds_options: ``simulator``, ``timeout`` and ``processes``, as for ``Worlds``
    """
    layout, analysis = trace.layout, trace.analysis
    episode = check_whole_number("the episode", episode, 0, trace.episodes - 1)
    packet = check_whole_number("the packet", packet, 0, layout.packets - 1)
    if replays is not None:
        replays = check_whole_number("replays", replays, 1, MOST_REPLAYS)
    simulator = worlds_options["simulator"] = find_simulator(trace, worlds_options.get("simulator"))
    source = None
    if act is None or policy not in trace.sources:
        policy, source = find_policy(trace, policy)
    if act is None and source is None:
        raise UserError(f"{policy} was a Python object: pass it to ns3sched.traces.whatif.what_if as act")
    is_agent = source is not None and Path(source.player).is_absolute()
    act = resolve_policy(str(source) if act is None else act, layout, own_simulator=bool(simulator)).act

    tables, episodes = PolicyTables(trace, policy), one(episode)
    row = tables.rows("packets", episode=episodes, packet=one(packet)).row(0, named=True)
    load = Load.read(tables, episode, (row["arrival_ns"], row["end_ns"]))
    on_stack = bool(trace.scenario.stack)
    replays = replays or load.replays(layout, act, on_stack)
    # A packet is queued at the decision that sends it, even if sending takes no time.
    until_ns = max(row["end_ns"] - 1, row["start_ns"] or -1)
    slots = range(-(-row["arrival_ns"] // layout.slot_ns), until_ns // layout.slot_ns + 1)
    met = tables.rows("decisions", episode=episodes, slot=slots).sort("decision")
    considered = met if len(met) else analysis.blocking_decision(tables, row)
    listed = considered[spread(len(considered))[: load.most_decisions(layout, replays)]].sort("decision")

    replay = Replay(trace, policy, tables, act, episode, packet, load.decisions, progress, worlds_options)
    waits = replay.verify(listed["decision"].to_list(), near_ties=is_agent)
    chosen = most_telling(waits, analysis.rank_actions(tables, row, waits) if waits else [], replays)
    plan = [(waits[index].decision, waits[index].allowed[place]) for index, place in chosen]
    actual = Ending(row["outcome"], row["end_ns"], load.misses)
    most_worlds = min(usable_cores(), MOST_STACK_WORLDS) if on_stack else load.most_worlds(layout)
    endings = replay.intervene(plan, actual, most_worlds) if plan else {}
    alternatives, names = [], [each.name for each in layout.classes]
    for (index, place), (decision, action) in zip(chosen, plan, strict=True):
        wait, ending = waits[index], endings[decision, action]
        subject, changes = wait.packets[place], np.subtract(ending.misses, actual.misses)
        alternatives.append(
            Alternative(
                decision=decision,
                slot=wait.slot,
                taken_action=wait.action,
                taken_description=analysis.describe_action(wait.action, listed["packet"][index]),
                action=action,
                description=analysis.describe_action(action, subject if subject >= 0 else None),
                delivered=ending.outcome == "on_time",
                outcome=ending.outcome,
                end_ns=ending.end_ns,
                misses=sum(ending.misses),
                change_in_misses=int(changes.sum()),
                change_by_class=dict(zip(names, changes.tolist(), strict=True)),
                change_in_cost=float(changes @ layout.weights),
            )
        )
    return WhatIf(
        packet={"policy": policy, **row, "class": names[layout.link_classes[row["link"]]]},
        misses=sum(actual.misses),
        decisions=len(met),
        blocking_decision=listed["decision"][0] if len(listed) > len(met) else None,
        decisions_left_out=len(considered) - len(listed),
        alternatives_left_out=sum(len(set(wait.allowed) - {wait.action}) for wait in waits) - len(plan),
        pinned_decisions=[decision for decision, _ in replay.pins],
        alternatives=alternatives,
    )
