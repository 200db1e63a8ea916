"""What a worker does with a cell."""

import functools
import io
import os
import pickle
import signal
import sys
import tempfile
import threading
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm
lazy from distributed import get_worker

from ns3sched.bridge.process import SimulatorProcess
from ns3sched.checksums import checksums
from ns3sched.errors import SimulatorError, UserError
from ns3sched.experiments.comparison import compare
from ns3sched.experiments.evaluate import play_policies
from ns3sched.experiments.sweep.cell import (
    EPISODES,
    TRAINING,
    Baseline,
    Carried,
    InPlace,
    Job,
    Outcome,
    files_under,
    write_files,
)
from ns3sched.experiments.sweep.provenance import Versions, require_versions
lazy from ns3sched.agents.training import train

# Agents seed torch and NumPy for the whole process, so two cells in one would spoil each other's results.
_one_cell_at_a_time = threading.Lock()


def serve(versions: Versions, packed: bytes, bulk: dict[str, bytes]) -> bytes:
    """Train and score on one core, and give the pickled outcome.

    :param packed: a pickled job
    :param bulk: its large parts, which cells share, by their persistent ids
    """

    class Unpacker(pickle.Unpickler):
        persistent_load = staticmethod(functools.cache(lambda name: pickle.loads(bulk[name])))

    # Dask clears a worker's own folder even after a kill.
    with _one_cell_at_a_time, tempfile.TemporaryDirectory(dir=get_worker().local_directory) as scratch:
        require_versions(versions)
        job = Unpacker(io.BytesIO(packed)).load()
        policy = job.cell.policy
        users_code = job.cell.local or (isinstance(policy, Carried) and policy.entry != ".")
        outcome = (_play_in_a_new_process if users_code else _play)(job, Path(scratch))
        # The simulator may have been rebuilt during hours of training.
        require_versions(versions)
        return pickle.dumps(outcome)


def _play_in_a_new_process(job: Job, scratch: Path) -> Outcome:
    """As under ``run``, the user's code meets no module or state that an earlier cell left."""
    exchange = scratch / "exchange"
    exchange.write_bytes(pickle.dumps(job))
    command = [sys.executable, "-P", "-m", __name__, str(exchange)]
    process = SimulatorProcess(command, cwd=None if job.cell.local else scratch, show_output=True)
    try:
        status = process.exit_status()
    finally:
        process.stop()
    if status or isinstance(outcome := pickle.loads(exchange.read_bytes()), Job):
        raise SimulatorError(f"the policy's process ended with status {status}{process.describe_output()}")
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _play(job: Job, scratch: Path) -> Outcome:
    # The default lock is a semaphore, which a stopped worker would leak with a warning.
    tqdm.set_lock(threading.RLock())
    cell, results, cpu_seconds = job.cell, scratch / "results", 0.0
    match cell.policy:
        case Baseline(policy) | InPlace(policy):
            pass
        case Carried(entry, files):
            write_files(scratch / "policy", files)
            policy = f"{scratch}/policy/{entry}"
        case _:
            policy = str(results / TRAINING)
            cpu_seconds = _train(job, results / TRAINING)
    tune = isinstance(cell.policy, Baseline) and cell.policy.tune
    played = play_policies(
        cell.point.scenario,
        {cell.policy_name: policy},
        tune=tune,
        episodes=cell.episodes,
        seed=cell.seed,
        pool=cell.pool,
        csv=results / EPISODES,
        progress=False,
        processes=1,
    )
    (result,) = compare([each.score() for each in played])
    written = checksums(results, files_under(results))
    known = {name: checksum for name, checksum in written.items() if checksum in job.recordings}
    files = {name: (results / name).read_bytes() for name in written.keys() - known}
    return Outcome(result, round(cpu_seconds, 2), files, known)


def _train(job: Job, out: Path) -> float:
    """Make the training folder, and give the CPU seconds of this process and its simulators."""
    scenario = job.cell.point.scenario.on_fast_model()
    if job.trained:
        out.mkdir(parents=True)
        scenario.save(out)
        write_files(out, job.trained)
        return 0

    # Before the clock starts, or a worker's first training would seem the slowest.
    import ns3sched.agents.base  # noqa: F401

    started = sum(os.times()[:4])
    recipe = asdict(job.cell.policy)
    train(scenario, out=out, seed=job.cell.seed, progress=False, plot=False, processes=1, **recipe)
    return sum(os.times()[:4]) - started


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # Local workers block some.
    _exchange = Path(sys.argv[1])
    _outcome: Outcome | Exception
    try:
        _outcome = _play(pickle.loads(_exchange.read_bytes()), _exchange.parent)
    except (UserError, SimulatorError) as error:
        _outcome = error
    _exchange.write_bytes(pickle.dumps(_outcome))
