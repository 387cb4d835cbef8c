"""Rider app for a city bike and scooter scheme."""

from typing import Literal

from dtdr import read_only

__all__ = [
    "find_station",
    "nearby_vehicles",
    "battery_level",
    "reserve",
    "unlock",
    "ring_bell",
    "current_ride",
    "end_ride",
    "ride_history",
    "email_receipt",
    "rate_ride",
    "report_damage",
    "credit",
    "top_up",
    "buy_pass",
]

S = {}


def reset():
    S.clear()
    S.update(
        stations={
            "stn-3": ("Central Library", 0),
            "stn-8": ("Harbour Market", 7),
            "stn-12": ("University Gate", 3),
        },
        vehicles={
            "bk41": {"kind": "bike", "metres": 220},
            "bk77": {"kind": "bike", "metres": 60},
            "sc09": {"kind": "scooter", "metres": 90, "battery": 18},
            "sc52": {"kind": "scooter", "metres": 310, "battery": 94},
            "sc33": {"kind": "scooter", "metres": 150, "battery": 55},
        },
        rides={
            7710: {"day": "Monday", "to": "Airport Road", "cost": 8.4, "rated": True},
            7754: {"day": "Wednesday", "to": "Old Town", "cost": 2.1, "rated": False},
            7791: {"day": "Friday", "to": "Stadium", "cost": 6.3, "rated": False},
        },
        ride={"vehicle": "bk18", "minutes": 24, "cost_so_far": 3.6},
        credit=6.5,
        passes=[],
    )


reset()


def _one(table, key):
    if key not in S[table]:
        raise ValueError(f"unknown id {key!r}")
    return S[table][key]


@read_only
def find_station(query: str) -> list[dict]:
    """Search docking stations by name; gives id and free docks."""
    return [
        {"station_id": k, "name": n, "free_docks": d}
        for k, (n, d) in S["stations"].items()
        if any(len(w) > 2 and w in n.lower() for w in query.lower().split())
    ]


@read_only
def nearby_vehicles(kind: Literal["bike", "scooter"]) -> list[dict]:
    """Available vehicles around the rider."""
    return [{"code": k, **v} for k, v in S["vehicles"].items() if v["kind"] == kind]


@read_only
def battery_level(code: str) -> int:
    """Charge of one scooter, in percent."""
    return _one("vehicles", code).get("battery", 0)


def reserve(code: str, minutes: int | None = None) -> str:
    """Hold a vehicle so nobody else takes it."""
    _one("vehicles", code)["held"] = minutes or 10
    return f"{code} held for {minutes or 10} min"


def unlock(code: str) -> str:
    """Unlock a vehicle and start riding."""
    _one("vehicles", code)["unlocked"] = True
    return "ok"


def ring_bell(code: str) -> str:
    """Make a vehicle beep so it can be found."""
    _one("vehicles", code)
    return "ok"


@read_only
def current_ride() -> dict:
    """The ride in progress: vehicle, duration and cost."""
    return dict(S["ride"])


def end_ride(station_id: str) -> dict:
    """Finish the current ride at a station."""
    name, docks = _one("stations", station_id)
    if not docks:
        raise ValueError(f"{name} is full")
    S["ride"] = {}
    return {"ended_at": name, "cost": 3.6}


@read_only
def ride_history() -> list[dict]:
    """Finished rides, oldest first."""
    return [{"ride_id": k, **v} for k, v in S["rides"].items()]


def email_receipt(ride_id: int) -> str:
    """Send the receipt for a finished ride."""
    _one("rides", ride_id)
    return "ok"


def rate_ride(ride_id: int, stars: int) -> str:
    """Rate a finished ride, 1-5."""
    _one("rides", ride_id)["rated"] = True
    return "thanks"


def report_damage(code: str, part: Literal["brakes", "tyre", "lights", "chain", "seat"]) -> str:
    """Report a broken vehicle."""
    if code != "bk18":
        _one("vehicles", code)
    return "ticket r-6620"


@read_only
def credit() -> float:
    """Ride credit left on the account, in euros."""
    return S["credit"]


def top_up(euros: float) -> float:
    """Add ride credit; returns the new total."""
    S["credit"] += euros
    return S["credit"]


def buy_pass(period: Literal["day", "week", "month"]) -> str:
    """Buy an unlimited-rides pass."""
    S["passes"].append(period)
    return f"{period} pass active"
