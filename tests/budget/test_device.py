"""Reading other machines' /proc and /sys, laid out in a folder."""

import os
import subprocess
import sys

import pytest

from dtdr.budget.device import available_mb, usable_cores
from dtdr.files import MB
from dtdr.llm import native
from dtdr.llm.instructions import cpu_features, unsupported, unused

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's files")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def make(files: dict[str, object], cpus=range(16)):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(cpus))
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        return tmp_path

    return make


def per_cpu(name: str, values: list) -> dict[str, object]:
    return {f"sys/devices/system/cpu/cpu{cpu}/{name}": value for cpu, value in enumerate(values)}


@pytest.mark.parametrize(
    ("files", "cpus", "cores"),
    [
        ({}, range(16), 16),
        ({}, [3, 7], 2),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "200000 100000"}, range(16), 2),
        ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "50000 100000"}, range(16), 1),
        (
            {
                "proc/self/cgroup": "0::/pod/app",
                "sys/fs/cgroup/pod/app/cpu.max": "max 100000",
                "sys/fs/cgroup/pod/cpu.max": "350000 100000",
            },
            range(16),
            3,
        ),
        (
            {
                "proc/self/cgroup": "4:cpu,cpuacct:/docker/abc",
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us": 200000,
                "sys/fs/cgroup/cpu/cpu.cfs_period_us": 100000,
            },
            range(16),
            2,
        ),
        (per_cpu("cpu_capacity", [414] * 4 + [1024] * 4), range(8), 4),
        (per_cpu("cpu_capacity", [414] * 4 + [1024] * 4), range(3), 3),
        (per_cpu("topology/thread_siblings_list", ["0,2", "1,3"] * 2), range(4), 2),
    ],
)
def test_threads_follow_affinity_quota_and_fast_cores(machine, files, cpus, cores):
    assert usable_cores(machine(files, cpus)) == cores


def test_a_cgroup_limit_binds_and_its_page_cache_counts_as_free(machine):
    files = {
        "proc/self/cgroup": "0::/app",
        "sys/fs/cgroup/app/memory.max": 200 * MB,
        "sys/fs/cgroup/app/memory.current": 150 * MB,
        "sys/fs/cgroup/app/memory.stat": f"anon {110 * MB}\ninactive_file {40 * MB}",
    }
    assert available_mb(machine(files)) == 90


def test_a_build_is_compared_with_the_cpu(machine):
    apple_build, portable_build = {"NEON", "FP16_VA", "DOTPROD", "MATMUL_INT8", "OPENMP"}, {"NEON"}
    pi_4 = cpu_features(machine({"proc/cpuinfo": "Features\t: fp asimd evtstrm crc32 cpuid"}))
    pi_5 = cpu_features(machine({"proc/cpuinfo": "Features\t: fp asimd fphp asimdhp asimdrdm asimddp"}))
    assert unsupported(apple_build, pi_4) == ["DOTPROD", "FP16_VA", "MATMUL_INT8"]
    assert (unsupported(portable_build, pi_4), unused(portable_build, pi_4)) == ([], [])
    assert unused(portable_build, pi_5) == ["DOTPROD"]
    assert unsupported(apple_build, None) == []


def test_a_build_for_a_newer_cpu_is_refused_with_the_cure():
    if not (missing := unsupported(native.built_features(), set())):
        pytest.skip("every CPU runs this build")
    program = (
        "import dtdr.llm.instructions as i; i.cpu_features = set; from dtdr.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", program, "doctor"], capture_output=True, text=True)
    assert done.stderr.startswith(f"dtdr: llama.cpp was built for a CPU with {', '.join(missing)}, which")
    assert "pip install" in done.stderr
