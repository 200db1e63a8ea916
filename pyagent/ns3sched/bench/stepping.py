"""Decisions a second through each kind of environment, with an agent that costs next to nothing."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import gymnasium
import numpy as np

import ns3sched
from ns3sched.bench.harness import DOWNLINK, STREAMS

ENVIRONMENT_IDS = {DOWNLINK: "ns3sched/Downlink-v0", STREAMS: "ns3sched/Streams-v0"}


def first_allowed(masks: np.ndarray) -> np.ndarray:
    """The first allowed action after 0, or else 0. On the downlink that is EDF."""
    offered = masks.copy()
    offered[..., 0] = False
    return offered.argmax(axis=-1)


def steady_rate(step: Callable[[], int], worlds: int, seconds: float) -> float:
    """Time steps for ``seconds``, and on until an episode a world has ended, so that resets are included.

    :param step: steps every world, and returns how many episodes ended
    """
    steps = ended = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or ended < worlds:
        ended += step()
        steps += 1
    # Under next-step autoreset, the step after an ending decides nothing.
    return (steps * worlds - ended) / elapsed


def vector_rate(scenario: str, worlds: int, seconds: float, overrides: Mapping[str, Any]) -> float:
    envs = gymnasium.make_vec(ENVIRONMENT_IDS[scenario], worlds, scenario=scenario, overrides=overrides)
    with closing(envs):
        _, info = envs.reset(seed=0)

        def step() -> int:
            nonlocal info
            _, _, terminated, _, info = envs.step(first_allowed(info["action_mask"]))
            return int(np.count_nonzero(terminated))

        return steady_rate(step, worlds, seconds)


def sb3_rate(worlds: int, seconds: float, overrides: Mapping[str, Any], *, read_infos: bool) -> float:
    """:param read_infos: look for episode statistics in every world's info, as SB3's stock agents do"""
    with closing(ns3sched.make_sb3_env(DOWNLINK, worlds, seed=0, overrides=overrides)) as envs:
        envs.reset()

        def step() -> int:
            _, _, dones, infos = envs.step(first_allowed(envs.action_masks()))
            if read_infos:
                return len([info for info in infos if info.get("episode") is not None])
            return int(np.count_nonzero(dones))

        return steady_rate(step, worlds, seconds)


def single_rate(env: gymnasium.Env[Any, Any], seconds: float) -> float:
    """An ``Ns3GymEnv``, whose mask is only text, always takes action 1."""
    with closing(env):
        _, info = env.reset(seed=0)

        def step() -> int:
            nonlocal info
            action = first_allowed(info["action_mask"]) if "action_mask" in info else 1
            _, _, terminated, _, info = env.step(action)
            if terminated:
                _, info = env.reset()
            return terminated

        return steady_rate(step, 1, seconds)


def make_single(scenario: str, overrides: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    return gymnasium.make(ENVIRONMENT_IDS[scenario], scenario=scenario, overrides=overrides)


def mean_milliseconds(work: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats * 1000
