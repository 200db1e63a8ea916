"""What the three environments share: their worlds, their spaces, and which episodes a reset begins."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from ns3sched.bridge.batch import COUNTS, Batch
from ns3sched.bridge.worlds import Worlds, check_pool
from ns3sched.errors import UserError
from ns3sched.models import environment_id
from ns3sched.scenario import ScenarioSource, load_scenario


class Episodes:
    """Worlds that play one seed's episodes in order.

    :param model: the one that the scenario must have, if any
    :param pool: ``"train"`` or ``"test"``, which share no episode
    :param overrides: scenario values by dotted key, as ``--set`` takes them
    :param stack: "lte" plays a cell on ns-3's LTE
    :param options: those of :class:`~ns3sched.bridge.worlds.Worlds`
    """

    def __init__(
        self,
        scenario: ScenarioSource,
        count: int,
        *,
        autoreset: bool,
        model: str | None = None,
        pool: str = "train",
        overrides: Mapping[str, Any] | None = None,
        stack: str | None = None,
        **options: Any,
    ) -> None:
        self.pool = check_pool(pool)
        self._autoreset = autoreset
        self._seed: int | None = None
        self.worlds = Worlds(load_scenario(scenario, overrides, stack=stack), count, **options)
        layout = self.worlds.layout
        if model not in (None, layout.model):
            self.worlds.close()
            raise UserError(
                f"{self.worlds.scenario.name} is a {layout.model} scenario: "
                f"its environment is {environment_id(layout.model)}"
            )
        fields = layout.header_fields + layout.row_fields * layout.rows
        low, high = np.array([(field.low, field.high) for field in fields], np.float32).T
        self.observation_space = spaces.Box(low, high, dtype=np.float32)
        self.action_space: spaces.Discrete = spaces.Discrete(layout.actions)

    def reset(
        self,
        seed: int | None,
        options: Mapping[str, Any] | None,
        *,
        counterfactuals: bool = True,
        **lessons: Any,
    ) -> Batch:
        """Begin a seed's first episodes, or those from ``options["episode"]``, or else each world's next."""
        if unknown := set(options or ()) - {"episode"}:
            raise UserError(f"reset() has no option {unknown.pop()!r}: its one option is 'episode'")
        if seed is None and not options and self._seed is not None:
            return self.worlds.next_episodes(counterfactuals=counterfactuals, **lessons)
        if seed is None:
            seed = secrets.randbits(32) if self._seed is None else self._seed
        first_episode = options["episode"] if options else 0
        batch = self.worlds.start(
            seed,
            self.pool,
            first_episode=first_episode,
            autoreset=self._autoreset,
            counterfactuals=counterfactuals,
            **lessons,
        )
        self._seed = seed
        return batch


def episode_outcomes(finished: np.void) -> dict[str, Any]:
    """A finished episode's counts and miss rate."""
    counts = {name: int(finished[name]) for name in COUNTS}
    return {**counts, "miss_rate": (counts["offered"] - counts["on_time"]) / counts["offered"]}
