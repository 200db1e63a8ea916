"""The rows of the Gymnasium and Stable-Baselines3 environments."""

import sys
import time
from collections.abc import Iterator
from typing import Any

import ns3sched
from ns3sched.bench.harness import DOWNLINK, MANY_USERS, PACKETS_AN_EPISODE, STREAMS, Harness, one_core
from ns3sched.bench.peers import NS3_AI_STRUCTS, NS3_GYM
from ns3sched.bench.rows import Row, Target, at_least, at_most
from ns3sched.bench.stepping import make_single, mean_milliseconds, sb3_rate, single_rate, vector_rate

RATE = "decisions/s"
BATCH_SIZES = (1, 16, 64, 256, 512, 768, 1024, 2048)
ONE_CORE_BATCH_SIZES = (128, 256, 512)
SECONDS = 1.0
# A stream's packet lasts some twenty slots, each of them a decision.
STREAM_PACKETS = 100


def vector_rows(harness: Harness) -> Iterator[Row]:
    seconds, episode = SECONDS * harness.scale, _episode(harness, PACKETS_AN_EPISODE)
    rates = {worlds: vector_rate(DOWNLINK, worlds, seconds, episode) for worlds in BATCH_SIZES}
    worlds = max(rates, key=rates.__getitem__)
    best = rates[worlds]
    for count, rate in rates.items():
        yield Row(
            f"`make_vec`, {count} world{'s' * (count > 1)}",
            rate,
            RATE,
            at_least(700_000) if count == worlds else None,
        )
    for peer, factor in ((NS3_GYM, 30), (NS3_AI_STRUCTS, 2)):
        if peer in harness.peer_commands:
            theirs = max(harness.peer_rates[peer, confined] for confined in (False, True))
            yield Row(f"`make_vec` over {peer}, each at its best", best / theirs, "times", at_least(factor))

    for read_infos, label in ((False, "infos untouched"), (True, "every info read")):
        rate = sb3_rate(worlds, seconds, episode, read_infos=read_infos)
        yield Row(
            f"SB3 `VecEnv`, {worlds} worlds, {label}", rate, RATE, at_least(0.7 * best, "70% of `make_vec`")
        )

    crowded = {count: vector_rate(DOWNLINK, count, seconds, episode | MANY_USERS) for count in (128, 256)}
    yield _best_row("`make_vec`, 64 users", crowded, at_least(best / 4, "a quarter of 4 users"))
    streams = vector_rate(STREAMS, 512, seconds, _episode(harness, STREAM_PACKETS))
    yield Row("`make_vec`, streams, 512 worlds", streams, RATE)

    with one_core():
        inside = _in_simulator_rate(harness.scaled(2000))
        confined_rates = {
            count: vector_rate(DOWNLINK, count, seconds, episode) for count in ONE_CORE_BATCH_SIZES
        }
    yield Row("`edf` inside the simulator, one core", inside, RATE)
    yield _best_row("`make_vec`, one core", confined_rates, at_least(inside / 2, "half the row above"))


def single_rows(harness: Harness) -> Iterator[Row]:
    seconds, episode = 1.5 * SECONDS * harness.scale, _episode(harness, PACKETS_AN_EPISODE)
    for confined in (False, True):
        with one_core(confined):
            rate = single_rate(make_single(DOWNLINK, episode), seconds)
        theirs = harness.peer_rates.get((NS3_GYM, confined))
        target = at_least(theirs, NS3_GYM) if theirs else None
        yield Row("`gymnasium.make`, one core" if confined else "`gymnasium.make`", rate, RATE, target)
    streams = make_single(STREAMS, _episode(harness, STREAM_PACKETS))
    yield Row("`gymnasium.make`, streams", single_rate(streams, seconds), RATE)
    with make_single(DOWNLINK, {}) as env:
        yield Row("`reset`", mean_milliseconds(env.reset, harness.scaled(5000)), "ms", at_most(1))
    opening = mean_milliseconds(lambda: make_single(DOWNLINK, {}).close(), harness.scaled(20))
    yield Row("opening and closing an environment", opening, "ms")
    # One long episode, since in the stock protocol each starts a process.
    command = [sys.executable, "-m", "ns3sched", "sim", DOWNLINK, f"--set=packets={harness.scaled(20_000)}"]
    yield Row("`Ns3GymEnv` over `ns3sched sim`", single_rate(ns3sched.Ns3GymEnv(command), 0), RATE)


def _episode(harness: Harness, packets: int) -> dict[str, Any]:
    return {"packets": harness.scaled(packets)}


def _best_row(label: str, rates: dict[int, float], target: Target) -> Row:
    worlds = max(rates, key=rates.__getitem__)
    return Row(f"{label}, {worlds} worlds", rates[worlds], RATE, target)


def _in_simulator_rate(episodes: int) -> float:
    from ns3sched.experiments.evaluate import play_policies

    start = time.perf_counter()
    (played,) = play_policies(DOWNLINK, "edf", episodes=episodes, progress=False)
    return int(played.rows["decisions"].sum()) / (time.perf_counter() - start)
