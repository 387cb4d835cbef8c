"""A smart kitchen with a pantry and recipes. Model-written and model-labelled test material.

Everything is in memory; reset() restores the state.
"""

import re
from typing import Literal

from pydantic import BaseModel

from dtdr import read_only

__all__ = [
    "check_pantry",
    "stock_pantry",
    "discard_item",
    "expiring_soon",
    "find_recipes",
    "read_recipe",
    "plan_meal",
    "rate_recipe",
    "add_groceries",
    "preheat_oven",
    "oven_off",
    "start_timer",
    "running_timers",
    "cancel_timer",
    "set_hood_fan",
    "run_dishwasher",
    "boil_kettle",
]

Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


class Amount(BaseModel):
    value: float
    unit: Literal["g", "kg", "ml", "l", "pieces"]


RECIPES = {
    "rcp-14": ("Mushroom risotto", 40, None, ["arborio rice", "mushrooms", "stock", "parmesan"]),
    "rcp-27": ("Banana bread", 70, 175, ["bananas", "flour", "eggs", "butter", "walnuts"]),
    "rcp-33": ("Slow lamb curry", 150, None, ["lamb", "onions", "yoghurt", "garam masala"]),
    "rcp-38": ("Chickpea curry", 25, None, ["chickpeas", "coconut milk", "spinach"]),
    "rcp-52": ("Lasagne", 90, 190, ["pasta sheets", "minced beef", "tomatoes", "milk"]),
}
PANTRY: dict[str, dict] = {}
TIMERS: dict[str, dict] = {}
GROCERIES: list[str] = []


def reset():
    PANTRY.clear()
    TIMERS.clear()
    GROCERIES.clear()
    for name, value, unit, days in [
        ("eggs", 4, "pieces", 12),
        ("flour", 1.5, "kg", 200),
        ("butter", 250, "g", 20),
        ("milk", 500, "ml", 3),
        ("spinach", 120, "g", -1),
        ("ham", 80, "g", -2),
        ("rice", 900, "g", 300),
    ]:
        PANTRY[name] = {"item": name, "amount": value, "unit": unit, "days_left": days, "expired": days < 0}
    TIMERS["tmr-1"] = {"timer_id": "tmr-1", "label": "potatoes", "minutes_left": 18}
    TIMERS["tmr-2"] = {"timer_id": "tmr-2", "label": "dough", "minutes_left": 42}


reset()


def _words(text):
    return {word[:4].rstrip("s") for word in re.findall(r"[a-z]{3,}", text.lower())}


def _in_pantry(item):
    return next((name for name in PANTRY if _words(name) & _words(item)), None)


def _recipe(recipe_id):
    if recipe_id not in RECIPES:
        raise ValueError(f"unknown recipe {recipe_id!r}")
    return RECIPES[recipe_id]


@read_only
def check_pantry(item: str) -> dict:
    """See how much of a food is in the house (fridge included) and how many days it will keep."""
    name = _in_pantry(item)
    return dict(PANTRY[name]) if name else {"item": item, "amount": 0}


def stock_pantry(item: str, amount: Amount) -> str:
    """Record food that has come into the house. Use the unit that was given."""
    amount = Amount.model_validate(amount)
    fresh = {"item": item, "amount": amount.value, "unit": amount.unit, "days_left": 30, "expired": False}
    PANTRY.setdefault(item.lower(), fresh)
    return f"Added {amount.value:g} {amount.unit} of {item}"


def discard_item(item: str) -> str:
    """Take a food out of the pantry inventory because it was thrown away or used up."""
    PANTRY.pop(_in_pantry(item), None)
    return f"Removed {item}"


@read_only
def expiring_soon() -> list[dict]:
    """List food that has already expired or will within a week."""
    return [dict(row) for row in PANTRY.values() if row["days_left"] <= 7]


@read_only
def find_recipes(query: str) -> list[dict]:
    """Search the recipe box by dish or ingredient. Returns each recipe's id, title and total minutes."""
    scores = {key: len(_words(query) & _words(" ".join([r[0], *r[3]]))) for key, r in RECIPES.items()}
    best = [key for key, score in scores.items() if score == max(scores.values())]
    return [{"recipe_id": key, "title": RECIPES[key][0], "minutes": RECIPES[key][1]} for key in best]


@read_only
def read_recipe(recipe_id: str) -> dict:
    """Get a recipe's ingredients and oven temperature. The id comes from find_recipes."""
    title, minutes, oven, ingredients = _recipe(recipe_id)
    return {"title": title, "minutes": minutes, "oven_c": oven, "ingredients": ingredients}


def plan_meal(
    recipe_id: str,
    day: Day,
    meal: Literal["breakfast", "lunch", "dinner"] = "dinner",
    servings: int | None = None,
) -> str:
    """Put a recipe on this week's meal plan.

    Args:
        recipe_id: An id from find_recipes.
        servings: How many people are eating, if not the usual household.
    """
    return f"{_recipe(recipe_id)[0]} planned for {day} {meal}"


def rate_recipe(recipe_id: str, stars: int) -> str:
    """Give a recipe 1 to 5 stars. The id comes from find_recipes."""
    return f"{_recipe(recipe_id)[0]}: {stars} stars"


def add_groceries(items: list[str]) -> str:
    """Put things on the list of groceries to buy."""
    GROCERIES.extend(items)
    return f"On the list: {', '.join(items)}"


def preheat_oven(celsius: int, mode: Literal["conventional", "fan", "grill"] = "conventional") -> str:
    """Switch the oven on, or change its temperature."""
    return f"Oven heating to {celsius} C ({mode})"


def oven_off() -> str:
    """Switch the oven off."""
    return "Oven off"


def start_timer(minutes: float, label: str | None = None) -> dict:
    """Start a countdown.

    Args:
        label: What it is for, if that was said.
    """
    key = f"tmr-{max([2, *(int(k[4:]) for k in TIMERS)]) + 1}"
    TIMERS[key] = {"timer_id": key, "label": label, "minutes_left": minutes}
    return dict(TIMERS[key])


@read_only
def running_timers() -> list[dict]:
    """List the timers with their id, label and minutes left."""
    return [dict(t) for t in TIMERS.values()]


def cancel_timer(timer_id: str) -> str:
    """Stop a timer. The id comes from running_timers."""
    if TIMERS.pop(timer_id, None) is None:
        raise ValueError(f"unknown timer {timer_id!r}")
    return "Timer cancelled"


def set_hood_fan(speed: Literal["off", "low", "medium", "high"]) -> str:
    """Set the extractor fan above the hob."""
    return f"Hood fan {speed}"


def run_dishwasher(
    program: Literal["normal", "eco", "quick", "intensive"] = "normal",
    delay_hours: int = 0,
    half_load: bool = False,
) -> str:
    """Start the dishwasher, now or after a delay."""
    return f"Dishwasher: {program}, starts in {delay_hours} h"


def boil_kettle(celsius: int = 100, keep_warm: bool = False) -> str:
    """Heat the kettle, to a full boil unless a temperature is given."""
    return f"Kettle heating to {celsius} C"
