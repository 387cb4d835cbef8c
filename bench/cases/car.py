"""An electric car's cabin, charging and navigation, with fixed results. Model-written, for benchmarks."""

from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "set_cabin_temperature", "set_seat_heater", "move_window", "get_windows", "set_locks", "get_battery",
    "set_charge_limit", "get_tire_pressures", "search_places", "start_navigation", "cancel_navigation",
    "tune_radio", "get_vehicle_status",
]  # fmt: skip

PLACES = [
    ("charg", {"place_id": "plc_310", "name": "Ionity Riverside", "distance_km": 11.4}),
    ("charg", {"place_id": "plc_322", "name": "Fastned Mill Road", "distance_km": 3.2}),
    ("pharmac", {"place_id": "plc_415", "name": "Greenleaf Pharmacy", "distance_km": 1.8}),
    ("airport", {"place_id": "plc_508", "name": "Northfield Airport", "distance_km": 42.0}),
    ("coffee", {"place_id": "plc_640", "name": "Bean There", "distance_km": 0.9, "rating": 3.9}),
    ("coffee", {"place_id": "plc_655", "name": "Little Owl Roasters", "distance_km": 2.6, "rating": 4.8}),
    ("museum", {"place_id": "plc_702", "name": "Maritime Museum", "distance_km": 7.5}),
]


class Position(Enum):
    DRIVER = "driver"
    PASSENGER = "passenger"
    REAR_LEFT = "rear_left"
    REAR_RIGHT = "rear_right"


def set_cabin_temperature(degrees: float, unit: Literal["celsius", "fahrenheit"] = "celsius") -> str:
    """Sets the temperature that the climate control will hold, and starts it if necessary.

    :param degrees: the desired temperature
    :param unit: the scale that ``degrees`` is given in
    """
    return f"Climate set to {degrees:g} {unit}"


def set_seat_heater(seat: Position, level: Literal["off", "low", "medium", "high"]) -> str:
    """Adjusts the heating of a single seat.

    :param seat: which seat to adjust
    :param level: heating intensity
    """
    return f"Seat heater {level}"


def move_window(window: Position, open_percent: int) -> str:
    """Raises or lowers a side window.

    :param window: which window to move
    :param open_percent: 0 for fully closed, 100 for fully open
    """
    return f"Window {open_percent}% open"


@read_only
def get_windows() -> dict[str, str]:
    """Reports whether each of the side windows is open or closed."""
    return {"driver": "closed", "passenger": "open", "rear_left": "open", "rear_right": "closed"}


def set_locks(locked: bool) -> str:
    """Operates the central locking, which always acts on all of the doors together.

    :param locked: ``True`` to lock the car and ``False`` to unlock it
    """
    return "Locked" if locked else "Unlocked"


@read_only
def get_battery() -> dict:
    """Reports the state of charge, the estimated range, and whether the cable is plugged in."""
    return {"charge_percent": 34, "range_km": 142, "plugged_in": False, "limit_percent": 80}


def set_charge_limit(percent: int) -> str:
    """Sets the state of charge at which charging stops.

    :param percent: between 50 and 100
    """
    if not 50 <= percent <= 100:
        raise ValueError("the limit must be between 50 and 100")
    return f"Charging will stop at {percent}%"


@read_only
def get_tire_pressures() -> dict[str, str]:
    """Reads the pressure sensor in each of the four tires."""
    return {"front_left": "41 psi", "front_right": "41 psi", "rear_left": "33 psi", "rear_right": "40 psi"}


@read_only
def search_places(query: str) -> list[dict]:
    """Searches the map around the car for businesses, landmarks and charging stations.

    :param query: a name or a kind of place
    :returns: matches, each with the ``place_id`` that navigation needs
    """
    text = query.lower().replace("cafe", "coffee")
    return [place for word, place in PLACES if word in text or place["name"].lower() in text]


def start_navigation(
    place_id: str, avoid: list[Literal["tolls", "highways", "ferries"]] | None = None
) -> str:
    """Starts turn-by-turn guidance.

    :param place_id: an id from :func:`search_places`, or one of the favourites ``home`` and ``work``
    :param avoid: kinds of road to keep off
    """
    if place_id not in ("home", "work", *(place["place_id"] for _, place in PLACES)):
        raise ValueError(f"unknown place {place_id!r}")
    return "Guidance started"


def cancel_navigation() -> str:
    """Ends the current route guidance."""
    return "Guidance ended"


def tune_radio(frequency_mhz: float) -> str:
    """Tunes the FM radio to a frequency."""
    return f"Tuned to {frequency_mhz:g} FM"


@read_only
def get_vehicle_status() -> str:
    """Summarises the locks, the odometer, and the temperatures inside and outside."""
    return "Doors: unlocked. Odometer: 28,417 km. Cabin: 14 °C. Outside: 3 °C."
