import contextlib
import csv
import json
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from distributed import Client

import ns3sched
from dask_clusters import loopback_cluster, plain_scheduler
from ns3sched.cli import main
from ns3sched.errors import UserError
from ns3sched.experiments.sweep.folder import open_sweep_folder
from ns3sched.scenario import bundled_scenarios

SMALL = """
scenarios = ["mine.toml"]
baselines = ["edf", "good-only"]
seeds = 2
episodes = 3
[set]
packets = 200
[grid]
load = [1, 2]
"""


@pytest.fixture(scope="module")
def scheduler():
    with loopback_cluster(1) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def sweep(tmp_path, scheduler, capsys):
    """Run a sweep's text into tmp_path/out, and give its JSON and what it said."""
    (tmp_path / "mine.toml").write_text(bundled_scenarios()["downlink-busy"].read_text())

    def run(text, *, status=0, out="out", where=("--scheduler", scheduler)):
        (tmp_path / "sweep.toml").write_text(text)
        code = main(["sweep", str(tmp_path / "sweep.toml"), "--out", str(tmp_path / out), "--json", *where])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return json.loads(printed.out or "{}"), printed.err

    return run


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_each_row_is_what_run_gives_and_the_summary_pools_the_seeds(sweep, tmp_path):
    report, _ = sweep(SMALL)
    rows = rows_of(tmp_path / "out/results.csv")
    assert len(rows) == 8
    for row in rows:
        overrides = {"packets": 200, "load": int(row["load"])}
        direct = ns3sched.evaluate(
            "downlink-busy", row["policy"], episodes=3, seed=int(row["seed"]), overrides=overrides
        )
        assert int(row["on_time"]) == direct["on_time"][0]
    for pooled, first, second in zip(report["results"], rows[::2], rows[1::2], strict=True):
        assert pooled["miss_rate"] == pytest.approx(
            1 - (int(first["on_time"]) + int(second["on_time"])) / 1200
        )
        assert pooled["miss_rate_low"] < pooled["miss_rate"] < pooled["miss_rate_high"]
    assert (tmp_path / "out/miss-rate.png").read_bytes().startswith(b"\x89PNG")


def test_a_second_start_plays_only_what_is_missing_or_changed(sweep, tmp_path):
    sweep(SMALL)
    wider = SMALL.replace("[1, 2]", "[1, 2, 3]")
    report, said = sweep(wider)
    assert (report["played"], report["reused"]) == (4, 8)
    assert "changed" not in said
    before = (tmp_path / "out/results.csv").read_text()

    scenario = tmp_path / "mine.toml"
    scenario.write_text("# Only a comment.\n" + scenario.read_text())
    assert sweep(wider)[0]["played"] == 0
    scenario.write_text(scenario.read_text().replace("bad_mbps = 2", "bad_mbps = 1"))
    report, said = sweep(wider)
    assert (report["played"], report["reused"]) == (12, 0)
    assert "changed in 12 of the cells" in said
    assert (tmp_path / "out/earlier/1/results.csv").read_text() == before
    assert (tmp_path / "out/results.csv").read_text() != before


def test_a_failed_cell_stops_no_other(sweep, tmp_path):
    report, said = sweep(SMALL.replace("[1, 2]", "[-1, 2]"), status=2)
    assert "4 of 8 cells failed" in said
    assert all("load = -1" in label for label in report["failed"])
    assert [row["load"] for row in rows_of(tmp_path / "out/results.csv")] == ["2"] * 4


def test_a_trained_agent_is_the_one_that_train_gives_and_can_be_swept(sweep, tmp_path):
    from ns3sched.agents.training import train

    train(
        tmp_path / "mine.toml",
        "ppo",
        tmp_path / "$own_$",
        steps=512,
        seed=1,
        plot=False,
        settings={"worlds": 4},
    )
    sweep(
        'scenarios = ["mine.toml"]\nbaselines = []\npolicies = ["$own_$"]\nagents = ["ppo"]\n'
        "seeds = [0, 1]\nepisodes = 1\n[training]\nsteps = 512\nsettings = { worlds = 4 }"
    )
    rows = {(row["policy"], row["seed"]): row for row in rows_of(tmp_path / "out/results.csv")}
    assert rows["ppo", "1"]["on_time"] == rows["$own_$", "1"]["on_time"]
    kept = tmp_path / "out/cells" / rows["ppo", "1"]["cell"] / "training"
    weights = [next(folder.glob("*.safetensors")).read_bytes() for folder in (kept, tmp_path / "$own_$")]
    assert weights[0] == weights[1]


