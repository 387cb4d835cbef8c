"""Climate, irrigation and crop records for a nursery. Model-written; its cases are model-labelled.

Readings are a fixed snapshot. Commands are acknowledged but do not alter it.
"""

from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "read_climate",
    "read_soil_moisture",
    "read_forecast",
    "read_water_tank",
    "adjust_vents",
    "adjust_heating",
    "move_shade_screen",
    "switch_grow_lights",
    "start_irrigation",
    "stop_irrigation",
    "adjust_feed",
    "lookup_planting",
    "record_harvest",
    "report_pests",
    "print_labels",
    "close_planting",
]

House = Literal["propagation", "north", "south", "tunnel"]
Pest = Literal["aphids", "whitefly", "thrips", "spider_mite", "slugs"]


@dataclass
class FeedTargets:
    """Targets for the nutrient solution. Whatever is left out stays as it is."""

    ec: float | None = None
    ph: float | None = None


_CLIMATE = {
    "propagation": {"temp_c": 22.4, "humidity_pct": 88, "co2_ppm": 520, "vents_pct": 0},
    "north": {"temp_c": 19.1, "humidity_pct": 67, "co2_ppm": 610, "vents_pct": 10},
    "south": {"temp_c": 29.6, "humidity_pct": 58, "co2_ppm": 740, "vents_pct": 20},
    "tunnel": {"temp_c": 16.8, "humidity_pct": 74, "co2_ppm": 430, "vents_pct": 35},
}
_PLANTINGS = [
    {"planting_id": "PL-031", "crop": "tomato", "variety": "Sungold", "house": "south", "plants": 180},
    {"planting_id": "PL-034", "crop": "tomato", "variety": "Marmande", "house": "north", "plants": 120},
    {"planting_id": "PL-047", "crop": "cucumber", "variety": "Carmen", "house": "south", "plants": 64},
    {"planting_id": "PL-052", "crop": "basil", "variety": "Genovese", "house": "propagation", "plants": 400},
    {"planting_id": "PL-066", "crop": "lettuce", "variety": "Salanova", "house": "tunnel", "plants": 350},
]


def _planting(planting_id):
    for planting in _PLANTINGS:
        if planting["planting_id"] == planting_id.upper():
            return planting
    raise ValueError(f"There is no planting {planting_id!r}")


@read_only
def read_climate(house: House) -> dict:
    """Return the air temperature, humidity, CO2 and vent position in one house right now."""
    return {"house": house, **_CLIMATE[house]}


@read_only
def read_soil_moisture() -> list[dict]:
    """Return the soil moisture, in percent, of each of the six irrigation beds."""
    return [{"bed": i, "moisture_pct": m} for i, m in enumerate([44, 23, 51, 38, 19, 47], start=1)]


@read_only
def read_forecast() -> dict:
    """Return the outdoor forecast: today's high and strongest gusts, and tonight's low."""
    return {"today_high_c": 21, "gusts_kmh": 28, "tonight_low_c": 1, "frost_risk": True}


@read_only
def read_water_tank() -> dict:
    """Return how much is left in the rainwater tank."""
    return {"litres": 3400, "capacity_litres": 10000}


def adjust_vents(house: House, percent_open: int) -> str:
    """Move the roof vents of a house.

    Parameters
    ----------
    percent_open
        0 is shut, 100 is fully open.
    """
    return f"Vents in {house} moving to {percent_open}%"


def adjust_heating(house: House, celsius: float, period: Literal["day", "night", "both"] = "both") -> str:
    """Set the temperature that the heating maintains in a house.

    Parameters
    ----------
    period
        Whether the setpoint is for the daytime, the night, or both.
    """
    return f"Heating in {house}: {celsius} C ({period})"


def move_shade_screen(house: House, shaded: bool) -> str:
    """Draw the shade screen over the crop (shaded) or pull it back (not shaded)."""
    return f"Screen in {house} {'drawn' if shaded else 'pulled back'}"


def switch_grow_lights(house: House, on: bool, hours: float | None = None) -> str:
    """Switch the grow lamps in a house on or off.

    Parameters
    ----------
    hours
        When switching on, go off again after this many hours.
    """
    return f"Lamps in {house} {'on' if on else 'off'}"


def start_irrigation(bed: int, minutes: int, with_feed: bool = False) -> str:
    """Water one bed through its drip line.

    Parameters
    ----------
    bed
        Bed number, 1 to 6.
    with_feed
        Dose nutrient solution into the water. Plain water otherwise.
    """
    return f"Watering bed {bed} for {minutes} min" + (" with feed" if with_feed else "")


def stop_irrigation(bed: int) -> str:
    """Shut off the water to one bed (1 to 6) at once."""
    return f"Bed {bed} stopped"


def adjust_feed(targets: FeedTargets) -> str:
    """Change the EC (mS/cm) and/or the pH that the dosing unit mixes the feed to."""
    return "Feed targets updated"


@read_only
def lookup_planting(query: str) -> list[dict]:
    """Find plantings by crop or variety. Returns each one's planting_id, house and number of plants."""
    text = query.lower()
    found = [p for p in _PLANTINGS if p["variety"].lower() in text]
    found = found or [p for p in _PLANTINGS if p["crop"][:3] in text]
    return [dict(p) for p in found or _PLANTINGS]


def record_harvest(planting_id: str, kg: float, grade: Literal["first", "second"] = "first") -> str:
    """Book a picked weight against a planting.

    Parameters
    ----------
    planting_id
        As returned by lookup_planting.
    """
    return f"Recorded {kg} kg of {_planting(planting_id)['variety']}, {grade} grade"


def report_pests(house: House, pests: list[Pest]) -> str:
    """Enter pests seen in a house into the scouting log."""
    return f"Logged in {house}: {', '.join(pests)}"


def print_labels(planting_id: str, count: int) -> str:
    """Print pot labels for a planting.

    Parameters
    ----------
    planting_id
        As returned by lookup_planting.
    """
    return f"Printing {count} labels for {_planting(planting_id)['variety']}"


def close_planting(planting_id: str) -> str:
    """Mark a planting as finished and cleared out.

    Parameters
    ----------
    planting_id
        As returned by lookup_planting.
    """
    return f"{_planting(planting_id)['variety']} closed"
