"""Playing cells on Dask workers, which share nothing with this process but the connection."""

import asyncio
import contextlib
import functools
import io
import itertools
import logging
import pickle
import queue
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any, Self

lazy import dask.config
lazy from distributed import Client, Future, LocalCluster
lazy from distributed.utils import silence_logging_cmgr

from ns3sched.cores import usable_cores
from ns3sched.errors import SimulatorError, UserError
from ns3sched.experiments.sweep.cell import Carried, Cell, Job, Outcome
from ns3sched.progress import progress_bar
from ns3sched.scenario import Recording

# A sweep may have a million cells, so the scheduler is not given all at once.
CELLS_IN_FLIGHT = 256
CONNECT_SECONDS = 10
LOCAL_CONFIG: dict[str, object] = {
    # Dask's default hands freed memory back at once, and training then spends its time on page faults.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    # Less of Dask's own monitoring, which would take its time from the cells' cores.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.scheduler.active-memory-manager.start": False,
    # A local worker's death is seen directly, and one that was only suspended must keep its cell.
    "distributed.scheduler.worker-ttl": None,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class Cluster(contextlib.AbstractContextManager["Cluster"]):
    """The workers of one or more sweeps. Nothing is started or contacted until a cell needs it.

    :param scheduler: a Dask scheduler's address; without one, and for local cells, workers start here
    :param workers: how many to start; by default, one for each core
    """

    def __init__(self, scheduler: str | None = None, workers: int | None = None) -> None:
        if scheduler is not None and workers is not None:
            raise UserError("a scheduler has its own workers: give --scheduler or --workers, not both")
        self._scheduler = scheduler
        self._workers = workers or usable_cores()
        self._resources = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def play(
        self, cells: Sequence[Cell], job_of: Callable[[Cell], Job], *, progress: bool
    ) -> Iterator[tuple[Cell, Outcome | Exception]]:
        """Yield each cell as it ends, with its outcome or what went wrong. Earlier cells start first.

        Dask plays the cells of a lost worker again on another.
        """
        running: dict[Future, tuple[Cell, Iterator[tuple[Cell, Future]]]] = {}
        ended: queue.SimpleQueue[Future] = queue.SimpleQueue()

        def submit(submissions: Iterator[tuple[Cell, Future]], count: int) -> None:
            for cell, future in itertools.islice(submissions, count):
                running[future] = cell, submissions
                future.add_done_callback(ended.put)

        for away in (True, False):
            if own := [cell for cell in cells if away == (self._scheduler is not None and not cell.local)]:
                client = self._remote if away else self._local
                submit(_submissions(client, own, job_of), max(CELLS_IN_FLIGHT, 2 * len(client.nthreads())))
        with progress_bar("sweep", len(cells), "cells", show=progress) as bar:
            while running:
                try:
                    future = ended.get(timeout=1)
                except queue.Empty:
                    bar.update(0)
                    continue
                if future.cancelled():
                    raise SimulatorError("the Dask scheduler is gone: start the sweep again to go on")
                cell, submissions = running.pop(future)
                yield cell, _outcome(future)
                future.release()
                bar.update()
                submit(submissions, 1)

    @functools.cached_property
    def _remote(self) -> Client:

        self._silence_dask()
        try:
            client = Client(self._scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise UserError(f"no Dask scheduler answers at {self._scheduler}: {error}") from error
        self._resources.enter_context(client)
        if not client.nthreads():
            print(f"{self._scheduler} has no worker yet: waiting for one.", file=sys.stderr)
        return client

    @functools.cached_property
    def _local(self) -> Client:
        self._silence_dask()
        # Started later, the tracker of semaphores would unblock the signals.
        resource_tracker.ensure_running()
        # Workers inherit this thread's mask, so these reach only us, and we stop a whole cluster.
        endings = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
        with ThreadPoolExecutor(1, "", signal.pthread_sigmask, (signal.SIG_BLOCK, endings)) as starter:
            return starter.submit(self._start_local_workers).result()

    def _silence_dask(self) -> None:
        """What fails reaches the user through a cell or an error, without Dask's tracebacks."""

        self._resources.enter_context(silence_logging_cmgr(logging.CRITICAL))

    def _start_local_workers(self) -> Client:

        self._resources.enter_context(dask.config.set(LOCAL_CONFIG))
        local = LocalCluster(
            n_workers=self._workers,
            threads_per_worker=1,
            memory_limit=None,
            host="127.0.0.1",
            # Dask runs whatever it is sent. Keys made for this run keep the host's other users out.
            security=True,
            # Even without a dashboard Dask serves HTTP, by default on a fixed port.
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        self._resources.enter_context(local)
        self._resources.callback(_stop_workers_at_once, local)
        return self._resources.enter_context(Client(local, set_as_default=False))


def _stop_workers_at_once(cluster: LocalCluster) -> None:
    """Closing the cluster would give a busy worker seconds to finish a cell that nobody will keep."""

    async def stop() -> None:
        closing = (nanny.close(timeout=0.5) for nanny in cluster.workers.values())
        await asyncio.gather(*closing, return_exceptions=True)

    cluster.sync(stop)


def _submissions(
    client: Client, cells: Sequence[Cell], job_of: Callable[[Cell], Job]
) -> Iterator[tuple[Cell, Future]]:
    """Submit a cell at each step, in a form that the scheduler can open without ns3sched."""
    sent: dict[int, Future] = {}

    # Defined in here, it travels as code and not as a name to import.
    def cell_task(*arguments: Any) -> bytes:
        try:
            from ns3sched.experiments.sweep.worker import serve
        except ImportError as error:
            raise ImportError(f"a worker lacks this version of ns3sched: {error}") from None
        return serve(*arguments)

    class Packer(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            if not isinstance(part, Recording | Carried):
                return None
            if id(part) not in sent:
                # Scattered data would be lost with its worker. A task can be run again.
                with warnings.catch_warnings(action="ignore"):  # That it is large.
                    sent[id(part)] = client.submit(bytes, pickle.dumps(part), priority=1, pure=False)
            bulk[str(id(part))] = sent[id(part)]
            return str(id(part))

    for place, cell in enumerate(cells):
        bulk: dict[str, Future] = {}
        Packer(packed := io.BytesIO()).dump(job_of(cell))
        yield (
            cell,
            client.submit(cell_task, cell.versions, packed.getvalue(), bulk, priority=-place, pure=False),
        )


def _outcome(future: Future) -> Outcome | Exception:
    try:
        return pickle.loads(future.result())
    except Exception as error:
        return error
