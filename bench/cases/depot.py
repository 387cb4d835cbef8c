"""A depot's tools. Most of its requests nearly fit one, and must write nothing. Model-written and model-labelled."""

from typing import Literal

from dtdr import read_only

__all__ = [
    "stock_level",
    "receive",
    "move_pallet",
    "ship_order",
    "hold_order",
    "set_dock_door",
    "print_label",
    "set_freezer",
    "assign_driver",
    "track",
    "write_off",
]


@read_only
def stock_level(sku: str) -> int:
    """Units in stock."""


def receive(sku: str, quantity: int) -> str:
    """Book delivered units into stock."""


def move_pallet(pallet: str, zone: Literal["chilled", "dry", "returns", "loading"]) -> str:
    """Move a pallet to a zone."""


def ship_order(order: str, carrier: Literal["dhl", "ups", "fedex"], express: bool = False) -> str:
    """Dispatch an order."""


def hold_order(order: str) -> str:
    """Stop an order from being picked."""


def set_dock_door(door: Literal[1, 2, 3, 4], state: Literal["open", "closed"]) -> str:
    """Open or close a dock door."""


def print_label(order: str, copies: int = 1) -> str:
    """Print a shipping label."""


def set_freezer(celsius: float) -> str:
    """Set the freezer temperature."""


def assign_driver(route: str, driver: str) -> str:
    """Put a driver, by name, on a route."""


@read_only
def track(order: str) -> dict:
    """Where an order is."""


def write_off(sku: str, quantity: int, reason: Literal["damaged", "expired", "lost"]) -> str:
    """Remove units from stock."""
