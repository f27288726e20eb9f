"""How many cores this process may use."""

import math
import os
from pathlib import Path

MAX_THREADS = 8  # that one video can keep busy
_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # a container sees every core, but gets only this share


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    quota, period = _QUOTA.read_text().split() if _QUOTA.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))
