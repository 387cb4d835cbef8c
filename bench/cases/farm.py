"""A farm's irrigation, greenhouses and animal records, with fixed results. Model-written, for development."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from dtdr import read_only

__all__ = [
    "start_irrigation", "stop_irrigation", "list_valves", "soil_moisture", "tank_level", "greenhouse_climate",
    "set_vents", "grow_lights", "set_frost_alarm", "find_animal", "record_weight", "record_treatment",
    "move_animals",
]  # fmt: skip

ANIMALS = {
    "UK4417B": {"name": "Daisy", "species": "cow", "paddock": "river", "weight_kg": 612},
    "UK2093C": {"name": "Clover", "species": "cow", "paddock": "hill", "weight_kg": 548},
    "SH081X": {"name": "Bramble", "species": "sheep", "paddock": "hill", "weight_kg": 71},
    "GT55A2": {"name": "Pepper", "species": "goat", "paddock": "barn", "weight_kg": 44},
}


class Zone(StrEnum):
    orchard = "orchard"
    vineyard = "vineyard"
    north_field = "north_field"
    south_field = "south_field"


@dataclass
class Dose:
    medicine: str
    amount_ml: float


def _animal(tag):
    if tag not in ANIMALS:
        raise ValueError(f"no animal has the ear tag {tag!r}")
    return ANIMALS[tag]["name"]


def start_irrigation(zone: Zone, minutes: int) -> str:
    """Water a zone.

    Args:
        zone: The zone whose valve is opened.
        minutes: Run time in minutes.
    """
    return f"Watering {zone} for {minutes} min"


def stop_irrigation(zone: Zone) -> str:
    """Shut a zone's valve."""
    return f"{zone} valve shut"


@read_only
def list_valves() -> list[dict]:
    """Show, for every irrigation zone, whether the water is running."""
    return [{"zone": zone.value, "running": zone in ("vineyard", "south_field")} for zone in Zone]


@read_only
def soil_moisture(zone: Zone) -> dict:
    """Latest soil probe reading, in percent."""
    return {"moisture_pct": {"orchard": 18, "vineyard": 41, "north_field": 33, "south_field": 52}[zone]}


@read_only
def tank_level() -> dict:
    """Water left in the storage tank."""
    return {"litres": 8200, "percent_full": 41}


@read_only
def greenhouse_climate(house: Literal[1, 2, 3]) -> dict:
    """Read a greenhouse's sensors. Returns air temperature and relative humidity."""
    return {"temperature_c": {1: 22.5, 2: 31.0, 3: 19.0}[house], "humidity_pct": 60 + 4 * house}


def set_vents(house: Literal[1, 2, 3], percent_open: int) -> str:
    """Move a greenhouse's roof vents. 0 is shut and 100 is fully open."""
    return f"House {house} vents at {percent_open}%"


def grow_lights(house: Literal[1, 2, 3], on: bool) -> str:
    """Greenhouse lamps on/off."""
    return "ok"


def set_frost_alarm(threshold_c: float) -> str:
    """Raise an alarm when the outdoor temperature falls below a threshold, in degrees Celsius."""
    return f"Frost alarm at {threshold_c} C"


@read_only
def find_animal(name: str) -> list[dict]:
    """Search the herd book by an animal's name. Returns its ear tag, paddock and last weight."""
    return [{"tag": tag, **a} for tag, a in ANIMALS.items() if a["name"].lower() in name.lower()]


def record_weight(tag: str, kg: float) -> str:
    """Log a weighing."""
    return f"{_animal(tag)}: {kg} kg"


def record_treatment(tag: str, dose: Dose, given_on: date | None = None) -> str:
    """Enter a medicine or a vaccine in an animal's health record.

    Parameters
    ----------
    tag : str
        Ear tag. Use find_animal when only the name is known.
    dose : Dose
        What was given, and how many millilitres.
    given_on : date, optional
        Defaults to today.
    """
    return f"{_animal(tag)}: {dose.amount_ml} ml of {dose.medicine}"


def move_animals(tags: list[str], paddock: Literal["river", "hill", "meadow", "barn"]) -> str:
    """Record that animals, given by ear tag, have gone to another paddock."""
    return f"{', '.join(map(_animal, tags))} moved to {paddock}"
