"""The models that dtdr knows by name, and where their files are kept."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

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

    def kept_files(self) -> list[Path]:
        """Where `files` are kept, for a model that isn't made into a GGUF."""
        return [models_folder() / self.name / Path(name).name for name in self.files]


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


@dataclass(frozen=True)
class SpeechModel(Download):
    resident_mb: int
    working_mb: int
    checked_by: str = ""
    """The recogniser that gives this one a second opinion."""


@dataclass(frozen=True)
class Reworked(Download):
    """A model whose files are made into the `kept` ones on the device."""

    kept: tuple[str, ...]
    resident_mb: int

    def kept_files(self) -> list[Path]:
        return [models_folder() / self.name / name for name in self.kept]


def models_folder() -> Path:
    return home() / "models"


@cache
def _registry() -> dict[str, Any]:
    return tomllib.loads(read_text(shipped("models") / "registry.toml"))


def encoder() -> Download:
    entry = _registry()["encoder"]
    return Download(**entry | {"files": tuple(entry["files"])})


def verifier() -> Reworked:
    entry = _registry()["verifier"]
    return Reworked(**entry | {key: tuple(entry[key]) for key in ("files", "kept")})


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


def speech_models(kind: Literal["recogniser", "speaker"]) -> dict[str, SpeechModel]:
    """The default comes first."""
    entries = _registry()[f"{kind}s"]
    return {entry["name"]: SpeechModel(**entry | {"files": tuple(entry["files"])}) for entry in entries}


def speech_model(kind: Literal["recogniser", "speaker"], name: str | None = None) -> SpeechModel:
    models = speech_models(kind)
    if name and name.lower() not in models:
        raise DtdrError(f"No {kind} is called {name}. The {kind}s are {', '.join(models)}.")
    return models[name.lower()] if name else next(iter(models.values()))


def with_its_checker(model: SpeechModel) -> list[SpeechModel]:
    return [model, speech_model("recogniser", model.checked_by)] if model.checked_by else [model]


def default_speech_models(recogniser: str | None = None, speaker: str | None = None) -> list[SpeechModel]:
    """All that listening and speaking take. The recogniser is first, and the speaker last."""
    return [*with_its_checker(speech_model("recogniser", recogniser)), speech_model("speaker", speaker)]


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
