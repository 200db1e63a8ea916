"""The rows of whole commands, timed from the outside with their start-up."""

from functools import partial
from inspect import getsource
from pathlib import Path

import numpy as np

import ns3sched
from ns3sched.bench import timing
from ns3sched.bench.environments import first_allowed
from ns3sched.bench.timing import DOWNLINK, PACKETS_AN_EPISODE, STREAMS, Bench, Cost, Rows, time_command

RATE = "packets/s"


def time_run(
    episodes: int, *options: str, scenario: str = DOWNLINK, policy: object = "edf", trace: Path | None = None
) -> Cost:
    arguments = ["run", scenario, "--policy", policy, "--episodes", episodes, *options]
    return time_command(*arguments, *(["--trace"] if trace else []), writes=trace)


def packet_rate(episodes: int, cost: Cost) -> float:
    return episodes * PACKETS_AN_EPISODE / cost.seconds


def run_rows(bench: Bench) -> Rows:
    yield "`run`, all baselines, 10 episodes", time_command("run", DOWNLINK, "--episodes=10").seconds, "s"
    few, many = bench.scaled(1000), bench.scaled(10_000)
    large = time_run(many)
    yield "`run`, `edf`, 10,000 episodes", packet_rate(many, large), RATE
    crowded = time_run(many, *(f"--set={key}={value}" for key, value in timing.MANY_USERS.items()))
    yield "`run`, 64 users", packet_rate(many, crowded), RATE
    on_streams = partial(time_run, scenario=STREAMS, policy="channel-edf")
    yield "`run`, streams", packet_rate(few, on_streams(few)), RATE
    clarke = on_streams(bench.scaled(200), "--set=fading=clarke", "--set=doppler_hz=13.9")
    yield "`run`, streams, Clarke fading", packet_rate(bench.scaled(200), clarke), RATE
    for stack, count in (("fast", few), ("lte", bench.scaled(10))):
        cost = time_run(
            count, f"--stack={stack}", f"--set=packets={PACKETS_AN_EPISODE}", scenario="cell-xr", policy="pf"
        )
        yield f"`run`, cell, `--stack {stack}`", packet_rate(count, cost), RATE
    rule = bench.folder / "rule.py"
    rule.write_text(f"import numpy as np\n{getsource(first_allowed)}edf = lambda _, m: first_allowed(m)\n")
    function = time_run(2 * few, policy=f"{rule}:edf")
    yield "`run`, EDF as a Python function", packet_rate(2 * few, function), RATE
    yield from _growth("`run`, 10 times the episodes", time_run(few), large)
    short, long = (time_run(2, f"--set=packets={count * PACKETS_AN_EPISODE // 2}") for count in (few, many))
    yield from _growth("`run`, 10 times the packets an episode", short, long)


def trace_rows(bench: Bench) -> Rows:
    few, many, trace = bench.scaled(1000), bench.scaled(10_000), bench.folder / "trace"
    small = time_run(few, trace=trace)
    yield "`analyze`, 1,000,000 packets", time_command("analyze", trace).seconds, "s"
    large = time_run(many, trace=trace)
    yield "`run --trace`, 10,000 episodes", packet_rate(many, large), RATE
    yield from _growth("`run --trace`, 10 times the episodes", small, large)
    yield from _costs("`analyze`, 10,000,000 packets", time_command("analyze", trace))
    yield "`analyze`, 10,000,000 packets: report", (trace / "report.html").stat().st_size / 1e6, "MB"
    whatif = time_command("whatif", trace, "--policy=edf", f"--episode={many - 1}", "--packet=500")
    yield "`whatif` on that trace", whatif.seconds, "s"
    captured = bench.scaled(200)
    yield "`run --trace --pcap`", packet_rate(captured, time_run(captured, "--pcap", trace=trace)), RATE


def extreme_rows(bench: Bench) -> Rows:
    # At ten times the load and with distant deadlines, nearly every packet joins the queue and stays there.
    long_queues = {
        DOWNLINK: {"users.0.buffer_packets": 100_000, "users.0.deadline_ms": 1e6},
        STREAMS: {"deadline_ms": 1e7},
    }
    for scenario, overrides in long_queues.items():
        play = partial(ns3sched.evaluate, scenario, episodes=1, progress=False)
        for baseline in play()["policy"]:
            short, long = (
                timing.median_seconds(
                    partial(play, baseline, overrides=overrides | {"load": 10, "packets": packets})
                )
                for packets in (bench.scaled(10_000), bench.scaled(100_000))
            )
            yield f"`{baseline}` on `{scenario}`, 10 times the queue: time", long / short, "times"
    trace = bench.folder / "extreme"
    idle = time_run(1, "--set=load=1e-6", "--set=packets=10", trace=trace)
    yield from _costs("`run --trace`, 10 packets at `load=1e-6`", idle)
    overload = ("load=3", "users.0.buffer_packets=1000", "users.0.deadline_ms=1000")
    time_run(1, *(f"--set={each}" for each in (*overload, f"packets={bench.scaled(2000)}")), trace=trace)
    whatif = time_command(
        "whatif", trace, "--policy=edf", "--episode=0", f"--packet={bench.scaled(2000) * 3 // 4}"
    )
    yield from _costs("`whatif` on a packet in a long queue", whatif)


def traffic_rows(bench: Bench) -> Rows:
    for records in (1000, 1_000_000):
        for path in _write_recordings(bench.folder, max(10, bench.scaled(records))):
            unset = "--unset=users.0.rate_pps", "--unset=users.0.size_bytes"
            cost = time_run(10, *unset, f"--set=users.0.trace={path}")
            yield f"`run`, 10 episodes from a {path.suffix} of {records:,} packets", cost.seconds, "s"


def sweep_rows(bench: Bench) -> Rows:
    file, out = bench.folder / "sweep.toml", bench.folder / "sweep"
    file.write_text(
        f'scenarios = ["{DOWNLINK}"]\nbaselines = ["edf", "last-chance"]\nseeds = 5\n'
        f"episodes = {bench.scaled(200)}\n[grid]\nload = [0.5, 1.0, 1.5]\n"
    )
    yield "`sweep`, 30 cells of 200 episodes", time_command("sweep", file, "--out", writes=out).seconds, "s"
    yield "`sweep` again, with nothing left to play", time_command("sweep", file, "--out", out).seconds, "s"


def _costs(label: str, cost: Cost) -> Rows:
    yield f"{label}: time", cost.seconds, "s"
    yield f"{label}: memory", cost.megabytes, "MB"


def _growth(label: str, small: Cost, large: Cost) -> Rows:
    yield f"{label}: time", large.seconds / small.seconds, "times"
    yield f"{label}: memory", large.megabytes / small.megabytes, "times"


def _write_recordings(folder: Path, records: int) -> tuple[Path, Path]:
    """The same packets as a table, and as a classic pcap of Ethernet frames cut to 64 bytes."""
    random = np.random.default_rng(0)
    times_us, sizes = random.integers(1, 26_000, records).cumsum(), random.integers(375, 3000, records)
    table, capture = folder / "traffic.csv", folder / "traffic.pcap"
    np.savetxt(table, np.c_[times_us / 1e6, sizes], "%.6f,%d", header="time_s,size_bytes", comments="")
    frames = np.zeros((records, 4 + 64 // 4), "<u4")
    frames[:, :4] = np.column_stack([*np.divmod(times_us, 10**6), np.full(records, 64), sizes])
    capture.write_bytes(np.array([0xA1B2C3D4, 2 | 4 << 16, 0, 0, 64, 1], "<u4").tobytes() + frames.tobytes())
    return table, capture
