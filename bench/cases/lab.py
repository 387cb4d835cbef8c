"""A lab's tools. Most of its requests nearly fit one, and must write nothing. Model-written and model-labelled."""

from typing import Literal

from dtdr import read_only

__all__ = [
    "start_print",
    "cancel_job",
    "queue",
    "set_nozzle_temp",
    "set_bed_temp",
    "set_fan",
    "home_axes",
    "load_filament",
    "spool_level",
    "set_chamber_light",
    "rename_file",
    "set_speed",
]
P = Literal["prusa", "voron", "ender"]


def start_print(printer: P, file: str, copies: int = 1) -> str:
    """Start printing a G-code file."""


def cancel_job(job_id: str) -> str:
    """Cancel a print job."""


@read_only
def queue() -> list:
    """List waiting and running jobs."""


def set_nozzle_temp(printer: P, celsius: int) -> str:
    """Set the hotend temperature."""


def set_bed_temp(printer: P, celsius: int) -> str:
    """Set the heated bed temperature."""


def set_fan(printer: P, percent: int) -> str:
    """Set the part cooling fan speed."""


def home_axes(printer: P) -> str:
    """Home all axes."""


def load_filament(printer: P, material: Literal["PLA", "PETG", "ABS"]) -> str:
    """Load a filament."""


@read_only
def spool_level(printer: P) -> str:
    """Grams of filament left on the spool."""


def set_chamber_light(printer: P, on: bool) -> str:
    """Switch the chamber light."""


def rename_file(old: str, new: str) -> str:
    """Rename a stored file."""


def set_speed(printer: P, mode: Literal["silent", "standard", "sport"]) -> str:
    """Choose the print speed profile."""
