"""Dispatch desk for a fleet of delivery vans. Model-written and model-labelled test material.

Everything is in memory; reset() restores the state.
"""

import re
from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "list_vans",
    "get_van_status",
    "find_driver",
    "assign_driver",
    "message_driver",
    "search_deliveries",
    "move_delivery",
    "reschedule_delivery",
    "cancel_delivery",
    "set_cargo_lock",
    "set_fridge_temperature",
    "set_speed_limiter",
    "recall_van",
    "book_workshop",
    "log_refuel",
    "get_road_report",
]


class Depot(str, Enum):
    leeds = "leeds"
    bradford = "bradford"
    wakefield = "wakefield"


Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]

DRIVERS = [
    {"driver_id": "DRV-204", "name": "Marek Nowak", "on_shift": True, "hours_left": 3.5},
    {"driver_id": "DRV-219", "name": "Shazia Iqbal", "on_shift": True, "hours_left": 7.0},
    {"driver_id": "DRV-231", "name": "Colin Firthwaite", "on_shift": False, "hours_left": 0.0},
    {"driver_id": "DRV-248", "name": "Tunde Bakare", "on_shift": True, "hours_left": 5.25},
]
VANS: dict[int, dict] = {}
DELIVERIES: dict[str, dict] = {}


def reset():
    for van, depot, state, location, fuel, miles in [
        (3, "leeds", "on_route", "Otley Road, Headingley", 62, 48210),
        (5, "leeds", "parked", "Leeds depot", 90, 12877),
        (7, "bradford", "on_route", "Canal Road, Shipley", 14, 91340),
        (9, "wakefield", "workshop", "Wakefield workshop", 40, 103552),
        (12, "bradford", "parked", "Bradford depot", 75, 30418),
        (14, "wakefield", "on_route", "High Street, Horbury", 55, 66095),
    ]:
        VANS[van] = dict(van=van, depot=depot, state=state, location=location, fuel_pct=fuel, miles=miles)
        VANS[van].update(cargo_locked=False, fridge_c=5.0)
    for key, customer, address, van, status in [
        ("DL-58101", "Hartley Bakery", "4 Kirkgate", 3, "out_for_delivery"),
        ("DL-58117", "Greenwood Pharmacy", "81 Saltaire Road", 7, "delivered"),
        ("DL-58126", "Mrs Okafor", "19 Birch Avenue", 14, "failed_attempt"),
        ("DL-58140", "Bluebell Florist", "2 Market Place", 7, "out_for_delivery"),
    ]:
        DELIVERIES[key] = dict(delivery_id=key, customer=customer, address=address, van=van, status=status)


reset()


def _search(query, rows, *fields):
    def words(text):
        return set(re.findall(r"[a-z0-9]{3,}", text.lower()))

    scores = [len(words(query) & words(" ".join(row[f] for f in fields))) for row in rows]
    return [dict(row) for row, score in zip(rows, scores) if score == max(scores)]


def _van(van):
    if van not in VANS:
        raise ValueError(f"there is no van {van!r}")
    return VANS[van]


def _driver(driver_id):
    for driver in DRIVERS:
        if driver["driver_id"] == driver_id.upper():
            return driver
    raise ValueError(f"unknown driver id {driver_id!r}")


def _delivery(delivery_id):
    if delivery_id.upper() not in DELIVERIES:
        raise ValueError(f"unknown delivery id {delivery_id!r}")
    return DELIVERIES[delivery_id.upper()]


@read_only
def list_vans() -> list[dict]:
    """List all vans with their home depot and state (on_route, parked or workshop)."""
    return [{k: v[k] for k in ("van", "depot", "state")} for v in VANS.values()]


@read_only
def get_van_status(van: int) -> dict:
    """Get one van's live telemetry: location, fuel level, mileage, cargo lock and fridge temperature.

    Args:
        van: The fleet number painted on the van.
    """
    return dict(_van(van))


@read_only
def find_driver(name: str) -> list[dict]:
    """Look up a driver. Returns the driver id, whether they are on shift and their driving hours left.

    Args:
        name: First name, surname or both.
    """
    return _search(name, DRIVERS, "name", "driver_id")


