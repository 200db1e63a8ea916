"""Play a learning agent aside, on episodes of the training pool that it does not learn from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ns3sched.agents.base import Agent
from ns3sched.bridge.worlds import Worlds
from ns3sched.cores import usable_cores
from ns3sched.experiments.played import Played, trial
from ns3sched.experiments.policies import resolve_policy
from ns3sched.experiments.recordings import distinct_episodes
from ns3sched.experiments.tuning import shortened

# The purposes of trials, each of which has episodes of its own.
CHOOSING, JUDGING = 1, 2
# Enough for a network that Python plays, and few enough for the simulator's cache.
MOST_WORLDS = 32


class Trials:
    """A learner's trials.

    :param options: those of the agent's own ``Worlds``
    """

    def __init__(self, agent: Agent, options: Mapping[str, Any]) -> None:
        self.agent, self.attached = agent, options.get("address") is not None
        self._options = {**options, "address": None, "processes": options.get("processes") or usable_cores()}

    def seed(self, purpose: int) -> int:
        """One that no training has."""
        return int(np.random.SeedSequence([self.agent.seed or 0, purpose]).generate_state(1, np.uint64)[0])

    @contextmanager
    def worlds(self, packets: int) -> Iterator[Worlds]:
        """New ones, for about so many packets in all. A real stack would be too slow."""
        own = self.agent.scheduling_env.worlds
        count = min(max(packets // own.layout.packets, 1), own.most_worlds, MOST_WORLDS)
        with Worlds(shortened(own.scenario.on_fast_model(), packets), count, **self._options) as worlds:
            yield worlds

    def play(self, worlds: Worlds, purpose: int, packets: int) -> Played:
        """The policy as it is now."""
        policy = resolve_policy(self.agent, worlds.layout).act
        return self.play_rule(worlds, policy, purpose, packets)

    def play_rule(self, worlds: Worlds, policy: Any, purpose: int, packets: int) -> Played:
        """Any other, on the same episodes."""
        played = trial(worlds, policy, self.seed(purpose), max(packets // worlds.layout.packets, 1))
        return replace(played, distinct=distinct_episodes(worlds.scenario, "train"))