def test_other_results_and_other_sweeps_are_kept_out(sweep, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/results.csv").write_text("mine")
    assert "not empty" in sweep(SMALL, out="notes", status=2)[1]
    assert (tmp_path / "notes/results.csv").read_text() == "mine"
    with open_sweep_folder(tmp_path / "out", []):
        assert "another sweep is running" in sweep(SMALL, status=2)[1]
    (tmp_path / "out/sweep.json").write_text('{"format": 3}')
    with pytest.raises(UserError, match="upgrade"), open_sweep_folder(tmp_path / "out", []):
        pass


KILLED = """
import os, time
from pathlib import Path

def last_allowed(observations, masks):
    gate = Path(os.environ.get("GATE", "no gate"))
    if gate.is_dir():
        (gate / str(os.getppid())).touch()
        while not (gate / "open").exists():
            time.sleep(0.01)
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
"""


def test_losing_a_worker_and_the_users_files_midway_gives_the_local_results(sweep, tmp_path):
    text = SMALL.replace(
        "seeds = 2", 'policies = ["policy.py:last_allowed"]\nself_contained = true\nseeds = 1'
    ).replace(
        "[set]", 'unset = ["users.0.rate_pps", "users.0.size_bytes"]\n[set]\n"users.0.trace" = "traffic.csv"'
    )
    (tmp_path / "traffic.csv").write_text("time_s,size_bytes\n0,900\n0.004,1500\n0.03,2500\n")
    (tmp_path / "policy.py").write_text(KILLED)
    gate = tmp_path / "gate"
    gate.mkdir()

    def kill_a_busy_worker():
        deadline = time.monotonic() + 120
        while not (busy := list(gate.iterdir())) and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(int(busy[0].name), signal.SIGKILL)
        for name in ("traffic.csv", "policy.py", "mine.toml"):
            (tmp_path / name).unlink()
        (gate / "open").touch()

    sweep(text, out="local", where=("--workers", "1"))
    with plain_scheduler() as address, Client(address, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        environment = os.environ | {"GATE": str(gate), "TMPDIR": str(tmp_path)}
        workers = [subprocess.Popen(command, cwd=gate, env=environment) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            threading.Thread(target=kill_a_busy_worker, daemon=True).start()
            sweep(text, out="remote", where=("--scheduler", address))
            assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    for name in ("results.csv", "summary.csv"):
        assert (tmp_path / "remote" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


def test_sigterm_leaves_no_process_and_no_scratch_file(tmp_path):
    (tmp_path / "policy.py").write_text(KILLED)
    (tmp_path / "sweep.toml").write_text(
        'scenarios = ["downlink-busy"]\nbaselines = []\npolicies = ["policy.py:last_allowed"]\nepisodes = 1'
    )
    gate, scratch = tmp_path / "gate", tmp_path / "tmp"
    gate.mkdir()
    scratch.mkdir()
    command = [sys.executable, "-m", "ns3sched", "sweep", "sweep.toml", "--out=out", "--workers=1"]
    environment = os.environ | {"GATE": str(gate), "TMPDIR": str(scratch)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, process_group=0
    ) as sweep:
        while not any(gate.iterdir()):
            assert sweep.poll() is None
            time.sleep(0.05)
        family = psutil.Process(sweep.pid).children(recursive=True)
        os.killpg(sweep.pid, signal.SIGTERM)
        said = sweep.communicate()[1]
    assert sweep.returncode == 128 + signal.SIGTERM
    assert b"Traceback" not in said and b"Warning" not in said
    deadline = time.monotonic() + 60
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, process.cmdline()
                time.sleep(0.05)
    assert not [path for path in scratch.rglob("*") if path.is_file() and not path.name.endswith("lock")]
    assert sorted(path.name for path in (tmp_path / "out").rglob("*")) == ["cells", "sweep.json"]
