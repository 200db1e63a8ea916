"""Real Dask schedulers on loopback. Starting a worker process is slow, so these keep theirs in this one."""

from distributed import LocalCluster


def loopback_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
