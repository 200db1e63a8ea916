"""Print a Markdown table of an agent against the best baseline, for each scenario of a finished sweep.

The best baseline is the one that costs least on the test episodes themselves, which favours the baselines.
"""

import argparse
import json
import math
import statistics
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tabulate import tabulate

from ns3sched.experiments.statistics import paired_interval
from ns3sched.scenario import read_toml


class Seeds:
    """One policy on one scenario, over the sweep's seeds."""

    def __init__(self, folder: Path, cells: pl.DataFrame) -> None:
        paths = [folder / "cells" / name for name in cells.sort("seed")["cell"]]
        classes = json.loads((paths[0] / "cell.json").read_bytes())["result"]["classes"]
        episodes = pl.concat(pl.read_csv(path / "episodes.csv") for path in paths)
        self.name, self.scenario = cells["policy"][0], read_toml(paths[0] / "scenario.toml")
        self.weights = np.array([each["weight"] for each in classes])
        if len(classes) > 1:
            self.offered, self.missed = (
                episodes.select(f"^{n}:.*$").to_numpy() for n in ("offered", "missed")
            )
        else:
            self.offered = episodes.select("offered").to_numpy()
            self.missed = self.offered - episodes.select("on_time").to_numpy()
        self.costs = self.missed @ self.weights / self.weights.max()
        self.seed_costs = self.costs.reshape(len(paths), -1).sum(axis=1)

    def percentages(self) -> str:
        return ", ".join(f"{each:.3g}" for each in 100 * self.missed.sum(axis=0) / self.offered.sum(axis=0))


def ratio(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else math.inf if ours else 1


def standing(name: str, ours: Seeds, best: Seeds) -> dict[str, Any]:
    gap = paired_interval(ours.costs, best.costs, ours.offered.sum(axis=1))
    ratios, scenario = list(map(ratio, ours.seed_costs, best.seed_costs, strict=True)), ours.scenario
    links = scenario.get("streams") or sum(each.get("count", 1) for each in scenario["users"])
    return {
        "Scenario": name,
        "Model": f"{scenario['model']}, {links}",
        "Best baseline": f"`{best.name}`",
        "Misses": best.percentages(),
        f"`{ours.name}`": ours.percentages(),
        "Ratio": ratio(ours.costs.sum(), best.costs.sum()),
        "Its seeds": f"{min(ratios):.2f} to {max(ratios):.2f}",
        "Verdict": "better" if gap.high < 0 else "worse" if gap.low > 0 else "level",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path, help="its folder")
    parser.add_argument("--agent", default="cppo", help="the sweep's only agent")
    args, rows = parser.parse_args(), []
    for (name,), cells in pl.read_csv(args.sweep / "results.csv").group_by("scenario", maintain_order=True):
        policies = {each["policy"][0]: Seeds(args.sweep, each) for each in cells.partition_by("policy")}
        ours = policies.pop(args.agent)
        best = min(policies.values(), key=lambda each: each.costs.sum())
        rows.append(standing(Path(name).stem, ours, best))
    print(tabulate(rows, "keys", "github", floatfmt=".2f", disable_numparse=[3, 4]))  # misses keep 3 digits
    verdicts = ", ".join(
        f"{word} on {n}" for word, n in Counter(row["Verdict"] for row in rows).most_common()
    )
    print(f"\nThe median ratio is {statistics.median(row['Ratio'] for row in rows):.2f}: {verdicts}.")


if __name__ == "__main__":
    main()
