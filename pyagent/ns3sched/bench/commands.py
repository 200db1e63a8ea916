"""The rows of whole commands, timed from the outside with their start-up."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ns3sched.bench.harness import (
    DOWNLINK,
    MANY_USERS,
    PACKETS_AN_EPISODE,
    STREAMS,
    Cost,
    Harness,
    time_command,
)
from ns3sched.bench.rows import Row, at_least, at_most

RATE = "packets/s"
LARGE_EPISODES = 10_000
MEMORY_NOISE = 1.1


def run_rows(harness: Harness) -> Iterator[Row]:
    episodes = harness.scaled(LARGE_EPISODES)
    yield Row("`--help`", time_command("--help").seconds, "s")
    yield Row(
        "`run`, all baselines, 10 episodes",
        time_command("run", DOWNLINK, "--episodes=10").seconds,
        "s",
        at_most(1),
    )
    large = _run(episodes)
    rate = _rate(episodes, large)
    yield Row(f"`run`, `edf`, {episodes:,} episodes", rate, RATE, at_least(2.5e6))
    crowded = _run(episodes, *(f"--set={key}={value}" for key, value in MANY_USERS.items()))
    yield Row("`run`, 64 users", _rate(episodes, crowded), RATE, at_least(rate / 3, "a third of 4 users"))

    few = harness.scaled(LARGE_EPISODES // 10)
    for fading, settings in (("iid", []), ("Clarke", ["--set=fading=clarke", "--set=doppler_hz=13.9"])):
        count = few if fading == "iid" else harness.scaled(200)
        cost = _run(count, *settings, scenario=STREAMS, policy="channel-edf")
        yield Row(f"`run`, streams, {fading} fading", _rate(count, cost), RATE)
    function = harness.folder / "policy.py"
    function.write_text(
        "from ns3sched.bench.stepping import first_allowed\nedf = lambda _, masks: first_allowed(masks)\n"
    )
    yield Row(
        "`run`, EDF as a Python function", _rate(2 * few, _run(2 * few, policy=f"{function}:edf")), RATE
    )

    yield from _scaling_rows("`run`, 10 times the episodes", _run(few), large)
    short, long = (_run(2, f"--set=packets={count * PACKETS_AN_EPISODE // 2}") for count in (few, episodes))
    yield from _scaling_rows("`run`, 10 times the packets an episode", short, long)


def sweep_rows(harness: Harness) -> Iterator[Row]:
    file, episodes = harness.folder / "sweep.toml", harness.scaled(200)
    file.write_text(
        f'scenarios = ["{DOWNLINK}"]\nbaselines = ["edf", "last-chance"]\nseeds = 5\nepisodes = {episodes}\n'
        "[grid]\nload = [0.5, 1.0, 1.5]\n"
    )
    command = ("sweep", file, "--out", harness.folder / "sweep")
    yield Row(f"`sweep`, 30 cells of {episodes} episodes", time_command(*command).seconds, "s")
    yield Row("the same again, with nothing left to play", time_command(*command).seconds, "s")


def trace_rows(harness: Harness) -> Iterator[Row]:
    few, many = harness.scaled(LARGE_EPISODES // 10), harness.scaled(LARGE_EPISODES)
    small, large = harness.folder / "small", harness.folder / "large"
    untraced = _rate(many, _run(many))
    writing = _run(few, "--trace", small), _run(many, "--trace", large)
    yield Row(
        f"`run --trace`, {many:,} episodes",
        _rate(many, writing[1]),
        RATE,
        at_least(untraced / 3, "a third of untraced"),
    )
    yield from _scaling_rows("`run --trace`, 10 times the episodes", *writing)

    yield Row(f"`analyze`, {few * PACKETS_AN_EPISODE:,} packets", time_command("analyze", small).seconds, "s")
    label, cost = f"`analyze`, {many * PACKETS_AN_EPISODE:,} packets", time_command("analyze", large)
    yield Row(label, cost.seconds, "s", at_most(15))
    yield Row(f"{label}, memory", cost.megabytes, "MB", at_most(2000))
    yield Row(f"{label}, report", (large / "report.html").stat().st_size / 1e6, "MB", at_most(10))
    whatif = time_command("whatif", large, "--policy=edf", f"--episode={many - 1}", "--packet=500")
    yield Row("`whatif` on that trace", whatif.seconds, "s", at_most(1))
    shutil.rmtree(large)

    captured = harness.scaled(200)
    cost = _run(captured, "--trace", harness.folder / "captures", "--pcap")
    yield Row("`run --trace --pcap`", _rate(captured, cost), RATE)


def traffic_rows(harness: Harness) -> Iterator[Row]:
    for write in (_write_table, _write_capture):
        for records in (1000, harness.scaled(1_000_000)):
            path = write(harness.folder, records)
            settings = (
                "--unset=users.0.rate_pps",
                "--unset=users.0.size_bytes",
                f"--set=users.0.trace={path}",
            )
            yield Row(
                f"`run`, 10 episodes from a {path.suffix} of {records:,} packets",
                _run(10, *settings).seconds,
                "s",
            )


def _run(episodes: int, *options: object, scenario: str = DOWNLINK, policy: str = "edf") -> Cost:
    return time_command("run", scenario, "--policy", policy, "--episodes", episodes, *options)


def _rate(episodes: int, cost: Cost) -> float:
    return episodes * PACKETS_AN_EPISODE / cost.seconds


def _scaling_rows(label: str, small: Cost, large: Cost) -> Iterator[Row]:
    yield Row(f"{label}: time", large.seconds / small.seconds, "times", at_most(10))
    yield Row(f"{label}: memory", large.megabytes / small.megabytes, "times", at_most(MEMORY_NOISE))


def _traffic(records: int) -> tuple[np.ndarray, np.ndarray]:
    """Times in microseconds, and sizes."""
    random = np.random.default_rng(0)
    return random.integers(1, 26_000, records).cumsum(), random.integers(375, 3000, records)


def _write_table(folder: Path, records: int) -> Path:
    times_us, sizes = _traffic(records)
    path = folder / "traffic.csv"
    np.savetxt(
        path, np.column_stack([times_us / 1e6, sizes]), "%.6f,%d", header="time_s,size_bytes", comments=""
    )
    return path


def _write_capture(folder: Path, records: int) -> Path:
    """A classic pcap of Ethernet frames, cut to their first 64 bytes as ``tcpdump -s 64`` would."""
    times_us, sizes = _traffic(records)
    frames = np.zeros((records, 4 + 64 // 4), "<u4")
    frames[:, :4] = np.column_stack([*np.divmod(times_us, 10**6), np.full(records, 64), sizes])
    header = np.array([0xA1B2C3D4, 2 | 4 << 16, 0, 0, 64, 1], "<u4")
    path = folder / "traffic.pcap"
    path.write_bytes(header.tobytes() + frames.tobytes())
    return path
