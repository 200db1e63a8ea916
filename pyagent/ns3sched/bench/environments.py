"""The rows of the Gymnasium and Stable-Baselines3 environments, and of the other bridges beside them."""

import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import gymnasium
import numpy as np

import ns3sched
from ns3sched.bench import timing
from ns3sched.bench.timing import DOWNLINK, STREAMS, Bench, Rows, median, median_seconds, one_core
from ns3sched.errors import UserError
from ns3sched.experiments.evaluate import play_policies

RATE = "decisions/s"
# A stream's packet lasts some twenty slots, each of them a decision, so its episodes have fewer packets.
_IDS_AND_PACKETS = {DOWNLINK: ("ns3sched/Downlink-v0", 1000), STREAMS: ("ns3sched/Streams-v0", 100)}


def peer_rows(bench: Bench, name: str, command: str) -> Rows:
    def measure() -> float:
        line = timing.last_line(["/bin/sh", "-c", command], command)
        with suppress(ValueError):
            if float(line) > 0:
                return float(line)
        raise UserError(f"`{command}` must end by printing its decisions a second, not {line!r}")

    free = median(measure, longest_s=10)
    with one_core():
        confined = median(measure, longest_s=10)
    bench.peer_rates[name] = free, confined
    yield name, free, RATE
    yield f"{name}, one core", confined, RATE


def single_rows(bench: Bench) -> Rows:
    free = _single_rate(bench, make(bench))
    with one_core():
        confined = _single_rate(bench, make(bench))
    yield "`gymnasium.make`", free, RATE
    yield "`gymnasium.make`, one core", confined, RATE
    for name, theirs in bench.peer_rates.items():
        yield f"`gymnasium.make` over {name}: one world each", free / theirs[0], "times"
    yield "`gymnasium.make`, streams", _single_rate(bench, make(bench, STREAMS)), RATE
    with make(bench) as env:
        yield "`reset`", 1000 * median_seconds(env.reset, bench.scaled(1000)), "ms"
    yield (
        "opening and closing an environment",
        1000 * median_seconds(lambda: make(bench).close()),
        "ms",
    )
    # One long episode, since in the stock protocol each starts a process.
    command = [sys.executable, "-m", "ns3sched", "sim", DOWNLINK, f"--set=packets={bench.scaled(20_000)}"]
    yield "`Ns3GymEnv` over `ns3sched sim`", _single_rate(bench, ns3sched.Ns3GymEnv(command)), RATE


def vector_rows(bench: Bench) -> Rows:
    rates = {worlds: _vector_rate(bench, worlds) for worlds in (16, 256, 512, 768, 1024, 2048)}
    for worlds, rate in rates.items():
        yield f"`make_vec`, {worlds:,} worlds", rate, RATE
    best = max(rates, key=rates.__getitem__)
    yield "`make_vec` at its best", rates[best], RATE
    for name, theirs in bench.peer_rates.items():
        yield f"`make_vec` over {name}: a batch against one world", rates[best] / max(theirs), "times"
    yield "SB3 `VecEnv`, infos untouched", _sb3_rate(bench, best, read_infos=False), RATE
    yield "SB3 `VecEnv`, every info read", _sb3_rate(bench, best, read_infos=True), RATE
    yield "`make_vec`, 64 users, 256 worlds", _vector_rate(bench, 256, DOWNLINK, **timing.MANY_USERS), RATE
    yield "`make_vec`, streams, 512 worlds", _vector_rate(bench, 512, STREAMS), RATE

    def play_inside() -> int:
        (played,) = play_policies(DOWNLINK, "edf", episodes=bench.scaled(1000), progress=False)
        return int(played.rows["decisions"].sum())

    with one_core():
        inside, confined = play_inside() / median_seconds(play_inside), _vector_rate(bench, 512)
    yield "`edf` inside the simulator, one core", inside, RATE
    yield "`make_vec`, one core, 512 worlds", confined, RATE


def first_allowed(masks: np.ndarray) -> np.ndarray:
    """The first allowed action after 0, or else 0. On the downlink that is EDF."""
    offered = masks.copy()
    offered[..., 0] = False
    return offered.argmax(axis=-1)


def steady_rate(step: Callable[[], int], worlds: int, seconds: float) -> float:
    """Time steps for ``seconds``, and on until an episode a world has ended, so that resets are included.

    :param step: steps every world, and returns how many episodes ended
    """

    def measure() -> float:
        steps = ended = 0
        start = time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds or ended < worlds:
            ended += step()
            steps += 1
        # Under next-step autoreset, the step after an ending decides nothing.
        return (steps * worlds - ended) / elapsed

    return median(measure)


def make(bench: Bench, scenario: str = DOWNLINK, worlds: int | None = None, **overrides: Any) -> Any:
    name, packets = _IDS_AND_PACKETS[scenario]
    keywords: dict[str, Any] = {
        "scenario": scenario,
        "overrides": {"packets": bench.scaled(packets), **overrides},
    }
    return gymnasium.make_vec(name, worlds, **keywords) if worlds else gymnasium.make(name, **keywords)


def _single_rate(bench: Bench, env: gymnasium.Env[Any, Any]) -> float:
    info: dict[str, Any]

    def step() -> int:
        nonlocal info
        # The mask of an Ns3GymEnv is only text.
        action = first_allowed(info["action_mask"]) if "action_mask" in info else 1
        _, _, terminated, _, info = env.step(action)
        if terminated:
            _, info = env.reset()
        return terminated

    with closing(env):
        _, info = env.reset(seed=0)
        return steady_rate(step, 1, bench.scale / 2)


def _vector_rate(bench: Bench, worlds: int, scenario: str = DOWNLINK, **overrides: Any) -> float:
    info: dict[str, Any]

    def step() -> int:
        nonlocal info
        _, _, terminated, _, info = envs.step(first_allowed(info["action_mask"]))
        return int(np.count_nonzero(terminated))

    with closing(make(bench, scenario, worlds, **overrides)) as envs:
        _, info = envs.reset(seed=0)
        return steady_rate(step, worlds, bench.scale / 2)


def _sb3_rate(bench: Bench, worlds: int, *, read_infos: bool) -> float:
    def step() -> int:
        _, _, dones, infos = envs.step(first_allowed(envs.action_masks()))
        if read_infos:  # as SB3's stock agents do
            return len([info for info in infos if info.get("episode") is not None])
        return int(np.count_nonzero(dones))

    overrides = {"packets": bench.scaled(timing.PACKETS_AN_EPISODE)}
    with closing(ns3sched.make_sb3_env(DOWNLINK, worlds, seed=0, overrides=overrides)) as envs:
        envs.reset()
        return steady_rate(step, worlds, bench.scale / 2)
