"""How many processors this process may keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath


def usable_processors(root: str = "/") -> int:
    """The least that CPU affinity and the control groups allow. `root` holds `proc` and `sys`."""
    has_affinity = hasattr(os, "sched_getaffinity")
    allowed = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min([allowed, *_limits(root)])


@cache
def _limits(root: str) -> list[int]:
    return [math.ceil(quota) for quota in _quotas(root)]


def _quotas(root: str) -> Iterator[float]:
    """A group's quota binds the groups under it. A container sees its own group as the topmost."""
    for line in _read(root, "proc/self/cgroup").splitlines():
        _, controllers, path = [*line.split(":", 2), "", ""][:3]
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        mount = "sys/fs/cgroup/cpu" if controllers else "sys/fs/cgroup"
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            text = " ".join(_read(root, mount, str(folder), name) for name in files)
            with suppress(ValueError):  # there is no such file, or it says "max"
                quota, period = map(int, text.split())
                if quota > 0 and period > 0:
                    yield quota / period


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
