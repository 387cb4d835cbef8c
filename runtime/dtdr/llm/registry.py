"""The models that dtdr knows by name, and where their files are kept."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import read_text
from dtdr.paths import home, shipped


@dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    ffn: int
    heads: int
    kv_heads: int
    head_size: int
    vocab: int
    context: int


@dataclass(frozen=True)
class Download:
    name: str
    source: str
    files: tuple[str, ...]
    licence: str
    download_mb: int


@dataclass(frozen=True)
class Model(Download):
    quantizations: tuple[str, ...]
    shape: Shape

    def path(self, quantization: str | None = None) -> Path:
        return models_folder() / f"{self.name}-{quantization or self.quantizations[0]}.gguf"

    def label(self, quantization: str) -> str:
        """What `--model` takes to mean this quantization."""
        return self.name if quantization == self.quantizations[0] else f"{self.name}:{quantization}"

    def installed(self) -> list[str]:
        return [quantization for quantization in self.quantizations if self.path(quantization).is_file()]


def models_folder() -> Path:
    return home() / "models"


@cache
def _registry() -> dict[str, Any]:
    return tomllib.loads(read_text(shipped("models") / "registry.toml"))


def encoder() -> Download:
    entry = _registry()["encoder"]
    return Download(**entry | {"files": tuple(entry["files"])})


def language_models() -> dict[str, Model]:
    """Best first."""
    return {
        entry["name"]: Model(
            **entry
            | {key: tuple(entry[key]) for key in ("files", "quantizations")}
            | {"shape": Shape(**entry["shape"])}
        )
        for entry in _registry()["models"]
    }


def find(name_or_path: str | Path) -> tuple[Model, str | None] | Path:
    """Resolve `NAME` or `NAME:QUANTIZATION` to its record, and anything else to an existing file."""
    name, _, quantization = str(name_or_path).lower().partition(":")
    if isinstance(name_or_path, str) and (model := language_models().get(name)):
        if quantization and quantization not in model.quantizations:
            raise DtdrError(f"{name} comes as {' or '.join(model.quantizations)}, not as {quantization}.")
        return model, quantization or None
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise DtdrError(
            f"No model or GGUF file is called {name_or_path}. The models are {', '.join(language_models())}."
        )
    return path
