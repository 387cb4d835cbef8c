"""Device profiles: TOML files of limits. Whatever one leaves out is read from the device."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dtdr.errors import DtdrError
from dtdr.files import read_text
from dtdr.llm.registry import language_models
from dtdr.paths import shipped

VERSION = 1
MIN_CONTEXT_TOKENS = 256


@dataclass(frozen=True)
class Profile:
    name: str = "auto"
    memory_mb: float | None = None
    step_ms: float | None = None
    largest_model: str | None = None
    context_tokens: int = 4096
    threads: int | None = None
    batch_tokens: int | None = None
    gpu_layers: int = -1


# Each numeric key's kinds and least value.
_NUMBERS: dict[str, tuple[tuple[type, ...], int]] = {
    "memory_mb": ((int, float), 1),
    "step_ms": ((int, float), 1),
    "context_tokens": ((int,), MIN_CONTEXT_TOKENS),
    "threads": ((int,), 1),
    "batch_tokens": ((int,), 16),
    "gpu_layers": ((int,), -1),
}


def profile_path(name_or_path: str | Path | None) -> Path:
    known = {path.stem: path for path in sorted(shipped("device_profiles").glob("*.toml"))}
    name = str(name_or_path or "auto")
    path = known.get(name.lower()) or Path(name).expanduser()
    if not path.is_file():
        raise DtdrError(f"No profile or file is called {name}. The profiles are {', '.join(known)}.")
    return path


def load_profile(name_or_path: str | Path | None = None) -> Profile:
    path = profile_path(name_or_path)
    try:
        written = tomllib.loads(read_text(path, max_mb=1))
    except (ValueError, RecursionError) as error:
        raise DtdrError(f"{path} is not valid TOML: {error}.") from error
    if not written:  # As a failed copy leaves it. Running on would silently lift its limits.
        raise DtdrError(f"{path} holds no settings. For the defaults, use --profile auto.")
    settings = {key.lower().replace("-", "_"): value for key, value in written.items()}
    if len(settings) < len(written):
        raise DtdrError(f"{path} gives a setting twice, in two spellings.")
    if (version := str(settings.pop("version", VERSION))) != str(VERSION):
        raise DtdrError(f"{path} has version {version}, and this dtdr reads version {VERSION}.")
    return Profile(path.stem, **{key: _checked(key, value, path) for key, value in settings.items()})


def _checked(key: str, value: Any, path: Path) -> Any:
    if key == "largest_model":
        if str(value).lower() not in language_models():
            raise DtdrError(f"{path}: largest_model is {value!r}, not one of {', '.join(language_models())}.")
        return value.lower()
    if key not in _NUMBERS:
        raise DtdrError(
            f"{path}: unknown setting {key!r}. The settings are largest_model, {', '.join(_NUMBERS)}."
        )
    kinds, least = _NUMBERS[key]
    if type(value) not in kinds or not least <= value < 2**31:
        kind = "number" if float in kinds else "whole number"
        raise DtdrError(f"{path}: {key} is {value!r}, but must be a {kind} from {least} to 2^31.")
    return value
