import runpy
import zipfile
from pathlib import Path

from wheel.wheelfile import WheelFile

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "llama_package.py"))


def test_only_the_copies_of_a_library_that_get_loaded_are_kept(tmp_path):
    built, slim = tmp_path / "llama-1-py3-none-any.whl", tmp_path / "slim.zip"
    libraries = [
        f"lib{stem}.so{end}" for stem in ("llama", "ggml", "ggml-cpu") for end in ("", ".1", ".1.0.0")
    ]
    with WheelFile(built, "w") as wheel:
        for name in [*libraries, "libggml-cuda.so"]:  # A backend that is loaded by its path has one name.
            wheel.writestr(f"lib/{name}", name)
            wheel.writestr(f"llama_cpp/lib/{name}", name)
    SCRIPT["_copy_needed"](built, slim)
    kept = ["libllama.so", "libggml.so", "libggml.so.1", "libggml-cpu.so.1", "libggml-cuda.so"]
    with zipfile.ZipFile(slim) as wheel:
        *names, record = wheel.namelist()
        assert names == [f"llama_cpp/lib/{name}" for name in kept]
        assert [row.split(",")[0] for row in wheel.read(record).decode().splitlines()] == [*names, record]
