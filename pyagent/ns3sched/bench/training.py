"""The rows of training, and of playing what was trained."""

import time
from collections.abc import Iterator
from contextlib import closing

from ns3sched.bench.harness import DOWNLINK, PACKETS_AN_EPISODE, STREAMS, Harness, time_command
from ns3sched.bench.rows import Row, at_least
from ns3sched.bench.stepping import make_single

RATE = "steps/s"
SECONDS = 3.0
OTHER_AGENTS = (
    ("cppo", "tuned", STREAMS),
    ("ca2c", "tuned", DOWNLINK),
    ("dqn", "tuned", DOWNLINK),
    ("ddqn-per", "tuned", DOWNLINK),
    ("ddqn-per", "tuned", STREAMS),
    ("cppo", "paper", "downlink-paper"),
    ("ddqn-per", "paper", "streams-paper"),
)


def train_rows(harness: Harness) -> Iterator[Row]:
    from ns3sched.agents.training import train

    stock = _stock_ppo_rate(harness.scaled(4 * 2048))
    yield Row("stock SB3 PPO on one environment", stock, RATE)
    steps, trained = harness.scaled(5_000_000), harness.folder / "trained"
    cost = time_command("train", DOWNLINK, "--agent=cppo", "--steps", steps, "--out", trained)
    label = f"`train`, `cppo`, {steps:,} steps, the whole command"
    yield Row(
        label, steps / cost.seconds, RATE, at_least(max(35 * stock, 100_000), "and 35 times the row above")
    )
    episodes = harness.scaled(1000)
    cost = time_command("run", DOWNLINK, "--policy", trained, "--episodes", episodes)
    yield Row("`run` with that agent", episodes * PACKETS_AN_EPISODE / cost.seconds, "packets/s")

    for agent, preset, scenario in OTHER_AGENTS:
        out = harness.folder / f"{agent}-{preset}-{scenario}"
        result = train(
            scenario, agent, out, preset=preset, seconds=SECONDS * harness.scale, progress=False, plot=False
        )
        yield Row(f"training `{agent}`, {preset}, `{scenario}`", result.steps / result.seconds, RATE)


def _stock_ppo_rate(steps: int) -> float:
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)  # its best: the network is too small to share out
    with closing(make_single(DOWNLINK, {})) as env:
        model = PPO("MlpPolicy", env, device="cpu", seed=0)
        start = time.perf_counter()
        model.learn(steps)
        return model.num_timesteps / (time.perf_counter() - start)
