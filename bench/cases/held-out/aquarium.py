"""A reef tank's controller. Model-written and model-labelled test material; all in memory."""

from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "read_probes",
    "list_outlets",
    "switch_outlet",
    "set_heater",
    "set_light_channel",
    "run_light_scene",
    "set_wavemaker",
    "start_feed_mode",
    "dose",
    "get_reservoirs",
    "log_test",
    "start_water_change",
    "find_livestock",
    "move_livestock",
    "list_alarms",
    "clear_alarm",
]


class Outlet(str, Enum):
    return_pump = "return_pump"
    skimmer = "skimmer"
    uv = "uv"
    refugium_light = "refugium_light"
    fan = "fan"
    ato = "ato"


_LIVESTOCK = [
    {"livestock_id": "LS-114", "name": "Yellow tang", "group": "fish", "tank": "quarantine"},
    {"livestock_id": "LS-087", "name": "Royal gramma", "group": "fish", "tank": "display"},
    {"livestock_id": "LS-203", "name": "Gold torch", "group": "coral", "tank": "frag"},
    {"livestock_id": "LS-219", "name": "Green hammer", "group": "coral", "tank": "display"},
    {"livestock_id": "LS-226", "name": "Purple hammer", "group": "coral", "tank": "display"},
    {"livestock_id": "LS-341", "name": "Emerald crab", "group": "invert", "tank": "display"},
]
_ALARMS = [
    {"alarm_id": "al_52", "message": "Skimmer cup full", "since": "06:12"},
    {"alarm_id": "al_57", "message": "Cabinet door open", "since": "08:40"},
    {"alarm_id": "al_61", "message": "pH probe calibration overdue", "since": "09:00"},
]
S: dict = {}


def reset():
    S.clear()
    S.update(outlets={o.value: o.value not in ("uv", "fan") for o in Outlet}, cleared=[], moved={})


reset()


@read_only
def read_probes() -> dict:
    """Read the live probes. Returns water temperature, pH, salinity and ORP."""
    return {"temp_c": 26.8, "ph": 8.14, "salinity_ppt": 35.1, "orp_mv": 342}


@read_only
def list_outlets() -> list[dict]:
    """List the power bar's outlets and whether each is on."""
    return [{"outlet": k, "on": v} for k, v in S["outlets"].items()]


def switch_outlet(outlet: Outlet, on: bool, minutes: int | None = None) -> str:
    """Switch a piece of equipment on or off.

    Args:
        outlet: The equipment. uv is the sterilizer, ato is the auto top-off.
        on: True for on, false for off.
        minutes: Switch back after this many minutes. Leave out to stay that way.
    """
    name = Outlet(outlet).value
    S["outlets"][name] = on
    return f"{name} {'on' if on else 'off'}" + (f" for {minutes} min" if minutes else "")


def set_heater(target_c: float) -> str:
    """Set the water temperature the heater holds.

    Args:
        target_c: Degrees Celsius.
    """
    return f"Heater target {target_c} C"


def set_light_channel(channel: Literal["blue", "white", "violet", "red", "green"], percent: int) -> str:
    """Set the intensity of one LED channel over the display tank.

    Args:
        channel: The LED colour.
        percent: 0 (off) to 100.
    """
    return f"{channel} at {percent}%"


def run_light_scene(scene: Literal["sunrise", "midday", "sunset", "moonlight", "photo", "storm"]) -> str:
    """Put the lights in a preset scene. photo gives neutral colour for taking pictures."""
    return f"Scene {scene} running"


def set_wavemaker(
    side: Literal["left", "right"],
    speed: int | None = None,
    pattern: Literal["constant", "pulse", "lagoon", "reef_crest"] | None = None,
) -> str:
    """Change a wavemaker (powerhead). What is left out stays as it is.

    Args:
        side: Which of the two wavemakers.
        speed: Percent of full flow.
        pattern: The flow pattern.
    """
    return f"{side} wavemaker updated"


def start_feed_mode(minutes: int = 10) -> str:
    """Pause all pumps while the animals are fed by hand. They restart on their own."""
    return f"Feed mode for {minutes} min"


def dose(additive: Literal["alkalinity", "calcium", "magnesium", "amino", "phyto"], ml: float) -> str:
    """Pump a one-off dose of an additive into the tank now.

    Args:
        additive: Which dosing head.
        ml: Amount in millilitres.
    """
    return f"Dosed {ml} ml {additive}"


@read_only
def get_reservoirs() -> dict:
    """How much is left in each dosing bottle, the top-off reservoir and the new saltwater barrel."""
    return {
        "bottles_ml": {"alkalinity": 1400, "calcium": 1850, "magnesium": 320, "amino": 95, "phyto": 610},
        "top_off_litres": 14,
        "saltwater_litres": 45,
    }


def log_test(
    parameter: Literal["alkalinity", "calcium", "magnesium", "nitrate", "phosphate"], value: float
) -> str:
    """Record the result of a test kit.

    Args:
        parameter: What was tested.
        value: dKH for alkalinity, ppm for the rest.
    """
    return f"Logged {parameter} {value}"


def start_water_change(litres: float) -> str:
    """Drain this many litres and replace them from the saltwater barrel."""
    return f"Changing {litres} L"


@read_only
def find_livestock(query: str) -> list[dict]:
    """Search the fish, corals and inverts by name. Returns each one's livestock id and the tank it is in."""
    rows = [{**r, "tank": S["moved"].get(r["livestock_id"], r["tank"])} for r in _LIVESTOCK]
    q = query.lower()
    named = [r for r in rows if any(w in q for w in r["name"].lower().split())]
    return named or [r for r in rows if r["group"] in q or r["tank"] in q]


def move_livestock(livestock_id: str, tank: Literal["display", "frag", "quarantine", "sump"]) -> str:
    """Record that an animal or coral has moved to another tank.

    Args:
        livestock_id: An id from find_livestock.
        tank: Where it lives now.
    """
    if livestock_id.upper() not in [r["livestock_id"] for r in _LIVESTOCK]:
        raise ValueError(f"unknown livestock id {livestock_id!r}")
    S["moved"][livestock_id.upper()] = tank
    return f"{livestock_id} is now in {tank}"


@read_only
def list_alarms() -> list[dict]:
    """List the active alarms with their alarm ids."""
    return [dict(a) for a in _ALARMS if a["alarm_id"] not in S["cleared"]]


def clear_alarm(alarm_id: str) -> str:
    """Dismiss one alarm.

    Args:
        alarm_id: An id from list_alarms.
    """
    if alarm_id.lower() not in [a["alarm_id"] for a in _ALARMS]:
        raise ValueError(f"unknown alarm {alarm_id!r}")
    S["cleared"].append(alarm_id.lower())
    return "Cleared"
