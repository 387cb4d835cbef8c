"""This device's memory and cores."""

import ctypes
from pathlib import Path

import psutil

from dtdr.files import MB
from dtdr.llm.cores import ROOT, allowed_cores, cgroup_folders, read_system_file, usable_cores

__all__ = ["allowed_cores", "available_mb", "peak_rss_mb", "rss_mb", "usable_cores"]

# The limit, the usage, and the part of the usage that the kernel can reclaim, for cgroup v2 and v1.
_CGROUP_FILES = [
    ("memory.max", "memory.current", ("active_file", "inactive_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
]


def rss_mb() -> float:
    """After returning freed memory to the system. glibc keeps about 10 MB from loading a retriever."""
    if psutil.LINUX and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
    return psutil.Process().memory_info().rss / MB


def peak_rss_mb() -> float:
    if psutil.LINUX:  # getrusage would include the peak of the parent that started us.
        return _numbers(ROOT / "proc/self/status")["VmHWM:"] / 1024
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset / MB
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (MB if psutil.MACOS else 1024)


def available_mb(root: Path = ROOT) -> float:
    """What this process could still take without swapping or passing a cgroup's limit."""
    room = [psutil.virtual_memory().available]
    for folder in cgroup_folders(root, "memory"):
        for limit_file, usage_file, reclaimable in _CGROUP_FILES:
            if (limit := read_system_file(folder / limit_file)).isdigit():
                figures = _numbers(folder / "memory.stat")
                used = int(read_system_file(folder / usage_file) or 0)
                room.append(int(limit) - used + sum(figures.get(key, 0) for key in reclaimable))
    return max(0, min(room)) / MB


def _numbers(path: Path) -> dict[str, int]:
    rows = (line.split() for line in read_system_file(path).splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}
