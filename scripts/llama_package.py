"""Print the path of llama-cpp-python's unpacked source, or of a wheel built for this CPU.

Both are made once and kept in the user's cache folder, since the build takes about ten minutes.
Only the standard library is used: this runs before anything is installed.
"""

import argparse
import hashlib
import os
import platform
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dtdr" / "build"


def requirement() -> str:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    return next(line for line in project["dependencies"] if line.startswith("llama-cpp-python=="))


def _folder(kind: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    return CACHE / f"{requirement().replace('==', '-')}-{kind}"


def _pip(*arguments: str | Path, **environment: str) -> None:
    command = [sys.executable, "-m", "pip", *arguments]
    if subprocess.run(command, stdout=sys.stderr, env=os.environ | environment).returncode:
        sys.exit(f"pip {arguments[0]} failed for {requirement()}; its output is above.")


def source() -> Path:
    folder = _folder("source")
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _pip(
                "download", "-q", "--no-deps", "--no-binary", "llama-cpp-python", "-d", scratch, requirement()
            )
            (archive,) = Path(scratch).glob("*.tar.gz")
            with tarfile.open(archive) as package:
                package.extraction_filter = getattr(tarfile, "data_filter", None)
                package.extractall(scratch)
            (Path(scratch) / archive.name.removesuffix(".tar.gz")).rename(folder)
    return folder


def _cpu() -> str:
    """The instructions that a native build may use."""
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True)
    flags = re.search(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return flags[1] if flags else platform.processor()


def wheel_folder() -> Path:
    target = (_cpu(), platform.libc_ver(), os.environ.get("CMAKE_ARGS", ""))
    return _folder(f"{platform.machine()}-{hashlib.sha256(repr(target).encode()).hexdigest()[:12]}")


def wheel() -> Path:
    folder = wheel_folder()
    if not folder.is_dir():
        print("Building llama.cpp for this CPU, once. On two cores this takes ten minutes.", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            flags = f"-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF {os.environ.get('CMAKE_ARGS', '')}"
            _pip("wheel", "--no-deps", "-w", Path(scratch) / "wheel", source(), CMAKE_ARGS=flags)
            (Path(scratch) / "wheel").rename(folder)
    return next(folder.glob("*.whl"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["source", "wheel"])
    print(source() if parser.parse_args().what == "source" else wheel())
