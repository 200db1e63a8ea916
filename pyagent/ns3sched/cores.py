"""How many processes can work at once."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may use, within the CPU quota of its container or job.

    :param root: where ``proc`` and ``sys`` are mounted
    """
    # Dask can tell too, but importing it would cost every command a tenth of a second.
    return min([len(os.sched_getaffinity(0)), *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Of our control group and those above it, in cores. A container sees its own group at the top."""
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for level in (own := Path(group.lstrip("/")), *own.parents):
                folder = root / "sys/fs/cgroup" / controllers / level
                with contextlib.suppress(OSError):
                    quota, period = " ".join((folder / file).read_text() for file in files).split()
                    if quota.isdecimal():  # No limit is "max", or -1 in version 1.
                        yield math.ceil(int(quota) / int(period))
