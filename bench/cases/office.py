"""An office's tickets, meeting rooms and chat, with fixed results. Model-written, for development."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from dtdr import read_only

__all__ = [
    "create_ticket", "search_tickets", "get_ticket", "my_tickets", "assign_ticket", "close_ticket",
    "add_labels", "log_time", "find_user", "free_rooms", "book_room", "post_message", "set_dnd",
]  # fmt: skip

TICKETS = {
    "IT-4821": {"title": "VPN drops every hour", "status": "open", "assignee": "Marta Silva"},
    "IT-4907": {"title": "Printer jams on floor 2", "status": "resolved", "assignee": "me"},
    "FAC-212": {"title": "Printer room door sticks", "status": "open", "assignee": "me"},
    "HR-77": {"title": "Payslip missing for March", "status": "resolved", "assignee": "me"},
}
USERS = {"U03KX9": "Priya Nair", "U07QD2": "Tom Becker", "U01ZM5": "Marta Silva"}


class Room(StrEnum):
    atlas = "atlas"
    borealis = "borealis"
    cedar = "cedar"


@dataclass
class Slot:
    day: date
    start_hour: int
    minutes: int


def _known(key, table):
    if key not in table:
        raise ValueError(f"unknown id {key!r}")
    return key


def create_ticket(title: str, priority: Literal["low", "normal", "high", "urgent"] = "normal") -> dict:
    """Open a new helpdesk ticket."""
    return {"key": "IT-5000", "title": title, "priority": priority}


@read_only
def search_tickets(text: str) -> list[dict]:
    """Full-text search over tickets. Returns the key, title and status of each match."""
    words = [word for word in text.lower().split() if len(word) > 2]
    return [{"key": k, **t} for k, t in TICKETS.items() if any(w in t["title"].lower() for w in words)]


@read_only
def get_ticket(key: str) -> dict:
    """Fetch one ticket's status and assignee by its key, e.g. IT-1234."""
    return {"key": key, **TICKETS[_known(key, TICKETS)]}


@read_only
def my_tickets() -> list[dict]:
    """Tickets assigned to the current user."""
    return [{"key": k, **t} for k, t in TICKETS.items() if t["assignee"] == "me"]


def assign_ticket(key: str, user_id: str) -> str:
    """Hand a ticket to a colleague.

    Args:
        key: The ticket key.
        user_id: The new assignee's id, as returned by find_user.
    """
    return f"{_known(key, TICKETS)} assigned to {USERS[_known(user_id, USERS)]}"


def close_ticket(key: str, resolution: Literal["fixed", "duplicate", "wont_fix"] | None = None) -> str:
    """Close a ticket."""
    return f"{_known(key, TICKETS)} closed"


def add_labels(key: str, labels: list[str]) -> str:
    """Tag an issue."""
    return f"{_known(key, TICKETS)} labelled {', '.join(labels)}"


def log_time(key: str, minutes: int) -> str:
    """Record time spent on a ticket.

    :param key: ticket key
    :param minutes: time worked, in minutes; negative to correct an earlier entry
    """
    return f"{minutes} min logged on {_known(key, TICKETS)}"


@read_only
def find_user(name: str) -> list[dict]:
    """Look someone up in the staff directory. Returns their user id and phone extension."""
    people = [{"user_id": k, "name": n, "extension": 210 + 7 * i} for i, (k, n) in enumerate(USERS.items())]
    return [person for person in people if name.lower() in person["name"].lower()]


@read_only
def free_rooms(day: date) -> list[dict]:
    """Which meeting rooms are free on a day, and how many people they seat."""
    return [{"room": "atlas", "seats": 4}, {"room": "cedar", "seats": 12}]


def book_room(room: Room, slot: Slot) -> str:
    """Reserve a meeting room.

    Args:
        room: Which room.
        slot: The day, the starting hour on the 24-hour clock, and the length in minutes.
    """
    return f"{room} booked on {slot.day} at {slot.start_hour}:00 for {slot.minutes} min"


def post_message(channel: Literal["general", "helpdesk", "design", "sales"], text: str) -> str:
    """Post to a chat channel."""
    return f"Posted in #{channel}"


def set_dnd(enabled: bool, minutes: int | None = None) -> str:
    """Switch do-not-disturb on or off in chat, optionally for a limited time."""
    return "ok"
