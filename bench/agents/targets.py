"""Measure the tables of docs/agents.md: ``python bench/agents/targets.py OUT``. It resumes."""

import argparse
import json
import resource
import statistics
from pathlib import Path
from typing import Any, NamedTuple

import ns3sched
from ns3sched.agents.training import train
from ns3sched.experiments.statistics import mean_interval
from ns3sched.storage import write_atomically

HERE = Path(__file__).parent
# Tuning was scored on other seeds.
EVALUATION_SEED = 2027


class Case(NamedTuple):
    """Runs of one agent. With ``users``, the policies are scored on that many at the same total load."""

    scenario: str
    agent: str
    steps: int
    episodes: int
    seeds: int = 3
    users: int | None = None


CASES = [
    Case("streams-busy", "cppo", 16_384_000, 250),
    Case("downlink-busy", "cppo", 1_000_000, 500, seeds=6),
    Case("downlink-busy", "ppo", 1_000_000, 500, seeds=6),
    Case("downlink-busy", "ca2c", 1_000_000, 500),
    *(Case("downlink-busy", "cppo", 1_000_000, 250, users=users) for users in (2, 8, 16, 64)),
    *(Case("downlink-paper", agent, 300_000, 500) for agent in ("cppo", "ca2c", "ppo", "a2c")),
    Case("streams-paper", "cppo", 4_000_000, 250),
    *(Case(name, "cppo", 1_000_000, 250) for name in ("factory.toml", "rural.toml", "three-streams.toml")),
    Case("streams-busy", "ppo", 16_384_000, 250),
]


def cpu_seconds() -> float:
    """Of this process and the simulators that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class Measurements:
    """Trains and scores what ``results.json`` does not hold yet."""

    def __init__(self, out: Path) -> None:
        self.out, self.path = out, out / "results.json"
        self.results: dict[str, Any] = json.loads(self.path.read_text()) if self.path.exists() else {}

    def _keep(self, key: str, value: Any) -> None:
        self.results[key] = value
        write_atomically(self.path, json.dumps(self.results, indent=1))

    def training_seconds(self, case: Case, seed: int) -> float:
        folder = self.folder(case, seed)
        if folder.name not in self.results:
            before = cpu_seconds()
            train(source(case), case.agent, folder, steps=case.steps, seed=seed, resume=True, plot=False)
            self._keep(folder.name, cpu_seconds() - before)
        return self.results[folder.name]

    def folder(self, case: Case, seed: int) -> Path:
        return self.out / f"{Path(case.scenario).stem}-{case.agent}-{case.steps}-{seed}"

    def percent_missed(self, case: Case, folder: Path | None) -> dict[str, float]:
        """By policy: of a training folder, or of every baseline."""
        key = f"{folder.name if folder else case.scenario} {case.users} {case.episodes}"
        if key not in self.results:
            overrides = {"users.0.count": case.users, "load": 4 / case.users} if case.users else {}
            table = ns3sched.evaluate(
                source(case),
                folder and {case.agent: folder},
                episodes=case.episodes,
                seed=EVALUATION_SEED,
                overrides=overrides,
            )
            self._keep(key, dict(zip(table["policy"], 100 * table["miss_rate"], strict=True)))
        return self.results[key]


def source(case: Case) -> str | Path:
    return HERE / case.scenario if case.scenario.endswith(".toml") else case.scenario


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder for the trained agents and results.json")
    measurements = Measurements(parser.parse_args().out)
    print("| Scenario | Agent | Steps | CPU s | Missed, % | Range of seeds | Best baseline, % | Ratio |")
    print("| --- " * 8 + "|")
    missed = {}
    for case in CASES:
        seconds = statistics.median(measurements.training_seconds(case, seed) for seed in range(case.seeds))
        folders = [measurements.folder(case, seed) for seed in range(case.seeds)]
        rates = missed[case] = [measurements.percent_missed(case, folder)[case.agent] for folder in folders]
        baseline, best = min(measurements.percent_missed(case, None).items(), key=lambda item: item[1])
        median = statistics.median(rates)
        print(
            f"| `{case.scenario}`{f', {case.users} users' if case.users else ''} | `{case.agent}` "
            f"| {case.steps / 1e6:.3g} M | {seconds:.0f} | {median:.3f} "
            f"| {min(rates):.3f} to {max(rates):.3f} | `{baseline}` {best:.3f} | {median / best:.2f} |",
            flush=True,
        )
    for case in (case for case in CASES if case.agent == "cppo" and case._replace(agent="ppo") in missed):
        pairs = zip(missed[case], missed[case._replace(agent="ppo")], strict=True)
        mean, low, high = mean_interval([cppo - ppo for cppo, ppo in pairs])
        print(f"\n{case.scenario}: cppo - ppo = {mean:+.3f} points ({low:+.3f} to {high:+.3f})")


if __name__ == "__main__":
    main()
