"""Camper van control panel, on a fixed snapshot. Model-written; its cases are model-labelled."""

from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "battery_status",
    "tank_levels",
    "climate_status",
    "openings_status",
    "power_switch",
    "lights",
    "heater_on",
    "heater_off",
    "roof_fan",
    "fridge_temp",
    "boiler_mode",
    "awning",
    "hatch",
    "shore_limit",
    "campsite_search",
    "campsite_book",
    "navigate",
]


class Zone(str, Enum):
    galley = "galley"
    bed = "bed"
    dinette = "dinette"
    shower = "shower"
    porch = "porch"


_SITES = [
    {"site_id": "cs_118", "name": "Lakeside Meadow", "town": "Keswick", "price": 32, "showers": True},
    {"site_id": "cs_164", "name": "Fellfoot Farm", "town": "Keswick", "price": 18, "showers": False},
    {"site_id": "cs_273", "name": "Puffin Cove", "town": "Tenby", "price": 27, "showers": True},
    {"site_id": "cs_295", "name": "Orchard Corner", "town": "Tenby", "price": 21, "showers": False},
    {"site_id": "cs_340", "name": "Heather Glen", "town": "Aviemore", "price": 24, "showers": True},
]


def _site(site_id):
    for site in _SITES:
        if site["site_id"] == site_id.lower():
            return site
    raise ValueError(f"no such site: {site_id}")


@read_only
def battery_status() -> dict:
    """Leisure battery charge, solar input and current draw."""
    return {"charge_pct": 64, "volts": 13.1, "solar_w": 185, "load_w": 48, "shore_connected": False}


@read_only
def tank_levels() -> dict:
    """How full the fresh water, grey water and LPG tanks are."""
    return {"fresh_pct": 22, "fresh_litres": 20, "grey_pct": 81, "lpg_pct": 55}


@read_only
def climate_status() -> dict:
    """Inside and outside temperature, humidity and wind speed."""
    return {"inside_c": 13.5, "outside_c": 7.0, "humidity_pct": 71, "wind_kmh": 34}


@read_only
def openings_status() -> list[dict]:
    """Which hatches are open."""
    return [
        {"hatch": "front", "open": True},
        {"hatch": "rear", "open": False},
        {"hatch": "bathroom", "open": True},
    ]


def power_switch(circuit: Literal["inverter", "water_pump", "usb", "wifi"], on: bool) -> str:
    """Switch a circuit. The inverter feeds the 230 V mains sockets."""
    return f"{circuit} {'on' if on else 'off'}"


def lights(zone: Zone, on: bool, level: int | None = None) -> str:
    """Lights on/off in one zone; level dims them (1-100 %)."""
    return f"{Zone(zone).value} lights {'on' if on else 'off'}"


def heater_on(target_c: float, minutes: int | None = None) -> str:
    """Run the diesel heater, or change its target. With minutes, it stops by itself."""
    return f"heating to {target_c} C" + (f" for {minutes} min" if minutes else "")


def heater_off() -> str:
    """Stop the diesel heater."""
    return "heater cooling down"


def roof_fan(speed: int, direction: Literal["in", "out"] | None = None) -> str:
    """Roof fan speed 1-10, 0 = off. Direction (blow in / extract out) stays as it is if omitted."""
    return f"fan speed {speed}" + (f", {direction}" if direction else "")


def fridge_temp(celsius: int) -> str:
    """Set the fridge temperature."""
    return f"fridge set to {celsius} C"


def boiler_mode(mode: Literal["off", "eco", "hot", "boost"]) -> str:
    """Set the hot water boiler's mode."""
    return f"boiler {mode}"


def awning(action: Literal["extend", "retract"]) -> str:
    """Roll the awning out or in."""
    return f"awning {action}ed"


def hatch(which: Literal["front", "rear", "bathroom"], open: bool) -> str:
    """Open or shut a roof hatch."""
    return f"{which} hatch {'open' if open else 'shut'}"


def shore_limit(amps: int) -> str:
    """Cap the current drawn from the campsite hook-up."""
    return f"shore limit {amps} A"


@read_only
def campsite_search(query: str) -> list[dict]:
    """Campsites by name or town, with site_id, nightly price and whether they have showers."""
    text = query.lower()
    hits = [s for s in _SITES if s["name"].split()[0].lower() in text]
    hits = hits or [s for s in _SITES if s["town"].lower() in text]
    return [dict(s) for s in hits or _SITES]


def campsite_book(site_id: str, nights: int, hookup: bool = False) -> dict:
    """Book a pitch from tonight. site_id from campsite_search; hookup = with electricity."""
    return {"ref": "BK-5521", "site": _site(site_id)["name"], "nights": nights, "hookup": hookup}


def navigate(site_id: str, avoid: list[Literal["tolls", "motorways", "ferries"]] | None = None) -> str:
    """Start the satnav to a campsite. site_id from campsite_search."""
    return f"route to {_site(site_id)['name']} started"
