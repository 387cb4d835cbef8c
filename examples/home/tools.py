"""A small home. Each public function is a tool. The examples in demos.jsonl are model-labelled."""

from typing import Literal

from dtdr import read_only

Room = Literal["hall", "kitchen", "porch", "study"]

_LIGHTS = {"hall": True, "kitchen": True, "porch": False, "study": False}


def set_light(room: Room, on: bool) -> str:
    """Turn a room's light on or off."""
    _LIGHTS[room] = on
    return f"The {room} light is {'on' if on else 'off'}."


@read_only
def list_lights() -> list[dict]:
    """List the lights, and whether each is on."""
    return [{"room": room, "on": on} for room, on in _LIGHTS.items()]


def start_timer(seconds: int) -> str:
    """Start a countdown timer."""
    return f"Ringing in {seconds} seconds."


def set_lock(door: Literal["front", "back"], locked: bool) -> str:
    """Lock or unlock a door."""
    return f"The {door} door is {'locked' if locked else 'unlocked'}."


@read_only
def get_temperature() -> dict:
    """Read the temperature indoors."""
    return {"celsius": 16.5}


def set_heating(celsius: float) -> str:
    """Set the temperature that the heating holds."""
    return f"Heating to {celsius} °C."
