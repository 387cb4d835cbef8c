"""A public library's self-service desk, with fixed results. Model-written, for benchmarks."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from dtdr import read_only

__all__ = [
    "search_catalog", "place_hold", "my_holds", "cancel_hold", "my_loans", "renew_loan", "fines_owed",
    "pay_fines", "opening_hours", "book_study_room", "suggest_purchase", "set_reminders",
]  # fmt: skip

Branch = Literal["central", "eastside", "harbour"]

CATALOG = [
    {"record": "b1042", "title": "Piranesi", "author": "Susanna Clarke", "format": "book", "on_shelf": 0},
    {"record": "b2210", "title": "Dune", "author": "Frank Herbert", "format": "book", "on_shelf": 3},
    {"record": "b2217", "title": "Dune", "author": "Frank Herbert", "format": "audiobook", "on_shelf": 1},
    {"record": "b3381", "title": "Beloved", "author": "Toni Morrison", "format": "book", "on_shelf": 2},
    {"record": "b4905", "title": "Spirited Away", "author": "Hayao Miyazaki", "format": "dvd", "on_shelf": 1},
]
LOANS = [
    {"barcode": "L-70113", "title": "The Hobbit", "days_left": -4, "overdue": True},
    {"barcode": "L-70458", "title": "Salt Fat Acid Heat", "days_left": 2, "overdue": False},
    {"barcode": "L-71920", "title": "Sapiens", "days_left": 16, "overdue": False},
    {"barcode": "L-72006", "title": "Matilda", "days_left": -1, "overdue": True},
]
HOLDS = [
    {"hold_id": 881, "title": "Wolf Hall", "status": "ready", "pickup": "central"},
    {"hold_id": 894, "title": "Educated", "status": "waiting", "pickup": "harbour"},
    {"hold_id": 902, "title": "Circe", "status": "waiting", "pickup": "central"},
]
HOURS = {
    "central": "Mon-Sat 9:00-20:00, Sun 12:00-17:00",
    "eastside": "Mon-Fri 10:00-18:00, Sat 10:00-14:00, closed Sun",
    "harbour": "Tue-Sat 10:00-17:00, closed Sun and Mon",
}


class Suggestion(BaseModel):
    title: str
    author: str | None = None


def _title(rows, key, value):
    for row in rows:
        if row[key] == value:
            return row["title"]
    raise LookupError(f"{key} {value!r} was not found")


@read_only
def search_catalog(text: str) -> list[dict]:
    """Look for books, audiobooks and DVDs by title or author.

    Each hit has a record number, which is what you need to place a hold, and the number of copies
    on the shelf.
    """
    words = set(text.lower().split())
    return [row for row in CATALOG if words & set(f"{row['title']} {row['author']}".lower().split())]


def place_hold(record: str, pickup: Branch = "central") -> str:
    """Reserve an item for the patron.

    Parameters
    ----------
    record : str
        Catalog record number, such as b1234. Not the title.
    pickup : str, optional
        Branch where the patron will collect it.
    """
    return f"Hold placed on {_title(CATALOG, 'record', record)}, for pickup at {pickup}"


@read_only
def my_holds() -> list[dict]:
    """The patron's reservations, and whether each is ready to collect or still waiting."""
    return HOLDS


def cancel_hold(hold_id: int) -> str:
    """Drop a reservation. The patron loses their place in the queue."""
    return f"Hold on {_title(HOLDS, 'hold_id', hold_id)} cancelled"


@read_only
def my_loans() -> list[dict]:
    """Everything the patron has checked out, with barcodes and the days left until it is due."""
    return LOANS


def renew_loan(barcode: str, weeks: Literal[1, 2, 3] = 3) -> str:
    """Extend a loan.

    Parameters
    ----------
    barcode : str
        The item's barcode (see my_loans).
    weeks : int, optional
        Length of the extension.
    """
    return f"{_title(LOANS, 'barcode', barcode)} renewed for {weeks} weeks"


@read_only
def fines_owed() -> str:
    """what the patron owes in late fees"""
    return "Outstanding fines: $6.40"


def pay_fines(amount: Annotated[float, Field(gt=0, description="Dollars")]) -> str:
    """charge the card on file, towards late fees"""
    return f"Paid ${amount:.2f}"


@read_only
def opening_hours(branch: Branch) -> str:
    """Weekly opening times of a branch."""
    return HOURS[branch]


def book_study_room(branch: Branch, day: date, start: str, minutes: int = 60) -> str:
    """Reserve a study room.

    Parameters
    ----------
    branch : str
        Where the room should be.
    day : date
        Date of the booking.
    start : str
        24-hour time, HH:MM.
    minutes : int, optional
        How long the room is needed.
    """
    return f"Room 2 at {branch} is booked on {day} from {start} for {minutes} minutes"


def suggest_purchase(item: Suggestion) -> str:
    """Ask the acquisitions team to buy something that the library doesn't own."""
    return f"Thanks, {item.title} has been suggested"


def set_reminders(channels: list[Literal["email", "sms", "post"]], enabled: bool) -> str:
    """Opt in to or out of due-date reminders on one or more channels."""
    return f"Reminders by {', '.join(channels)} are {'on' if enabled else 'off'}"
