"""Cellar and packaging tools for a small brewery. Model-written; its cases are model-labelled.

The data is a fixed snapshot: writes are acknowledged and change nothing.
"""

import re
from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "list_fermenters",
    "set_fermenter_temp",
    "set_spunding_valve",
    "log_gravity",
    "dry_hop",
    "transfer_to_brite",
    "start_cip",
    "set_hlt_heater",
    "find_batch",
    "set_qa_hold",
    "add_batch_note",
    "schedule_packaging",
    "search_ingredients",
    "order_ingredient",
    "get_keg_stock",
]

Fermenter = Literal["FV1", "FV2", "FV3", "FV4", "FV5"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday"]


@dataclass
class HopAddition:
    variety: str
    kg: float


_TANKS = [
    {"tank": "FV1", "beer": "Harbour Pils", "status": "lagering", "temp_c": 1.5, "gravity": 1.009},
    {"tank": "FV2", "beer": "Fogbank IPA", "status": "fermenting", "temp_c": 20.5, "gravity": 1.022},
    {"tank": "FV3", "beer": None, "status": "empty, dirty", "temp_c": 14.0, "gravity": None},
    {"tank": "FV4", "beer": "Coalface Stout", "status": "fermenting", "temp_c": 18.0, "gravity": 1.016},
    {"tank": "FV5", "beer": None, "status": "empty, dirty", "temp_c": 14.5, "gravity": None},
]
_BATCHES = [
    {"batch_id": "B-2407", "beer": "Harbour Pils", "style": "pilsner lager", "abv": 4.8, "on_hold": False},
    {"batch_id": "B-2415", "beer": "Fogbank IPA", "style": "hazy IPA", "abv": 6.4, "on_hold": False},
    {"batch_id": "B-2412", "beer": "Coalface Stout", "style": "oatmeal stout", "abv": 5.6, "on_hold": False},
    {"batch_id": "B-2398", "beer": "Hayloft Saison", "style": "saison", "abv": 6.1, "on_hold": True},
]
_INGREDIENTS = [
    {"item_code": "MLT-104", "name": "Maris Otter malt", "pack": "25 kg sack", "packs_in_stock": 14},
    {"item_code": "MLT-221", "name": "Munich malt", "pack": "25 kg sack", "packs_in_stock": 3},
    {"item_code": "HOP-310", "name": "Citra hops", "pack": "5 kg box", "packs_in_stock": 1},
    {"item_code": "HOP-342", "name": "Saaz hops", "pack": "5 kg box", "packs_in_stock": 6},
    {"item_code": "YST-505", "name": "US-05 yeast", "pack": "500 g brick", "packs_in_stock": 4},
]


def _search(rows, query, *fields):
    words = {w[:4] for w in re.findall(r"\w+", query.lower())}
    scores = [
        len(words & {w[:4] for f in fields for w in re.findall(r"\w+", row[f].lower())}) for row in rows
    ]
    return [dict(row) for row, score in zip(rows, scores) if score == max(scores)]


def _require(rows, key, value):
    if value.upper() not in [row[key] for row in rows]:
        raise ValueError(f"unknown {key} {value!r}")


@read_only
def list_fermenters() -> list[dict]:
    """List the fermenters with their beer, status, current temperature and latest gravity."""
    return [dict(t) for t in _TANKS]


def set_fermenter_temp(tank: Fermenter, celsius: float) -> str:
    """Change a fermenter's glycol setpoint, e.g. for a cold crash or a diacetyl rest.

    Args:
        tank: The fermenter.
        celsius: The new setpoint in degrees Celsius.
    """
    return f"{tank} setpoint is {celsius} C"


def set_spunding_valve(tank: Fermenter, psi: int) -> str:
    """Set the pressure that a fermenter's spunding valve holds.

    Args:
        tank: The fermenter.
        psi: Pressure to hold, 0 to 30.
    """
    return f"{tank} holds {psi} psi"


def log_gravity(tank: Fermenter, gravity: float, ph: float | None = None) -> str:
    """Record a sample taken from a fermenter.

    Args:
        tank: The fermenter sampled.
        gravity: Specific gravity, such as 1.048.
        ph: The sample's pH, if it was measured.
    """
    return f"Logged {gravity} for {tank}"


def dry_hop(tank: Fermenter, additions: list[HopAddition]) -> str:
    """Dose a fermenter with dry hops.

    Args:
        tank: The fermenter.
        additions: Each hop variety with its weight in kilograms.
    """
    return f"{len(additions)} hop additions dosed into {tank}"


def transfer_to_brite(source: Fermenter, brite: Literal["BT1", "BT2"], filtered: bool = False) -> str:
    """Move beer from a fermenter to a brite tank.

    Args:
        source: The fermenter to empty.
        brite: The brite tank to fill.
        filtered: True to run the beer through the filter on the way.
    """
    return f"Transferring {source} to {brite}"


def start_cip(
    vessel: Literal["FV1", "FV2", "FV3", "FV4", "FV5", "BT1", "BT2", "mash_tun", "kettle"],
    cycle: Literal["rinse", "caustic", "acid", "sanitize"],
) -> str:
    """Start a clean-in-place cycle on one vessel.

    Args:
        vessel: The vessel to clean.
        cycle: The cleaning cycle to run.
    """
    return f"{cycle} cycle running on {vessel}"


def set_hlt_heater(on: bool, target_c: float | None = None) -> str:
    """Switch the hot liquor tank's heater on or off.

    Args:
        on: True to heat, false to stop.
        target_c: Water temperature to heat to. Leave out to keep the previous target.
    """
    return f"HLT heater {'on' if on else 'off'}"


@read_only
def find_batch(query: str) -> list[dict]:
    """Find a batch by beer name or style. Returns its batch id, ABV and whether it is on QA hold."""
    return _search(_BATCHES, query, "batch_id", "beer", "style")


def set_qa_hold(batch_id: str, hold: bool) -> str:
    """Put a batch on quality hold, or release it.

    Args:
        batch_id: A batch id from find_batch.
        hold: True to hold the batch, false to release it.
    """
    _require(_BATCHES, "batch_id", batch_id)
    return f"{batch_id} {'on hold' if hold else 'released'}"


def add_batch_note(batch_id: str, note: str) -> str:
    """Write a note on a batch's brew sheet.

    Args:
        batch_id: A batch id from find_batch.
        note: The text of the note.
    """
    _require(_BATCHES, "batch_id", batch_id)
    return "Note saved"


def schedule_packaging(batch_id: str, container: Literal["keg", "can", "cask"], day: Weekday) -> str:
    """Book a packaging run for a batch.

    Args:
        batch_id: A batch id from find_batch.
        container: What the beer goes into.
        day: The day of the run.
    """
    _require(_BATCHES, "batch_id", batch_id)
    return f"{container} run for {batch_id} booked for {day}"


@read_only
def search_ingredients(query: str) -> list[dict]:
    """Search the malt, hop and yeast store. Returns item codes, pack sizes and the packs in stock."""
    return _search(_INGREDIENTS, query, "name")


def order_ingredient(item_code: str, packs: int, rush: bool = False) -> dict:
    """Order an ingredient from the supplier.

    Args:
        item_code: An item code from search_ingredients.
        packs: Number of sacks, boxes or bricks.
        rush: True for next-day delivery.
    """
    _require(_INGREDIENTS, "item_code", item_code)
    return {"purchase_order": "PO-1188", "item_code": item_code, "packs": packs, "rush": rush}


@read_only
def get_keg_stock() -> dict:
    """Count the kegs: full ones in the cold room by beer, and clean empties."""
    return {"full": {"Harbour Pils": 22, "Fogbank IPA": 5, "Coalface Stout": 0}, "clean_empties": 37}
