"""Duty manager's tools for a four-screen cinema. Model-written; its cases are model-labelled.

Today's programme is a fixed snapshot: changes are acknowledged and not stored.
"""

import re
from typing import Literal

__all__ = [
    "findShowings",
    "sellTickets",
    "delayShowing",
    "cancelShowing",
    "lookupBooking",
    "refundBooking",
    "changeSeats",
    "resendTickets",
    "getScreenStatus",
    "setHouseLights",
    "setFader",
    "setCaptions",
    "setScreenTemperature",
    "requestCleaning",
    "getConcessionStock",
    "setItemOnSale",
]

Item = Literal["popcorn", "nachos", "hot_dogs", "ice_cream", "slushies"]

_SHOWINGS = [
    {"showingId": "SH-410", "film": "Paper Tigers", "time": "14:00", "screen": 1, "seatsLeft": 58},
    {"showingId": "SH-418", "film": "Paper Tigers", "time": "19:30", "screen": 1, "seatsLeft": 4},
    {"showingId": "SH-423", "film": "Midnight Orbit", "time": "17:15", "screen": 2, "seatsLeft": 31},
    {"showingId": "SH-429", "film": "Midnight Orbit", "time": "21:00", "screen": 2, "seatsLeft": 12},
    {"showingId": "SH-436", "film": "Otter Island", "time": "15:30", "screen": 3, "seatsLeft": 44},
    {"showingId": "SH-447", "film": "Salt Road", "time": "20:15", "screen": 4, "seatsLeft": 0},
]
_BOOKINGS = [
    {"bookingRef": "K7Q2", "customer": "Priya Nair", "film": "Salt Road", "seats": ["D4", "D5"]},
    {"bookingRef": "M3X8", "customer": "Tom Delgado", "film": "Midnight Orbit", "seats": ["H10"]},
    {"bookingRef": "R9B5", "customer": "Grace Whitlock", "film": "Otter Island", "seats": ["B1", "B2"]},
]


def _matches(rows, query, *keys):
    words = set(re.findall(r"\w+", query.lower()))
    return [dict(r) for r in rows if any(words & set(r[k].lower().split()) for k in keys)]


def _check(rows, key, value):
    if value.upper() not in [r[key] for r in rows]:
        raise ValueError(f"Unknown {key}: {value}")


def findShowings(film: str = "") -> list[dict]:
    """Looks up today's showings of a film, or the whole programme if no film is given.

    Only reads. Each result has the showingId, the start time, the screen and the seats left.
    """
    return _matches(_SHOWINGS, film, "film") or [dict(s) for s in _SHOWINGS]


def sellTickets(showingId: str, adults: int = 0, children: int = 0, seniors: int = 0) -> dict:
    """Sells tickets for a showing and prints them at the box office.

    The showingId comes from findShowings. Give the number of tickets of each type.
    """
    _check(_SHOWINGS, "showingId", showingId)
    return {"bookingRef": "W4N6", "total": adults * 12.5 + children * 7 + seniors * 9}


def delayShowing(showingId: str, minutes: int) -> str:
    """Pushes back the start of a showing by some minutes. The showingId comes from findShowings."""
    _check(_SHOWINGS, "showingId", showingId)
    return f"{showingId} starts {minutes} minutes late"


def cancelShowing(showingId: str) -> str:
    """Cancels a whole showing and refunds everybody in it. The showingId comes from findShowings."""
    _check(_SHOWINGS, "showingId", showingId)
    return f"{showingId} cancelled"


def lookupBooking(customer: str) -> list[dict]:
    """Looks up bookings by the customer's name. Only reads. Returns the bookingRef, film and seats."""
    return _matches(_BOOKINGS, customer, "customer", "bookingRef")


def refundBooking(bookingRef: str, method: Literal["card", "cash", "voucher"] = "card") -> str:
    """Refunds one customer's booking in full. The bookingRef comes from lookupBooking."""
    _check(_BOOKINGS, "bookingRef", bookingRef)
    return f"{bookingRef} refunded by {method}"


def changeSeats(bookingRef: str, seats: list[str]) -> str:
    """Moves a booking to other seats, written like "C7". The bookingRef comes from lookupBooking."""
    _check(_BOOKINGS, "bookingRef", bookingRef)
    return f"{bookingRef} moved to {', '.join(seats)}"


def resendTickets(bookingRef: str, via: Literal["email", "sms"]) -> str:
    """Sends a customer their e-tickets again. The bookingRef comes from lookupBooking."""
    _check(_BOOKINGS, "bookingRef", bookingRef)
    return f"Tickets for {bookingRef} sent by {via}"


def getScreenStatus() -> list[dict]:
    """Reports on all four screens: playing or empty, temperature, and whether it needs cleaning.

    Changes nothing.
    """
    return [
        {"screen": 1, "state": "empty", "temperatureF": 70, "needsCleaning": True},
        {"screen": 2, "state": "playing", "temperatureF": 77, "needsCleaning": False},
        {"screen": 3, "state": "playing", "temperatureF": 69, "needsCleaning": False},
        {"screen": 4, "state": "empty", "temperatureF": 68, "needsCleaning": True},
    ]


def setHouseLights(screen: int, level: Literal["off", "half", "full"]) -> str:
    """Sets the house lights in a screen (1 to 4)."""
    return f"Screen {screen} house lights: {level}"


def setFader(screen: int, level: float) -> str:
    """Sets the sound volume in a screen (1 to 4). The fader runs from 0.0 to 10.0."""
    return f"Screen {screen} fader at {level}"


def setCaptions(screen: int, enabled: bool) -> str:
    """Turns the on-screen captions (English subtitles) on or off in a screen (1 to 4)."""
    return f"Screen {screen} captions {'on' if enabled else 'off'}"


def setScreenTemperature(screen: int, fahrenheit: int) -> str:
    """Sets the air conditioning's target temperature in a screen (1 to 4)."""
    return f"Screen {screen} set to {fahrenheit} F"


def requestCleaning(screen: int, urgent: bool = False) -> str:
    """Sends the ushers to clean a screen (1 to 4). If urgent, they drop what they are doing."""
    return f"Cleaning requested for screen {screen}"


def getConcessionStock() -> dict:
    """Reports the servings left of each item at the concession stand. Changes nothing."""
    return {"popcorn": 240, "nachos": 35, "hot_dogs": 6, "ice_cream": 52, "slushies": 90}


def setItemOnSale(item: Item, available: bool) -> str:
    """Takes a concession item off the tills and menu boards, or puts it back on."""
    return f"{item} {'available' if available else 'unavailable'}"
