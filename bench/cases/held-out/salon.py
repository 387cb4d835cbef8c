"""A hair salon's front desk. Model-written and model-labelled test material; in memory, with no clock."""

from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "lookup_client",
    "new_client",
    "add_client_note",
    "show_appointments",
    "free_slots",
    "book",
    "reschedule",
    "mark_appointment",
    "text_running_late",
    "take_payment",
    "price_list",
    "check_shelf",
    "sell_product",
    "issue_gift_card",
]

Day = Literal["today", "tomorrow", "friday", "saturday"]
Stylist = Literal["Bianca", "Theo", "Jade", "Marcus"]


class Service(str, Enum):
    CUT = "cut"
    BLOWOUT = "blowout"
    ROOT_TOUCH_UP = "root_touch_up"
    HIGHLIGHTS = "highlights"
    BALAYAGE = "balayage"
    KERATIN = "keratin"
    BEARD_TRIM = "beard_trim"


_CLIENTS = [
    {"client_id": "cl_218", "name": "Denise Carver", "patch_test_valid": True, "loyalty_points": 340},
    {"client_id": "cl_305", "name": "Priya Raman", "patch_test_valid": False, "loyalty_points": 85},
    {"client_id": "cl_377", "name": "Walt Jennings", "patch_test_valid": False, "loyalty_points": 120},
    {"client_id": "cl_412", "name": "Sofia Mendez", "patch_test_valid": True, "loyalty_points": 510},
    {"client_id": "cl_466", "name": "Kayla Brooks", "patch_test_valid": True, "loyalty_points": 40},
    {"client_id": "cl_490", "name": "Noor Hassan", "patch_test_valid": True, "loyalty_points": 205},
]
_FIELDS = ("appt_no", "day", "time", "client", "stylist", "service")
_APPOINTMENTS = [
    dict(zip(_FIELDS, row))
    for row in [
        (5101, "today", "10:00", "Denise Carver", "Bianca", "highlights"),
        (5102, "today", "11:30", "Walt Jennings", "Marcus", "beard_trim"),
        (5103, "today", "13:00", "Kayla Brooks", "Theo", "cut"),
        (5104, "today", "15:30", "Noor Hassan", "Theo", "blowout"),
        (5117, "tomorrow", "09:30", "Sofia Mendez", "Jade", "balayage"),
        (5118, "tomorrow", "14:00", "Priya Raman", "Bianca", "cut"),
        (5140, "saturday", "12:00", "Kayla Brooks", "Jade", "keratin"),
    ]
]
_FREE = {"Bianca": ["16:00"], "Theo": ["09:00", "17:00"], "Jade": ["13:15", "16:30"], "Marcus": ["10:30"]}
_SHELF = [
    {"sku": "R-110", "name": "Purple shampoo", "price": 26.0, "in_stock": 7},
    {"sku": "R-124", "name": "Argan oil", "price": 32.0, "in_stock": 3},
    {"sku": "R-131", "name": "Matte clay", "price": 19.0, "in_stock": 0},
    {"sku": "R-145", "name": "Curl cream", "price": 22.5, "in_stock": 11},
]
JOURNAL: list[str] = []


def reset():
    JOURNAL.clear()


def _ok(text):
    JOURNAL.append(text)
    return text


def _get(rows, key, value):
    for row in rows:
        if str(row[key]).lower() == str(value).lower():
            return row
    raise ValueError(f"unknown {key} {value!r}")


def _find(rows, key, query):
    q = query.lower()
    return [dict(r) for r in rows if any(w in q for w in [r[key].lower(), *r["name"].lower().split()])]


@read_only
def lookup_client(name: str) -> list[dict]:
    """Pull up a client's card: client_id, loyalty points and whether their color patch test is valid."""
    return _find(_CLIENTS, "client_id", name)


