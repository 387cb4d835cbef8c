"""Where dtdr keeps things."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("DTDR_HOME") or platformdirs.user_data_dir("dtdr")).expanduser()


def assistant_bundle() -> Path:
    return shipped("models") / "assistant" / "bundle"


def shipped(folder: str) -> Path:
    """`models` or `device_profiles`: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parent
    return (package / "_data" if (package / "_data").is_dir() else package.parents[1]) / folder
