"""An environment's steps as every agent learns from them: features, shaped rewards and discounts."""

from typing import Any, NamedTuple

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from ns3sched.agents.features import Features
from ns3sched.agents.network import BuiltInNetwork, Network
from ns3sched.agents.settings import Settings
from ns3sched.bridge.batch import Batch
from ns3sched.envs.sb3 import SchedulingVecEnv
from ns3sched.errors import UserError

WRAPPERS = (
    "our agents learn from the simulator's own observations and actions, which a wrapper here changes. "
    "Wrappers may watch, change rewards and forbid actions; for other inputs, give the agent your own network"
)


class Step(NamedTuple):
    """One step of every world.

    :param rewards: with the change of the features' outlook added
    :param discounts: what the future counts for after this step; 0 where the episode ended
    :param advice: the adviser's action, or -1 if the agent could not take it; None while there is no advice
    """

    before: Features
    actions: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    counterfactual_rewards: np.ndarray
    after: Features
    advice: np.ndarray | None = None


class Player:
    """Steps an environment from ``make_sb3_env``, wrapped or not.

    ``shown`` is what the latest step gave, under the names that Stable-Baselines3's callbacks expect.
    """

    def __init__(self, env: VecEnv, inner: SchedulingVecEnv, network: Network, settings: Settings) -> None:
        self.env, self.inner, self.network, self.settings = env, inner, network, settings
        self.shown: dict[str, Any] = {}
        #: Nobody looks at the observations, so they need no padding.
        self.unwatched = False
        #: The latest batch tells the adviser's actions.
        self.advised = False
        self._batch: Batch | None = None
        self._bare = type(env) is SchedulingVecEnv
        # The outlook is in the simulator's rewards, and means nothing beside a wrapper's.
        self._own_rewards = True
        # The settings suppose that a miss costs about 1.
        self._scale = np.float32(np.exp(-np.log(inner.layout.weights).mean()))

    def features(self) -> Features:
        """The decisions that the worlds face now."""
        if self._batch is not self.inner.batch:
            self._batch = self.inner.batch
            self._features = self.network.encode(self._batch)
            if not self._bare:
                self._features = self._features.obeying(self._batch.masks, self._callers_masks())
        return self._features

    def advice(self) -> np.ndarray | None:
        """What the adviser would do now, as in a :class:`Step`."""
        return self.network.advice(self.features(), self.inner.batch) if self.advised else None

    def step(self, actions: np.ndarray, gamma: float, *, advise: bool = False) -> Step:
        """Take these actions, one in each world. ``advise`` asks for advice on the next decisions."""
        before, advice, sent = self.features(), self.advice(), self.features().for_simulator(actions)
        self.advised = self.inner.worlds.advise = advise
        if self._bare and self.unwatched:
            self.inner.step_async(sent)
            rewards = self.inner.wait_for_batch().rewards
        else:
            rewards = self._step_in_full(sent)
        return self._shaped(before, actions, rewards, self.features(), gamma, slice(None))._replace(
            advice=advice
        )

    @property
    def explores_alone(self) -> bool:
        """Whether :meth:`explore` will do."""
        built_in = isinstance(self.network, BuiltInNetwork) and self.network.explores_alone
        # The simulator draws from a plain softmax, which does not pair waiting with the best other action.
        return (
            built_in and not self.network.waits and self._bare and self.unwatched and self.inner.num_envs == 1
        )

    def explore(self, steps: int, gamma: float) -> tuple[Step, Features]:
        """Let the simulator draw a lone world's next actions from the network's softmax.

        Gives those steps as one, and all the decisions that they met, the one now faced included.
        """
        network, draws = self.network, np.random.random(steps).tolist()
        assert isinstance(network, BuiltInNetwork)
        weights = network.native.pack(network.packed.arrays)
        batch = self.inner.worlds.explore(network.native_name, network.width, weights, draws)
        met = network.encode(batch)
        self._batch = self.inner.batch = batch
        before, self._features = met.part(0, steps), met.part(steps, steps + 1)
        after = met.part(1, steps + 1)
        return self._shaped(before, batch.actions[1:], batch.rewards[1:], after, gamma, slice(1, None)), met

    def _shaped(
        self,
        before: Features,
        actions: np.ndarray,
        rewards: np.ndarray,
        after: Features,
        gamma: float,
        entries: slice,
    ) -> Step:
        batch, settings = self.inner.batch, self.settings
        goes_on, slots = ~batch.terminated[entries], batch.elapsed_slots[entries]
        imagined = before.by_choice(batch.counterfactual_rewards[entries])
        if self._own_rewards:
            rewards = (rewards + (after.outlook * goes_on - before.outlook)) * self._scale
            if settings.work_price:
                rewards += settings.work_price * (
                    self.network.backlog(before) - self.network.backlog(after) * goes_on
                )
        if self._scale != 1:
            imagined = imagined * self._scale
        discounts = gamma ** (slots if settings.discount_by_time else 1) * goes_on
        return Step(before, actions, rewards, discounts.astype(np.float32), imagined, after)

    def reweigh(self, weights: np.ndarray) -> None:
        """Weigh the classes so in the rewards, from the next step on."""
        self.inner.worlds.weights = weights.tolist()
        self.network.reweigh(weights)
        if self._batch is self.inner.batch:
            self._features.outlook[:] = self.network.encode(self._batch).outlook[-len(self._features) :]

    def _step_in_full(self, actions: np.ndarray) -> np.ndarray:
        inner, steps = self.inner, self.inner.steps_taken
        observations, rewards, dones, infos = self.env.step(actions.copy())
        self.shown = {"actions": actions, "new_obs": observations, "rewards": rewards, "dones": dones}
        self.shown["infos"] = infos
        if not self._bare:
            layout, batch = inner.layout, inner.batch
            in_use = np.arange(layout.rows) < batch.row_counts[:, None]
            if not (
                inner.steps_taken == steps + 1
                and np.array_equal(inner.sent_actions, actions)
                and np.array_equal(dones, batch.terminated)
                and np.array_equal(layout.header(np.asarray(observations)), batch.headers)
                and np.array_equal(layout.table(np.asarray(observations))[in_use], batch.rows)
            ):
                raise UserError(WRAPPERS)
            self._own_rewards &= np.array_equal(rewards, batch.rewards)
        return np.asarray(rewards, np.float32)

    def _callers_masks(self) -> np.ndarray:
        """sb3-contrib asks through ``env_method``, which passes by a wrapper's own ``action_masks``."""
        masks, layer = np.asarray(self.env.env_method("action_masks"), bool), self.env
        while layer is not self.inner:
            if hasattr(type(layer), "action_masks"):
                masks = masks & np.asarray(layer.action_masks(), np.bool_)  # type: ignore[attr-defined]
            layer = layer.venv  # type: ignore[attr-defined]
        return masks
