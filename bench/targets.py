"""Judge what `ns3sched bench --json`, or `ns3sched sweep bench/agents-*.toml --json`, has printed.

The exit status is 1 if a target is missed. The targets of speed suppose two idle cores of an AMD EPYC.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ns3sched.agents.registry import AGENTS
from ns3sched.cli.bench import rounded
from ns3sched.cli.tables import print_table

FLOOR, CEILING = "at least", "at most"


class Target(NamedTuple):
    """A bound on the rows that match a pattern. With ``times``, it multiplies the row of that label."""

    pattern: str
    side: str
    bound: float
    times: str | None = None


BEST_BATCH = "`make_vec` at its best"
RUN = "`run`, `edf`, 10,000 episodes"
CPPO, DDQN_PER = "`train`, `cppo`, 5,000,000 steps", "`train`, `ddqn-per`, 1,000,000 steps"
TARGETS = [
    Target("`gymnasium.make` over ns3-gym:*", FLOOR, 2),
    Target("`gymnasium.make`, one core", FLOOR, 1, "ns3-gym, one core"),
    Target("`reset`", CEILING, 1),
    Target(BEST_BATCH, FLOOR, 700_000),
    Target("`make_vec` over ns3-gym:*", FLOOR, 30),
    Target("`make_vec` over ns3-ai:*", FLOOR, 2),
    Target("SB3 `VecEnv`*", FLOOR, 0.7, BEST_BATCH),
    Target("`make_vec`, 64 users*", FLOOR, 1 / 4, BEST_BATCH),
    Target("`make_vec`, one core*", FLOOR, 1 / 2, "`edf` inside the simulator, one core"),
    Target("`run`, all baselines*", CEILING, 1),
    Target(RUN, FLOOR, 2_500_000),
    Target("`run`, 64 users", FLOOR, 1 / 3, RUN),
    Target("`run --trace`, 10,000 episodes", FLOOR, 1 / 3, RUN),
    Target("`run*, 10 times the *: time", CEILING, 10),
    Target("`run*, 10 times the *: memory", CEILING, 1.1),
    Target("`analyze`, 10,000,000 packets: time", CEILING, 15),
    Target("`analyze`, 10,000,000 packets: memory", CEILING, 2000),
    Target("`analyze`, 10,000,000 packets: report", CEILING, 10),
    Target("`whatif` on that trace", CEILING, 1),
    # Timed without start-up, so this allows for a heap's logarithm and the cache. Quadratic would be 100.
    Target("*, 10 times the queue: time", CEILING, 20),
    Target("`run --trace`, 10 packets at *: time", CEILING, 2),
    Target("`run --trace`, 10 packets at *: memory", CEILING, 250),
    Target("`whatif` on a packet in a long queue: time", CEILING, 10),
    Target("`whatif` on a packet in a long queue: memory", CEILING, 500),
    Target(CPPO, FLOOR, 35, "stock SB3 PPO on one environment"),
    Target("`run`, trained `cppo`, one episode *", FLOOR, 300_000),
    # Multiples of the first release's figures. Faster training counts only at that release's miss rate.
    Target("`run`, streams", FLOOR, 2 * 470_000),
    Target("`run`, streams, Clarke fading", FLOOR, 2 * 190_000),
    Target("`run`, trained `cppo`", FLOOR, 5 * 190_000),
    Target(CPPO, FLOOR, 2 * 164_000),
    Target(f"{CPPO}: missed", CEILING, 2.34),
    Target(DDQN_PER, FLOOR, 2 * 65_000),
    Target(f"{DDQN_PER}: missed", CEILING, 2.42),
    # The agents' sweeps.
    Target("`cppo` on downlink-busy over *", CEILING, 0.96),
    Target("`ca2c` on downlink-busy: missed", CEILING, 1, "`good-only` on downlink-busy: missed"),
    Target("`cppo` on streams-busy over *", CEILING, 0.5),
    *(Target(f"`{agent}` on downlink-paper: missed", CEILING, 1) for agent in ("cppo", "ppo", "ca2c")),
    *(
        Target(f"`cppo` on {scenario} over *", CEILING, 1)
        for scenario in ("streams-paper", "factory.toml", "rural.toml", "three-streams.toml")
    ),
]


def figures(report: dict[str, Any]) -> Iterator[tuple[str, float]]:
    """A benchmark's rows; or a sweep's percent missed, and each agent's misses over the best baseline's."""
    if report.get("scale", 1) != 1:
        sys.exit("the targets suppose --scale 1")
    yield from ((row["label"], row["value"]) for row in report.get("rows", []))
    results = report.get("results", [])
    for row in results:
        label = f"`{row['policy']}` on {row['scenario']}"
        yield f"{label}: missed", 100 * row["miss_rate"]
        rivals = (each for each in results if each["scenario"] == row["scenario"])
        best = min((each["miss_rate"] for each in rivals if each["policy"] not in AGENTS), default=0)
        if row["policy"] in AGENTS and best:
            yield f"{label} over the best baseline", row["miss_rate"] / best


def verdicts(measured: dict[str, float]) -> Iterator[dict[str, str]]:
    for pattern, side, bound, times in TARGETS:
        labels = [label for label in measured if fnmatchcase(label, pattern)]
        if not labels or (times and times not in measured):
            yield {"what": pattern, "measured": "", "target": "", "met": "not measured"}
            continue
        limit = bound * measured[times] if times else bound
        for label in labels:
            value = measured[label]
            met = value >= limit if side == FLOOR else value <= limit
            target = f"{side} {rounded(limit)}"
            yield {"what": label, "measured": rounded(value), "target": target, "met": "yes" if met else "NO"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.json")
    reports = [json.loads(file.read_text()) for file in parser.parse_args().files]
    rows = list(verdicts({label: value for report in reports for label, value in figures(report)}))
    print_table(rows)
    sys.exit(any(row["met"] == "NO" for row in rows))


if __name__ == "__main__":
    main()
