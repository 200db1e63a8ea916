"""What recordings mean for a score: an agent may have met their records, and episodes may repeat."""

import math
from typing import Any

from ns3sched.scenario import Scenario

DEFAULT_HELD_OUT = 0.5


def shared_recordings(trained_on: Scenario, scored_on: Scenario, trained_pool: str = "train") -> list[str]:
    """The keys of the recordings whose test pool has records that an agent met in training."""
    met = [
        (recording.digest(), _records(trained_on, key, trained_pool))
        for key, recording in trained_on.recordings.items()
    ]
    shared = []
    for key, recording in scored_on.recordings.items():
        own, tested = recording.digest(), _records(scored_on, key, "test")
        # The test pool always has the last records.
        if any(digest == own and records.stop > tested.start for digest, records in met):
            shared.append(key)
    return shared


def _records(scenario: Scenario, key: str, pool: str) -> range:
    """The records of a recording that the simulator plays in a pool."""
    settings, table = scenario.settings(), key[: key.rfind(".") + 1]
    count = len(scenario.recordings[key].gap_ns)
    held_out = float(settings.get(f"{table}held_out", DEFAULT_HELD_OUT))
    if held_out == 0 or settings.get(f"{table}trace_start") == "first":
        return range(count)
    border = min(max(math.floor(count * (1 - held_out) + 0.5), 1), count - 1)
    return range(border) if pool == "train" else range(border, count)


def distinct_episodes(scenario: Scenario, pool: str) -> float:
    """How many different episodes a resolved scenario has: no end of them, unless its keys show one."""
    tables = {
        f"{name}.{index}.": table
        for name, value in scenario.document.items()
        if isinstance(value, list)
        for index, table in enumerate(value)
        if isinstance(table, dict)
    }
    choices, phases = [], []
    for prefix, table in (tables or {"": scenario.document}).items():
        recorded = [name for name in table if prefix + name in scenario.recordings]
        if _draws(table, recorded):
            return math.inf
        users = table.get("count", 1)
        if table.get("trace_start") != "first":
            choices += [len(_records(scenario, prefix + name, pool)) for name in recorded] * users
        if "gap_ms" in table and table.get("phase") == "random":
            slots = table["gap_ms"] / scenario.document["load"] / scenario.document["slot_ms"]
            phases += [math.ceil(slots)] * users
    # Phases count between users: moving all arrivals by part of a gap gives much the same episode.
    return math.prod(map(float, choices + sorted(phases)[:-1]))


def _draws(table: dict[str, Any], recorded: list[str]) -> bool:
    """Whether a table of users may draw anything but where they begin."""
    fixed_arrivals = "trace" in table or "gap_ms" in table
    fixed_link = set(recorded) - {"trace"} or 0 in (table.get("p_good_to_bad"), table.get("p_bad_to_good"))
    distributions = any(isinstance(value, dict) and name not in recorded for name, value in table.items())
    return distributions or not (fixed_arrivals and fixed_link)
