"""Front desk of a dog boarding kennel. Test material for dtdr: model-written and model-labelled."""

import re
from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "find_dog",
    "list_boarders",
    "list_free_runs",
    "get_vaccinations",
    "get_balance",
    "book_stay",
    "check_in",
    "check_out",
    "move_dog",
    "log_meal",
    "log_walk",
    "record_weight",
    "book_grooming",
    "message_owner",
    "set_block_heating",
    "order_supplies",
]


class Block(str, Enum):
    main = "main"
    annex = "annex"
    puppy = "puppy"
    isolation = "isolation"


Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_DOGS = [
    {"dog_id": "D104", "name": "Biscuit", "breed": "beagle", "owner": "Hannah Pryce", "run": 3},
    {"dog_id": "D117", "name": "Mabel", "breed": "whippet", "owner": "Tom Okafor", "run": 5},
    {"dog_id": "D122", "name": "Max", "breed": "labrador", "owner": "Sue Lindley", "run": 8},
    {"dog_id": "D139", "name": "Max", "breed": "dachshund", "owner": "Raj Mehta", "run": 11},
    {"dog_id": "D145", "name": "Juno", "breed": "collie", "owner": "Ellen Voss", "run": 12},
    {"dog_id": "D158", "name": "Pickle", "breed": "pug", "owner": "Owen Hart", "run": None},
    {"dog_id": "D163", "name": "Rolo", "breed": "spaniel", "owner": "Kit Baines", "run": None},
]
_LEAVES = {"D104": "friday", "D117": "today", "D122": "sunday", "D139": "saturday", "D145": "today"}


def _dog(dog_id: str) -> dict:
    for dog in _DOGS:
        if dog["dog_id"] == dog_id.upper():
            return dog
    raise ValueError(f"unknown dog id {dog_id!r}")


@read_only
def find_dog(query: str) -> list[dict]:
    """Search the register for a dog. Returns each match's dog id, breed, owner and run.

    Args:
        query: The dog's name, its breed or its owner's name.
    """
    words = set(re.findall(r"\w+", query.lower()))
    return [d for d in _DOGS if words & set(f"{d['name']} {d['breed']} {d['owner']}".lower().split())]


@read_only
def list_boarders() -> list[dict]:
    """List the dogs staying with us now. Returns each one's dog id, name and the day it goes home."""
    return [{"dog_id": i, "name": _dog(i)["name"], "goes_home": day} for i, day in _LEAVES.items()]


@read_only
def list_free_runs(size: Literal["small", "medium", "large"] | None = None) -> list[dict]:
    """List the empty runs. Returns each run's number and size.

    Args:
        size: Only runs of this size. Leave out for all.
    """
    runs = [{"run": 2, "size": "small"}, {"run": 6, "size": "small"}, {"run": 14, "size": "large"}]
    return [r for r in runs if size in (None, r["size"])]


@read_only
def get_vaccinations(dog_id: str) -> dict:
    """Look up a dog's vaccinations. Returns whether each one is valid or expired.

    Args:
        dog_id: A dog id from find_dog, such as D100.
    """
    dog = _dog(dog_id)
    cough = "expired" if dog["name"] == "Rolo" else "valid"
    return {"dog": dog["name"], "kennel_cough": cough, "leptospirosis": "valid", "parvovirus": "valid"}


@read_only
def get_balance(dog_id: str) -> dict:
    """Look up what is still owed on a dog's account, in pounds.

    Args:
        dog_id: A dog id from find_dog.
    """
    dog = _dog(dog_id)
    return {"dog": dog["name"], "owed_gbp": {"D117": 84.0, "D122": 132.5}.get(dog["dog_id"], 0.0)}


def book_stay(dog_id: str, arrival: Weekday, nights: int) -> str:
    """Book a boarding stay that starts in the coming week.

    Args:
        dog_id: A dog id from find_dog.
        arrival: The day the dog is dropped off.
        nights: How many nights it stays.
    """
    return f"{_dog(dog_id)['name']} booked from {arrival} for {nights} nights"


def check_in(dog_id: str, run: int) -> str:
    """Check in a dog that has just arrived.

    Args:
        dog_id: A dog id from find_dog.
        run: The number of the run it goes into.
    """
    return f"{_dog(dog_id)['name']} checked in to run {run}"


def check_out(dog_id: str) -> str:
    """Check out a dog that has been collected.

    Args:
        dog_id: A dog id from find_dog.
    """
    return f"{_dog(dog_id)['name']} checked out"


def move_dog(from_run: int, to_run: int) -> str:
    """Move a boarder from one run to another.

    Args:
        from_run: The run the dog is in now.
        to_run: The run it moves to.
    """
    return f"Moved from run {from_run} to run {to_run}"


def log_meal(run: int, meal: Literal["breakfast", "dinner"], eaten: Literal["all", "some", "none"]) -> str:
    """Note on a run's chart how much of a meal the dog ate.

    Args:
        run: The run number.
        meal: Which meal.
        eaten: How much was eaten.
    """
    return f"Run {run}: {meal}, ate {eaten}"


def log_walk(run: int, minutes: int, off_lead: bool = False) -> str:
    """Note a walk on a run's chart.

    Args:
        run: The run number.
        minutes: Length of the walk in minutes.
        off_lead: True if the dog was let off the lead.
    """
    return f"Run {run}: {minutes} minutes {'off' if off_lead else 'on'} the lead"


def record_weight(dog_id: str, kg: float) -> str:
    """Record a dog's weight.

    Args:
        dog_id: A dog id from find_dog.
        kg: Weight in kilograms.
    """
    return f"{_dog(dog_id)['name']} weighs {kg} kg"


def book_grooming(dog_id: str, services: list[Literal["bath", "nails", "clip", "teeth"]]) -> str:
    """Put a dog on the groomer's list.

    Args:
        dog_id: A dog id from find_dog.
        services: What the groomer should do. A clip is a haircut.
    """
    return f"{_dog(dog_id)['name']} booked for {', '.join(services)}"


def message_owner(dog_id: str, text: str) -> str:
    """Send a text message to a dog's owner.

    Args:
        dog_id: A dog id from find_dog or list_boarders.
        text: The message.
    """
    return f"Sent to {_dog(dog_id)['owner']}: {text}"


def set_block_heating(block: Block, celsius: float) -> str:
    """Set the heating in a kennel block.

    Args:
        block: Which block.
        celsius: Target temperature in degrees Celsius.
    """
    return f"{Block(block).value} block set to {celsius} C"


def order_supplies(
    item: Literal["kibble", "wet_food", "bedding", "disinfectant", "poo_bags"],
    quantity: int,
    urgent: bool = False,
) -> str:
    """Order supplies from the wholesaler.

    Args:
        item: What to order.
        quantity: How many sacks, trays, bales, drums or boxes.
        urgent: True for next-day delivery.
    """
    return f"Ordered {quantity} x {item}{', next-day' if urgent else ''}"
