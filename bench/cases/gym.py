"""A gym's tools. Most of its requests nearly fit one, and must write nothing. Model-written and model-labelled."""

from datetime import date
from typing import Literal

from dtdr import read_only

__all__ = [
    "book_class",
    "cancel_booking",
    "timetable",
    "log_lift",
    "log_run",
    "assign_locker",
    "freeze_membership",
    "set_sauna",
    "member_info",
    "top_up",
    "announce",
]
C = Literal["yoga", "spin", "boxing", "pilates"]


def book_class(kind: C, day: date) -> str:
    """Book a place in a class."""


def cancel_booking(ref: str) -> str:
    """Cancel a class booking."""


@read_only
def timetable(kind: C) -> list:
    """When a class runs."""


def log_lift(exercise: Literal["squat", "bench", "deadlift"], kg: float, reps: int) -> str:
    """Record a set."""


def log_run(km: float) -> str:
    """Record a run."""


def assign_locker(member: str, locker: int) -> str:
    """Give a member a locker."""


def freeze_membership(member: str, weeks: int) -> str:
    """Put a membership on hold."""


def set_sauna(on: bool) -> str:
    """Switch the sauna on or off."""


@read_only
def member_info(member: str) -> dict:
    """A member's plan and credit."""


def top_up(member: str, amount: float) -> str:
    """Add credit to a member's account, in dollars."""


def announce(text: str) -> str:
    """Read a message over the speakers."""
