"""Play a learning agent aside, on episodes of the training pool that it does not learn from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ns3sched.agents.base import Agent
from ns3sched.bridge.worlds import Worlds
from ns3sched.cores import usable_cores
from ns3sched.experiments.played import Played, trial
from ns3sched.experiments.policies import resolve_policy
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
        self._open: Worlds | None = None
        self._packets = 0

    def close(self) -> None:
        if self._open:
            self._open.close()
            self._open = None

    def worlds(self, packets: int) -> Worlds:
        """For about so many packets in all, until others are asked for. A real stack would be too slow."""
        if not self._open or packets != self._packets:
            self.close()
            own = self.agent.scheduling_env.worlds
            count = min(max(packets // own.layout.packets, 1), own.most_worlds, MOST_WORLDS)
            scenario = shortened(own.scenario.on_fast_model(), packets)
            self._open, self._packets = Worlds(scenario, count, **self._options), packets
        return self._open

    def play(self, worlds: Worlds, purpose: int, packets: int, rule: str = "") -> Played:
        """A baseline, or else the agent's policy as it is now."""
        # No training has this seed.
        seed = int(np.random.SeedSequence([self.agent.seed or 0, purpose]).generate_state(1, np.uint64)[0])
        policy = rule or resolve_policy(self.agent, worlds.layout).act
        return trial(worlds, policy, seed, max(packets // worlds.layout.packets, 1))
