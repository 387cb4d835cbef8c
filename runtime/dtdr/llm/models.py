"""Fetching models. Work happens in a side folder, so a file in its final place is always whole."""

import hashlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtdr.errors import DtdrError
from dtdr.llm import registry
from dtdr.llm.registry import Download, Model


class Refused(DtdrError):
    """The hub answered, but won't serve the model."""


def model_path(name_or_path: str | Path) -> Path:
    """The GGUF for a registry name or a path, fetched and converted if it isn't here yet."""
    found = registry.find(name_or_path)
    return found if isinstance(found, Path) else install(*found)


def install(model: Model, quantization: str | None = None) -> Path:
    target, default = model.path(quantization), model.path()
    if not target.is_file() and not default.is_file():
        with _workshop(model.name) as folder:
            if not default.is_file():
                _fetch_gguf(model, folder).replace(default)
        encoder_files()
    if not target.is_file():
        assert quantization
        with _workshop(model.name) as folder:
            if not target.is_file():
                _quantize(default, folder / target.name, quantization).replace(target)
    return target


def encoder_files() -> tuple[Path, Path]:
    """The general sentence encoder's int8 ONNX graph and its tokenizer."""
    encoder = registry.encoder()
    graph, tokenizer = (registry.models_folder() / encoder.name / Path(name).name for name in encoder.files)
    if not (graph.is_file() and tokenizer.is_file()):
        with _workshop(encoder.name) as folder:
            if not (graph.is_file() and tokenizer.is_file()):
                fetched = _download(encoder, folder)
                graph.parent.mkdir(exist_ok=True)
                for file in fetched:
                    file.replace(graph.parent / file.name)
    return graph, tokenizer


def report(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


@contextmanager
def _workshop(name: str) -> Iterator[Path]:
    """A folder for one process at a time. It outlives a failure, so that the download can resume."""
    from filelock import FileLock

    folder = registry.models_folder() / ".partial" / name
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{name}.lock"):
            folder.mkdir(exist_ok=True)
            yield folder
            shutil.rmtree(folder)
    except OSError as error:
        raise DtdrError(f"Can't install {name} in {registry.models_folder()}: {error}.") from error


def _fetch_gguf(model: Model, folder: Path) -> Path:
    first, *_ = _download(model, folder)
    if first.suffix == ".gguf":
        return first
    from dtdr.llm.convert import convert

    report(f"Converting {model.name} to GGUF")
    convert(folder, folder / "unquantized.gguf")
    return _quantize(folder / "unquantized.gguf", folder / model.path().name, model.quantizations[0])


def _quantize(source: Path, target: Path, quantization: str) -> Path:
    from dtdr.llm.native import quantize

    report(f"Quantizing {target.name}")
    quantize(source, target, quantization)
    return target


def _download(download: Download, folder: Path) -> list[Path]:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    paths: list[Path] = []
    for name in download.files:
        try:
            url = hub.hf_hub_url(download.source, name)
            timeout_s = hub.constants.HF_HUB_ETAG_TIMEOUT
            if not paths:  # With no network, the hub's own functions retry aloud for half a minute.
                hub.get_session().head(url, timeout=timeout_s)
            digest = hub.get_hf_file_metadata(url, timeout=timeout_s).etag
            if not paths:
                report(f"Fetching {download.name} ({download.download_mb} MB, {download.licence})")
            path = Path(hub.hf_hub_download(download.source, name, local_dir=folder))
        except HfHubHTTPError as error:
            status = getattr(error.response, "status_code", "error")
            raise Refused(f"The hub refused {download.name} ({download.source}: HTTP {status}).") from error
        except Exception as error:  # The hub's HTTP library, and so its errors, differ between releases.
            cause = getattr(error, "strerror", None) or f"no connection to {hub.constants.ENDPOINT}"
            raise DtdrError(
                f"Can't fetch {download.name}: {cause}. `dtdr pull {download.name}` resumes the download; "
                "for a device with no network, use `dtdr pack`."
            ) from error
        _check(path, digest, download.name)
        paths.append(path)
    return paths


def _check(path: Path, digest: str | None, name: str) -> None:
    """The hub tags large files with their SHA-256. Small ones are checked when they are parsed."""
    if digest is None or len(digest) != 64:
        return
    with path.open("rb") as file:
        actual = hashlib.file_digest(file, "sha256").hexdigest()
    if actual != digest:
        path.unlink()
        raise DtdrError(f"{path.name} arrived damaged and was removed. Run `dtdr pull {name}` again.")
