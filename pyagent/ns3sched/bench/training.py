"""The rows of training, and of playing what was trained."""

import torch
from stable_baselines3 import PPO

import ns3sched
from ns3sched.agents.training import train
from ns3sched.bench.commands import RATE, packet_rate, time_run
from ns3sched.bench.environments import make
from ns3sched.bench.timing import DOWNLINK, STREAMS, Bench, Rows, median_seconds, time_command

OTHER_AGENTS = (
    ("cppo", "tuned", STREAMS),
    ("ca2c", "tuned", DOWNLINK),
    ("ddqn-per", "tuned", STREAMS),
    ("cppo", "paper", "downlink-paper"),
    ("ddqn-per", "paper", "streams-paper"),
)


def train_rows(bench: Bench) -> Rows:
    torch.set_num_threads(1)  # stock PPO's best: its network is too small to share out
    with make(bench) as env:
        stock = PPO("MlpPolicy", env, device="cpu", seed=0)
        seconds = median_seconds(lambda: stock.learn(bench.scaled(2 * stock.n_steps)))
    yield "stock SB3 PPO on one environment", stock.num_timesteps / seconds, "steps/s"

    episodes = bench.scaled(1000)
    for agent, full_steps in (("cppo", 5_000_000), ("ddqn-per", 1_000_000)):
        label, steps, out = (
            f"`train`, `{agent}`, {full_steps:,} steps",
            bench.scaled(full_steps),
            bench.folder / agent,
        )
        cost = time_command("train", DOWNLINK, "--agent", agent, "--steps", steps, "--out", writes=out)
        yield label, steps / cost.seconds, "steps/s"
        scores = ns3sched.evaluate(DOWNLINK, out, episodes=episodes, progress=False)
        yield f"{label}: missed", 100 * scores["miss_rate"][0], "%"

    trained, packets = bench.folder / "cppo", bench.scaled(200_000)
    yield "`run`, trained `cppo`", packet_rate(episodes, time_run(episodes, policy=trained)), RATE
    long = time_run(1, f"--set=packets={packets}", policy=trained)
    yield "`run`, trained `cppo`, one episode of 200,000 packets", packets / long.seconds, RATE

    for agent, preset, scenario in OTHER_AGENTS:
        out = bench.folder / f"{agent}-{scenario}"
        result = train(
            scenario, agent, out, preset=preset, seconds=2 * bench.scale, progress=False, plot=False
        )
        yield f"learning alone, `{agent}`, {preset}, `{scenario}`", result.steps / result.seconds, "steps/s"