def new_client(name: str, phone: str, marketing_texts: bool = False) -> dict:
    """Start a card for a first-time client.

    Parameters
    ----------
    phone : as the client gave it
    marketing_texts : true if they agreed to get offers by text
    """
    _ok(f"New client {name}")
    return {"client_id": "cl_501", "name": name}


def add_client_note(client_id: str, note: str) -> str:
    """Write a note on a client's card, such as a color formula, an allergy or a preference."""
    return _ok(f"Note saved for {_get(_CLIENTS, 'client_id', client_id)['name']}")


@read_only
def show_appointments(day: Day = "today") -> list[dict]:
    """Everything booked on a day, with each appointment's appt_no, time, client, stylist and service."""
    return [dict(a) for a in _APPOINTMENTS if a["day"] == day.lower()]


@read_only
def free_slots(stylist: Stylist, day: Day) -> list[str]:
    """The start times a stylist still has open on a day, earliest first."""
    return list(_FREE[stylist.title()])


def book(client_id: str, service: Service, stylist: Stylist, day: Day, time: str) -> dict:
    """Make a new appointment. No need to check free_slots first when the time is given.

    Parameters
    ----------
    client_id : like cl_100, from lookup_client
    time : 24-hour HH:MM; we are open 09:00 to 19:00
    """
    name = "new client" if client_id == "cl_501" else _get(_CLIENTS, "client_id", client_id)["name"]
    _ok(f"Booked {name}")
    return {"appt_no": 5160, "client": name, "stylist": stylist, "day": day, "time": time}


def reschedule(
    appt_no: int, day: Day | None = None, time: str | None = None, stylist: Stylist | None = None
) -> str:
    """Move an appointment to another day, time or stylist. Pass only what changes.

    Parameters
    ----------
    appt_no : from show_appointments
    time : 24-hour HH:MM
    """
    if appt_no != 5160:
        _get(_APPOINTMENTS, "appt_no", appt_no)
    return _ok(f"Appointment {appt_no} moved")


def mark_appointment(appt_no: int, status: Literal["arrived", "no_show", "cancelled"]) -> str:
    """Check a client in, record a no-show or cancel. The appt_no comes from show_appointments."""
    return _ok(f"{_get(_APPOINTMENTS, 'appt_no', appt_no)['client']}: {status}")


def text_running_late(appt_no: int, minutes: int) -> str:
    """Text an appointment's client that their stylist is this many minutes behind."""
    return _ok(f"Texted {_get(_APPOINTMENTS, 'appt_no', appt_no)['client']}: {minutes} min behind")


def take_payment(appt_no: int, amount: float, method: Literal["card", "cash"], tip: float = 0) -> str:
    """Ring up an appointment.

    Parameters
    ----------
    amount : dollars for the service, without the tip
    tip : dollars for the stylist
    """
    return _ok(f"{_get(_APPOINTMENTS, 'appt_no', appt_no)['client']} paid ${amount + tip:.2f} by {method}")


@read_only
def price_list(service: Service) -> dict:
    """What a service costs and how long it takes."""
    price, minutes = {
        "cut": (65, 45),
        "blowout": (45, 40),
        "root_touch_up": (85, 75),
        "highlights": (160, 120),
        "balayage": (210, 180),
        "keratin": (275, 150),
        "beard_trim": (25, 20),
    }[Service(service).value]
    return {"service": Service(service).value, "price_usd": price, "minutes": minutes}


@read_only
def check_shelf(product: str) -> list[dict]:
    """Search the retail products. Returns sku, price and how many are in stock."""
    return _find(_SHELF, "sku", product)


def sell_product(sku: str, quantity: int = 1) -> str:
    """Sell a retail product over the counter. The sku (like R-100) comes from check_shelf."""
    return _ok(f"Sold {quantity} x {_get(_SHELF, 'sku', sku)['name']}")


def issue_gift_card(amount: float, recipient: str | None = None) -> str:
    """Issue a gift card for a dollar amount, with the recipient's name on it if one is given."""
    return _ok(f"Gift card GC-884 for ${amount:.2f} issued")
