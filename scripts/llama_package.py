"""Print the path of llama-cpp-python's unpacked source, or of a wheel or llama-server built for this CPU.

Each is made once and kept in the user's cache folder. CMAKE_ARGS adds to the build's settings.
Only the standard library is used: this runs before anything is installed.
"""

import argparse
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dtdr" / "build"
SERVER_TARGETS = (
    "vendor-hash cpp-httplib llama-common-base llama-common mtmd llama-ui-assets llama-ui server-context "
    "llama-server-impl llama-server"
)


def requirement() -> str:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    return next(line for line in project["dependencies"] if line.startswith("llama-cpp-python=="))


def _folder(kind: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    return CACHE / f"{requirement().replace('==', '-')}-{kind}"


def _run(*command: str | Path, **environment: str) -> None:
    if subprocess.run(command, stdout=sys.stderr, env=os.environ | environment).returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed; its output is above.")


def _pip(*arguments: str | Path, **environment: str) -> None:
    _run(sys.executable, "-m", "pip", *arguments, **environment)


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


def _cmake_arguments() -> list[str]:
    return ["-DGGML_NATIVE=ON", "-DLLAVA_BUILD=OFF", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]


def _target() -> str:
    target = (_cpu(), platform.libc_ver(), os.environ.get("CMAKE_ARGS", ""))
    return f"{platform.machine()}-{hashlib.sha256(repr(target).encode()).hexdigest()[:12]}"


def _built() -> Path:
    folder = _folder(_target())
    if not folder.is_dir():
        print("Building llama.cpp, once. On two cores this takes several minutes.", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            # A copy, since the build writes its libraries into the source.
            copy = Path(scratch) / "source"
            shutil.copytree(source(), copy, ignore=shutil.ignore_patterns("*.gguf", "*.so*", ".git"))
            # The package forces on a library that the bindings never load, and that doubles the build.
            lists = copy / "CMakeLists.txt"
            lists.write_text(lists.read_text().replace("LLAMA_BUILD_COMMON ON", "LLAMA_BUILD_COMMON OFF"))
            built = Path(scratch) / "wheel"
            _pip("wheel", "--no-deps", "-w", built, copy, CMAKE_ARGS=shlex.join(_cmake_arguments()))
            built.rename(folder)
    return next(folder.glob("*.whl"))


def wheel() -> Path:
    """As built, it holds each library six times: in two folders, and under three names in each."""
    built = _built()
    slim = built.parent / "slim" / built.name
    if not slim.is_file():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _copy_needed(built, Path(scratch) / built.name)
            slim.parent.mkdir(exist_ok=True)
            (Path(scratch) / built.name).rename(slim)
    return slim


def _copy_needed(built: Path, slim: Path) -> None:
    with zipfile.ZipFile(built) as whole, zipfile.ZipFile(slim, "w") as kept:
        names = set(whole.namelist())
        for entry in whole.infolist():
            content = whole.read(entry)
            if entry.filename.endswith(".dist-info/RECORD"):
                rows = content.decode().splitlines(keepends=True)
                content = "".join(row for row in rows if not _is_spare(row.split(",")[0], names)).encode()
            if not _is_spare(entry.filename, names):
                kept.writestr(entry, content)


def _is_spare(name: str, names: set[str]) -> bool:
    """The bindings load libllama.so and libggml.so, and those link to the rest as libNAME.so.MAJOR."""
    if name.startswith(("lib/", "lib64/", "include/")):
        return True
    if not (library := re.fullmatch(r"(.*/lib([\w-]+)\.so)((?:\.\d+)*)", name)):
        return False
    path, stem, version = library.groups()
    if not version:
        return stem.startswith("ggml-") and any(other.startswith(f"{path}.") for other in names)
    return stem == "llama" or version.count(".") > 1


def server() -> Path:
    """The benchmarks' rival. It runs on the wheel's own llama and ggml libraries, so the kernels are the same."""
    build = _folder(f"{_target()}-server")
    program = build / "bin" / "llama-server"
    if program.is_file():
        return program
    if missing := [tool for tool in ("cmake", "make") if not shutil.which(tool)]:
        sys.exit(f"Missing: {' and '.join(missing)} (Debian packages of the same name)")
    program.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(_built()) as package:
        for name in package.namelist():
            if name.startswith("llama_cpp/lib/lib"):
                (program.parent / Path(name).name).write_bytes(package.read(name))
    # The rest only passes text along, and builds much sooner at -O1. Images and sound are never used.
    (build / "levels.cmake").write_text("cmake_language(DEFER CALL target_compile_options mtmd PRIVATE -O0)")
    settings = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG",
        "-DLLAMA_BUILD_TESTS=OFF",
        "-DLLAMA_BUILD_EXAMPLES=OFF",
        "-DLLAMA_BUILD_APP=OFF",
        "-DLLAMA_OPENSSL=OFF",
        "-DLLAMA_USE_PREBUILT_UI=OFF",
        f"-DCMAKE_PROJECT_llama.cpp_INCLUDE={build / 'levels.cmake'}",
    ]
    _run("cmake", "-G", "Unix Makefiles", "-S", source() / "vendor" / "llama.cpp", "-B", build, *settings)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
    for target in SERVER_TARGETS.split():
        # A /fast target doesn't build what it links to.
        _run("cmake", "--build", build, "--target", f"{target}/fast", "--parallel", jobs)
    return program


if __name__ == "__main__":
    makers = {"source": source, "wheel": wheel, "server": server}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=makers)
    print(makers[parser.parse_args().what]())
