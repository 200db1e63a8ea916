"""Write scenarios that span what users bring, and a sweep that plays cppo on them against tuned baselines.

A scenario follows from its number. The presets were tuned on numbers below 2,051, and on 2,076.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from ns3sched.bridge.worlds import Worlds
from ns3sched.experiments.tuning import ranked_baselines
from ns3sched.scenario import load_scenario

Table = dict[str, Any]

# What the best baseline is to miss: from rare misses to overload.
LEAST_MISSED, MOST_MISSED = 0.001, 0.3
LEAST_LOAD, MOST_LOAD = 0.05, 4.0
CALIBRATION_PACKETS, BISECTIONS = 16_000, 8


class Draws:
    """One scenario's random choices."""

    def __init__(self, number: int) -> None:
        self.rng = np.random.default_rng(number)

    def between(self, low: float, high: float) -> float:
        """Evenly over the orders of magnitude."""
        return rounded(math.exp(self.rng.uniform(math.log(low), math.log(high))))

    def one_of(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def sizes(self, mean: float) -> Any:
        spread = {"lognormal": {"mean": rounded(mean), "sigma": 0.6, "high": rounded(4 * mean)}}
        return self.one_of(rounded(mean), {"uniform": [rounded(0.3 * mean), rounded(1.7 * mean)]}, spread)

    def arrivals(self, gap_ms: float) -> Table:
        poisson, bursty = {"rate_pps": rounded(1000 / gap_ms)}, {"shape": 2, "scale": rounded(gap_ms / 2)}
        return self.one_of(poisson, poisson, {"gap_ms": rounded(gap_ms)}, {"gap_ms": {"pareto": bursty}})

    def two_states(self) -> Table:
        """A Gilbert-Elliott channel, whose bad spells last from a slot or two to a thousand."""
        to_good = 1 / self.between(1.5, 1000)
        return {
            "p_good_to_bad": rounded(to_good * self.between(0.15, 1.2)),
            "p_bad_to_good": rounded(to_good),
        }

    def classes(self, most_users: int) -> list[Table]:
        """One to three kinds of user, which may differ in weight."""
        users = round(self.between(1, most_users))
        kinds, weighted = min(self.one_of(1, 1, 2, 3), users), self.one_of(True, False)
        counts = 1 + self.rng.multinomial(users - kinds, self.rng.dirichlet([2] * kinds))
        return [
            {"name": f"class-{index}", "count": int(count)}
            | ({"weight": self.one_of(2, 5, 10)} if weighted and index else {})
            for index, count in enumerate(counts)
        ]


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def downlink(draws: Draws) -> Table:
    """At load 1 it would just fill a link that was always good. A slot is a millisecond."""
    users, typical, queued = draws.classes(200), draws.between(2, 2000), 0.0
    link = {"good_mbps": 8, "bad_mbps": draws.one_of(0, 0.8, 2, 2, 4)}
    for kind in users:
        deadline = typical if kind is users[0] else float(np.clip(typical * draws.between(0.1, 4), 2, 2000))
        airtime = draws.between(0.4, max(min(deadline / 4, 12), 0.5))
        gap = max(airtime + 0.5, 1) * kind["count"] * len(users)
        spread = {"uniform": [rounded(max(deadline / 2, 2)), rounded(min(1.5 * deadline, 2000))]}
        kind |= draws.arrivals(gap) | link | draws.two_states()
        kind |= {
            "size_bytes": draws.sizes(1000 * airtime),
            "deadline_ms": draws.one_of(rounded(deadline), spread),
        }
        kind["buffer_packets"] = draws.one_of(10, 50, 200)
        queued += kind["count"] * deadline / gap
    return {"model": "downlink", "packets": 1000 * math.ceil(queued / 100), "users": users}


def streams(draws: Draws) -> Table:
    """At load 1 it would just use up the rates. A slot is 10 ms, so a rate of 1 serves 100 bits."""
    count, deadline = int(draws.rng.integers(1, 7)), draws.between(3, 400)
    rates = sorted(
        rounded(draws.rng.uniform(1, 2.6)) for _ in range(draws.one_of(2, 3, 3, 4 if count < 5 else 3))
    )
    slots = draws.between(0.7, max(min(deadline / 4, 12), 0.8))
    fading = draws.one_of({}, {"fading": "clarke", "doppler_hz": draws.between(0.5, 30)})
    traffic = draws.arrivals(10 * slots) | {"size_bytes": draws.sizes(100 * sum(rates) * slots / 8)}
    links = {"streams": count, "rates": rates, "outage": draws.between(0.01, 0.15), **fading}
    return {"model": "streams", "slot_ms": 10, "deadline_ms": rounded(10 * deadline), **links, **traffic}


def cell(draws: Draws) -> Table:
    """At load 1 it would about fill the band at a middling CQI."""
    users, blocks = draws.classes(60), draws.one_of(15, 25, 50, 100)
    for kind in users:
        deadline = draws.between(8, 300)
        slots = draws.between(0.05, min(deadline / 6, 8))
        low = draws.between(8, 18)
        fading = {"snr_db": {"uniform": [low, low + 10]}, "doppler_hz": draws.between(1, 100)}
        blocking = {"good_snr_db": low + 8, "bad_snr_db": rounded(low - 4), **draws.two_states()}
        kind |= draws.arrivals(slots * kind["count"] * len(users)) | draws.one_of(fading, fading, blocking)
        kind |= {"size_bytes": draws.sizes(45 * blocks * slots), "deadline_ms": deadline}
    return {"model": "cell", "packets": 2000, "blocks": blocks, "users": users}


def least_missed(scenario: Table, load: float) -> float:
    with Worlds(load_scenario(scenario, {"load": load})) as worlds:
        return ranked_baselines(worlds, worlds.layout.baselines, 0, CALIBRATION_PACKETS)[0].miss_rate


def generate(number: int) -> Table:
    """Three in five are downlinks. The load is set by bisection, on the training pool."""
    draws, low, high = Draws(number), LEAST_LOAD, MOST_LOAD
    draw, wanted = (
        (downlink, streams, downlink, cell, downlink)[number % 5],
        draws.between(LEAST_MISSED, MOST_MISSED),
    )
    # Where the channel alone loses most of that, no scheduler has anything to decide.
    while least_missed(scenario := draw(draws), LEAST_LOAD) > wanted / 2:
        pass
    for _ in range(BISECTIONS):
        load = rounded(math.sqrt(low * high))
        low, high = (load, high) if least_missed(scenario, load) < wanted else (low, load)
    return {"format": 2, "packets": 1000, "load": high} | scenario


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--first", type=int, default=2051, help="the first scenario's number")
    parser.add_argument("--count", type=int, default=30)
    args = parser.parse_args()
    args.out.mkdir(parents=True)
    names = {number: f"g{number}.toml" for number in range(args.first, args.first + args.count)}
    for number, name in names.items():
        (args.out / name).write_text(tomli_w.dumps(generate(number)))
    sweep = {
        "scenarios": list(names.values()),
        "agents": ["cppo"],
        "tune": True,
        "seeds": [2027, 2028, 2029],
        "episodes": 100,
    }
    (args.out / "sweep.toml").write_text(tomli_w.dumps(sweep))


if __name__ == "__main__":
    main()
