"""Stable-Baselines3 models as policies, shown their observations as they were in training."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from ns3sched.bridge.layout import Layout
from ns3sched.envs.sb3 import SchedulingVecEnv
from ns3sched.envs.single import SchedulingEnv
from ns3sched.errors import UserError
from ns3sched.scenario import Scenario

Memory = list[dict[Any, Any]]

REPLAYED = (vec_env.VecNormalize, vec_env.VecFrameStack)
# These change neither observations nor actions.
HARMLESS = (
    ActionMasker,
    Monitor,
    gymnasium.RewardWrapper,
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.TimeLimit,
)


def _layers(env: Any) -> Iterator[Any]:
    """An environment and all that it wraps in this process, from the inside out."""
    if isinstance(env, vec_env.VecEnvWrapper):
        yield from _layers(env.venv)
    elif isinstance(env, gymnasium.Wrapper):
        yield from _layers(env.env)
    elif isinstance(env, vec_env.DummyVecEnv):
        for each in env.envs:
            yield from _layers(each)
    yield env


def trained_on(model: Any) -> list[tuple[Scenario, str]]:
    """The scenarios and pools of a model's environments, if it has learnt anything."""
    found = []
    for env in _layers(model.env) if getattr(model, "num_timesteps", 0) else ():
        if isinstance(env, vec_env.SubprocVecEnv) and not env.closed and env.has_attr("scenario"):
            found += [(scenario, "train") for scenario in env.get_attr("scenario")]
        elif isinstance(env, SchedulingEnv | SchedulingVecEnv):
            # An environment that was attached after training may well be one for testing.
            found.append((env.scenario, "train" if model._last_obs is None else env.pool))
    return found


def model_function(model: Any, name: str, layout: Layout) -> Callable[..., np.ndarray]:
    """A model's deterministic actions, masked if it takes masks."""
    layers = list(_layers(getattr(model, "env", None)))
    replayed = [layer for layer in layers if isinstance(layer, REPLAYED)]
    _check_wrappers(name, layers)
    if hasattr(model, "observation_space") and hasattr(model, "action_space"):
        _check_spaces(model, name, layout, replayed)
        _check_statistics(model, name, replayed)
    masked = "action_masks" in inspect.signature(model.predict).parameters
    state_shape = getattr(getattr(model, "policy", model), "lstm_hidden_state_shape", None)

    def act(observations: np.ndarray, masks: np.ndarray, memory: Memory) -> np.ndarray:
        for layer in replayed:
            observations = _as_wrapped(layer, observations, memory)
        options: dict[str, Any] = {"action_masks": masks} if masked else {}
        if state_shape is None:
            return model.predict(observations, deterministic=True, **options)[0]
        # An LSTM has two states, each of shape [layers, worlds, units].
        blank = np.zeros((2, *state_shape), np.float32)
        states = np.concatenate([kept.get("lstm", blank) for kept in memory], axis=2)
        actions, states = model.predict(observations, tuple(states), deterministic=True, **options)
        for kept, state in zip(memory, np.split(np.stack(states), len(memory), axis=2), strict=True):
            kept["lstm"] = state
        return actions

    return act


def _as_wrapped(wrapper: Any, observations: np.ndarray, memory: Memory) -> np.ndarray:
    if isinstance(wrapper, vec_env.VecNormalize):
        return np.asarray(wrapper.normalize_obs(observations))
    blank = np.zeros(wrapper.observation_space.shape, np.float32)
    earlier = np.stack([kept.get(wrapper, blank) for kept in memory])
    stacks = np.hstack([earlier[:, observations.shape[1] :], observations])
    for kept, stack in zip(memory, stacks, strict=True):
        kept[wrapper] = stack
    return stacks


def _check_wrappers(name: str, layers: list[Any]) -> None:
    kinds = (gymnasium.Wrapper, vec_env.VecEnvWrapper)
    unknown = [
        type(each) for each in layers if isinstance(each, kinds) and not isinstance(each, REPLAYED + HARMLESS)
    ]
    if isinstance(layers[0], vec_env.SubprocVecEnv) and not layers[0].closed:
        changing = (gymnasium.ObservationWrapper, gymnasium.ActionWrapper)
        unknown += [kind for kind in changing if any(layers[0].env_is_wrapped(kind))]
    if unknown:
        raise UserError(
            f"policy {name} was trained under the wrapper {unknown[0].__name__}, which may change what it "
            "sees or does: give a function of (observations, masks) that does the same around its predict()"
        )


def _check_spaces(model: Any, name: str, layout: Layout, replayed: list[Any]) -> None:
    inner = replayed[0].venv if replayed else model
    shape, actions = inner.observation_space.shape, getattr(model.action_space, "n", None)
    if (shape, actions) != ((layout.size,), layout.actions):
        raise UserError(
            f"policy {name} was built for observations of shape {shape} and {actions} actions, "
            f"but this scenario has {(layout.size,)} and {layout.actions}"
        )


def _check_statistics(model: Any, name: str, replayed: list[Any]) -> None:
    """A zip file has no wrappers, but it keeps the last observations, which show what they did."""
    last, original = getattr(model, "_last_obs", None), getattr(model, "_last_original_obs", None)
    normalizers: list[Any] = [each for each in replayed if isinstance(each, vec_env.VecNormalize)]
    if normalizers:
        lost = model.num_timesteps and any(each.norm_obs and each.obs_rms.count < 1 for each in normalizers)
    elif last is None:
        lost = original is not None and isinstance(model, OnPolicyAlgorithm)
    else:
        lost = not replayed and (last < model.observation_space.low).any()
    if lost:
        raise UserError(
            f"policy {name} was trained on changed observations, as under VecNormalize, and lacks the "
            "statistics: load it with env=VecNormalize.load(FILE, env)"
        )
