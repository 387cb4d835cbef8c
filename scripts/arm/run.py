"""Pack dtdr for aarch64, run it under qemu-user, and compare its rankings and a generation with this CPU's.

This shows correctness, not speed. It needs a Debian host, whose arm64 Python is unpacked in FOLDER.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from dtdr.paths import shipped
from dtdr.shipping.pack import build_pack

SCRIPTS = Path(__file__).resolve().parents[1]
MODEL = "smollm2-135m"
CPU = "cortex-a72"  # A Raspberry Pi 4's.
CPU_INFO = (
    "Features\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    "CPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n"
)
MIN_SAME_BEST = 0.95

# Every 64-bit ARM CPU runs this build. -O1 halves the wait, and speed isn't what is checked.
CROSS_BUILD = (
    "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc "
    "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DGGML_NATIVE=OFF -DGGML_CPU_ARM_ARCH=armv8-a "
    "-DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS_RELEASE=-O1"
)
PLATFORMS = ("linux_aarch64", "manylinux2014_aarch64", *(f"manylinux_2_{n}_aarch64" for n in range(18, 37)))


def output(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
    if done.returncode:
        sys.exit(f"{done.stdout}{command[0]} ended with status {done.returncode}.")
    return done.stdout.strip()


def arm_python(folder: Path) -> Path:
    """apt keeps its lists and downloads in `folder`, so this needs no root and installs nothing."""
    root, state = folder / "root", folder / "apt"
    if not root.is_dir():
        for part in ("lists", "archives"):
            (state / part / "partial").mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        settings = {
            "APT::Architecture": "arm64",
            "APT::Architectures": "arm64",
            "APT::Install-Recommends": "false",
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
        }
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        output(*apt, "update")
        output(*apt, "install", "--download-only", "python3", "libstdc++6", "libgomp1")
        for package in (state / "archives").glob("*.deb"):
            output("dpkg-deb", "--extract", package, state / "root")
        if not (state / "root/lib").exists():  # From Debian 13 on.
            (state / "root/lib").symlink_to("usr/lib")
        (state / "root").rename(root)
    return (root / "usr/bin/python3").resolve()


def describe_cpus(root: Path) -> None:
    """Debian 12's qemu shows programs the host's /proc/cpuinfo, on which ONNX Runtime crashes."""
    (root / "proc").mkdir(exist_ok=True)
    cpus = [f"processor\t: {number}\n{CPU_INFO}\n" for number in range(os.cpu_count() or 1)]
    (root / "proc/cpuinfo").write_text("".join(cpus))


def install(folder: Path, version: str) -> None:
    """As for a real device: wheels for its platform, and a pack made from them."""
    build = [sys.executable, SCRIPTS / "llama_package.py", "wheel"]
    llama = output(*build, CMAKE_ARGS=CROSS_BUILD, _PYTHON_HOST_PLATFORM="linux-aarch64")
    needed = tomllib.loads((SCRIPTS.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    pip = [sys.executable, "-m", "pip", "--quiet"]
    target = ["--only-binary=:all:", f"--python-version={version}", *(f"--platform={p}" for p in PLATFORMS)]
    output(*pip, "download", *target, "--dest", folder / "wheels", llama, *needed)
    for stale in ("pack", "site"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    build_pack(folder / "pack", model=MODEL, profile="raspberry-pi-4", wheels=folder / "wheels")
    offline = ["--no-index", "--find-links", folder / "pack/wheels"]
    output(*pip, "install", *target, *offline, "--target", folder / "site", "dtdr")


def compare(here: dict, arm: dict) -> bool:
    print(f"{here['machine']} against {arm['machine']} ({CPU}; built with {' '.join(arm['built_with'])})\n")
    print("| method | steps | same best tool | largest difference in a probability |\n|---|---|---|---|")
    agreed = arm["machine"] == "aarch64"
    for method, steps in here["rankings"].items():
        pairs = list(zip(steps, arm["rankings"][method], strict=True))
        same = sum(max(ours, key=ours.get) == max(theirs, key=theirs.get) for ours, theirs in pairs)
        gap = max(abs(ours[name] - theirs[name]) for ours, theirs in pairs for name in ours)
        print(f"| {method} | {len(pairs)} | {same} | {gap:.3f} |")
        agreed &= same >= MIN_SAME_BEST * len(pairs)
    print(f"\n{MODEL} wrote {here['generation']} here and {arm['generation']} on ARM.")
    return agreed and "Paris" in json.loads(arm["generation"])["capital"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bundle", type=Path, default=shipped("models") / "assistant" / "bundle")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    python = arm_python(folder)
    describe_cpus(folder / "root")
    install(folder, python.name.removeprefix("python"))
    probe = [SCRIPTS / "arm/probe.py", arguments.bundle, MODEL]
    qemu = ["qemu-aarch64", "-cpu", CPU, "-L", folder / "root", python]
    here = output(sys.executable, *probe)
    arm = output(*qemu, *probe, PYTHONPATH=str(folder / "site"), DTDR_HOME=str(folder / "pack"))
    if not compare(json.loads(here), json.loads(arm)):
        sys.exit("ARM disagrees with this machine.")


if __name__ == "__main__":
    main()
