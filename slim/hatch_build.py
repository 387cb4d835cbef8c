"""Takes dtdr-slim's files and requirements from the full project, so that each is stated once."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
FULL = tomllib.loads((ROOT / "pyproject.toml").read_text())

# Each part that is left out, with the libraries that only it needs.
LEFT_OUT = {
    "__main__.py": [],
    "assistant": ["icalendar", "jeepney", "pint", "pypdf", "recurring-ical-events", "tzlocal", "vobject"],
    "cli": ["rich", "typer"],
    "evaluation": [],
    "progress.py": [],
    "server": ["prometheus-client", "starlette", "uvicorn"],
    "shipping": ["packaging", "wheel"],
    "voice": [],
}
LEFT_OUT_MODELS = {"assistant", "places"}
FOR_MCP = {"anyio", "httpx2", "mcp"}


class Requirements(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = FULL["project"]
        lines = {Requirement(line).name: line for line in full["dependencies"]}
        dropped = FOR_MCP.union(*LEFT_OUT.values())
        metadata["version"], metadata["requires-python"] = full["version"], full["requires-python"]
        metadata["dependencies"] = [line for name, line in lines.items() if name not in dropped]
        metadata["optional-dependencies"] = {"mcp": [lines[name] for name in sorted(FOR_MCP)]}


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        included = build_data["force_include"]
        for part in (ROOT / "runtime" / "dtdr").iterdir():
            if part.name not in {*LEFT_OUT, "__pycache__"}:
                included[str(part)] = f"dtdr/{part.name}"
        included[str(ROOT / "device_profiles")] = "dtdr/_data/device_profiles"
        wheel = FULL["tool"]["hatch"]["build"]["targets"]["wheel"]
        training = {Path(pattern).suffix for pattern in wheel["exclude"]}
        for file in (ROOT / "models").rglob("*.*"):
            inner = file.relative_to(ROOT / "models")
            if file.suffix not in {*training, ".pyc"} and inner.parts[0] not in LEFT_OUT_MODELS:
                included[str(file)] = f"dtdr/_data/models/{inner.as_posix()}"
        included[str(ROOT / "LICENSE")] = "dtdr/LICENSE"
