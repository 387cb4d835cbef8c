"""How many threads this process should run."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path("/")


def usable_cores(root: Path = ROOT) -> int:
    """Fast physical cores that affinity and the cgroup quota allow.

    llama.cpp's threads wait for each other at every operation, so one that sits on a slow or shared
    core holds up all the rest.
    """
    if sys.platform == "darwin":
        return _mac_cores()
    if not hasattr(os, "sched_getaffinity"):
        return max(1, (os.cpu_count() or 2) // 2)
    return min(_fast_cores(root, os.sched_getaffinity(0)), allowed_cores(root))


def allowed_cores(root: Path = ROOT) -> int:
    """The most threads that can run at once, fast or not."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(min([cpus, *_quotas(root)])))


def read_system_file(path: Path) -> str:
    """Empty where the kernel has no such file or hides it, as Android does."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def cgroup_folders(root: Path, controller: str) -> list[Path]:
    """This process's cgroup and all above it, in either version: a limit on any of them binds."""
    folders = []
    for line in read_system_file(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / "sys/fs/cgroup" / (controller if controllers else "")
            group = Path(name.lstrip("/"))
            folders += [mount / level for level in (group, *group.parents)]
    return folders


def _quotas(root: Path) -> list[float]:
    quotas = []
    for folder in cgroup_folders(root, "cpu"):
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        words = " ".join(read_system_file(folder / name) for name in names).split()
        if len(words) == 2 and words[0].isdigit():
            quotas.append(int(words[0]) / int(words[1]))
    return quotas


def _fast_cores(root: Path, allowed: set[int]) -> int:
    capacities = {}
    for cpu in allowed:
        folder = root / f"sys/devices/system/cpu/cpu{cpu}"
        core = read_system_file(folder / "topology/thread_siblings_list") or str(cpu)
        capacity = read_system_file(folder / "cpu_capacity")
        capacities[core] = int(capacity or read_system_file(folder / "cpufreq/cpuinfo_max_freq") or 1)
    # A phone's middle cores have about 0.7 of its prime core's capacity, and its little ones under 0.5.
    return sum(capacity >= 0.6 * max(capacities.values()) for capacity in capacities.values())


def _mac_cores() -> int:
    command = ["/usr/sbin/sysctl", "-in", "hw.perflevel0.physicalcpu", "hw.physicalcpu"]
    return int(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[0])