def assign_driver(driver_id: str, van: int) -> str:
    """Put a driver on a van.

    Args:
        driver_id: A driver id from find_driver.
        van: The van's fleet number.
    """
    _van(van)["driver"] = _driver(driver_id)["name"]
    return f"{driver_id} is now on van {van}"


def message_driver(driver_id: str, text: str) -> str:
    """Send a text to a driver's handheld.

    Args:
        driver_id: A driver id from find_driver.
        text: The message.
    """
    return f"Sent to {_driver(driver_id)['name']}"


@read_only
def search_deliveries(query: str) -> list[dict]:
    """Search today's deliveries. Returns each one's delivery id, van and status.

    Args:
        query: Customer name or address.
    """
    return _search(query, list(DELIVERIES.values()), "customer", "address", "delivery_id")


def move_delivery(delivery_id: str, to_van: int) -> str:
    """Hand a delivery over to another van.

    Args:
        delivery_id: A delivery id from search_deliveries.
        to_van: Fleet number of the van that takes it.
    """
    _delivery(delivery_id)["van"] = _van(to_van)["van"]
    return f"{delivery_id} moved to van {to_van}"


def reschedule_delivery(
    delivery_id: str, day: Weekday, slot: Literal["any", "morning", "afternoon", "evening"] = "any"
) -> str:
    """Rebook a delivery for another day.

    Args:
        delivery_id: A delivery id from search_deliveries.
        day: The new day.
        slot: Part of the day, if the customer has a preference.
    """
    _delivery(delivery_id)["status"] = "rescheduled"
    return f"{delivery_id} rebooked for {day} ({slot})"


def cancel_delivery(delivery_id: str) -> str:
    """Cancel a delivery for good and return the goods to the sender.

    Args:
        delivery_id: A delivery id from search_deliveries.
    """
    _delivery(delivery_id)["status"] = "cancelled"
    return f"{delivery_id} cancelled"


def set_cargo_lock(van: int, locked: bool) -> str:
    """Remotely lock or unlock a van's cargo doors.

    Args:
        van: The van's fleet number.
        locked: True to lock, false to unlock.
    """
    _van(van)["cargo_locked"] = locked
    return f"Van {van} {'locked' if locked else 'unlocked'}"


def set_fridge_temperature(van: int, celsius: float) -> str:
    """Set the temperature of a van's refrigerated compartment.

    Args:
        van: The van's fleet number.
        celsius: Target temperature, -25 to 12.
    """
    _van(van)["fridge_c"] = celsius
    return f"Van {van} fridge set to {celsius} C"


def set_speed_limiter(van: int, mph: int) -> str:
    """Cap a van's top speed.

    Args:
        van: The van's fleet number.
        mph: Top speed in miles per hour.
    """
    _van(van)["limit_mph"] = mph
    return f"Van {van} limited to {mph} mph"


def recall_van(van: int, depot: Depot | None = None) -> str:
    """End a van's round and call it back in.

    Args:
        van: The van's fleet number.
        depot: Where it should go. Leave out for its home depot.
    """
    home = _van(van)["depot"]
    return f"Van {van} is heading to {Depot(depot or home).value}"


def book_workshop(van: int, jobs: list[Literal["oil", "tyres", "brakes", "mot"]], day: Weekday) -> str:
    """Book a van into the workshop.

    Args:
        van: The van's fleet number.
        jobs: The work to be done in this visit.
        day: The day of the visit.
    """
    _van(van)
    return f"Van {van} booked on {day} for {', '.join(jobs)}"


def log_refuel(van: int, litres: float, cost: float | None = None) -> str:
    """Record a fill-up.

    Args:
        van: The van's fleet number.
        litres: Diesel put in.
        cost: Total paid in pounds, if known.
    """
    _van(van)
    return f"Logged {litres} litres for van {van}"


@read_only
def get_road_report(road: str) -> dict:
    """Check a road for closures and delays.

    Args:
        road: The road number, such as A58.
    """
    if "m62" in road.lower():
        return {"road": road, "closed": False, "delay_minutes": 45, "cause": "overturned lorry at J26"}
    return {"road": road, "closed": False, "delay_minutes": 0, "cause": None}
