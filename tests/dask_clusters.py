"""Real Dask schedulers on loopback. Starting a worker process is slow, so these keep theirs in this one."""

import contextlib
import subprocess
import sys

from distributed import LocalCluster

WITHOUT_NS3SCHED = """
import sys
sys.modules["ns3sched"] = None
from distributed import LocalCluster
with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@contextlib.contextmanager
def plain_scheduler():
    """The address of a scheduler that cannot import ns3sched, and has no worker."""
    command = [sys.executable, "-c", WITHOUT_NS3SCHED]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()


def loopback_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
