"""A letting agent's office. Model-written and model-labelled test material; in memory, with no clock."""

import re
from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "property_search",
    "property_set_rent",
    "property_set_status",
    "property_certificates",
    "viewing_list",
    "viewing_book",
    "viewing_cancel",
    "tenancy_search",
    "tenancy_renew",
    "rent_arrears",
    "rent_record_payment",
    "rent_send_reminder",
    "repair_raise",
    "applicant_register",
    "keys_sign_out",
]

Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]


@dataclass
class Applicant:
    name: str
    bedrooms: int
    max_rent_pcm: int
    has_pets: bool = False


_PROPERTIES = [
    {"property_ref": "P104", "address": "14 Alder Road", "beds": 2, "rent_pcm": 1150, "status": "available"},
    {"property_ref": "P117", "address": "3 Tanners Yard", "beds": 1, "rent_pcm": 825, "status": "available"},
    {"property_ref": "P122", "address": "58 Kingsley Ave", "beds": 4, "rent_pcm": 1900, "status": "let"},
    {"property_ref": "P135", "address": "9 Orchard Close", "beds": 3, "rent_pcm": 1400, "status": "let"},
    {"property_ref": "P141", "address": "27 Quay Street", "beds": 2, "rent_pcm": 995, "status": "let"},
    {"property_ref": "P156", "address": "6 Beacon Hill", "beds": 3, "rent_pcm": 1275, "status": "let"},
]
_TENANCIES = [
    {"tenancy_ref": "T2081", "tenant": "Grace Okafor", "property_ref": "P122", "ends": "2026-08-31"},
    {"tenancy_ref": "T2094", "tenant": "Daniel Whitlock", "property_ref": "P135", "ends": "2026-04-14"},
    {"tenancy_ref": "T2110", "tenant": "Marta Kowalska", "property_ref": "P141", "ends": "2026-06-30"},
    {"tenancy_ref": "T2126", "tenant": "Imran Siddiqui", "property_ref": "P156", "ends": "2026-11-02"},
]
_VIEWINGS = [
    {"viewing_ref": "V71", "day": "tuesday", "time": "12:30", "viewer": "Mr Pryce", "property_ref": "P117"},
    {"viewing_ref": "V74", "day": "thursday", "time": "10:00", "viewer": "Ms Leung", "property_ref": "P104"},
    {"viewing_ref": "V75", "day": "thursday", "time": "16:15", "viewer": "Mr Bright", "property_ref": "P117"},
    {"viewing_ref": "V79", "day": "saturday", "time": "09:30", "viewer": "Dr Amin", "property_ref": "P104"},
]
LOG: list[str] = []


def reset():
    LOG.clear()


def _done(text):
    LOG.append(text)
    return text


def _row(rows, key, ref):
    for row in rows:
        if row[key] == ref.upper():
            return row
    raise ValueError(f"unknown {key} {ref!r}")


def _address(ref):
    return _row(_PROPERTIES, "property_ref", ref)["address"]


def _tenant(ref):
    return _row(_TENANCIES, "tenancy_ref", ref)["tenant"]


def _best(rows, query):
    words = set(re.findall(r"[a-z0-9]+", query.lower()))
    scores = [
        len(words & set(re.findall(r"[a-z0-9]+", " ".join(map(str, r.values())).lower()))) for r in rows
    ]
    return [dict(r) for r, n in zip(rows, scores) if n and n == max(scores)]


@read_only
def property_search(query: str) -> list[dict]:
    """Find a property by address. Gives its property_ref (like P100), beds, monthly rent and status."""
    return _best(_PROPERTIES, query)


def property_set_rent(property_ref: str, rent_pcm: int) -> str:
    """Change the advertised rent, in pounds per calendar month."""
    return _done(f"{_address(property_ref)} now advertised at {rent_pcm} pcm")


def property_set_status(property_ref: str, status: Literal["available", "let_agreed", "withdrawn"]) -> str:
    """Change a listing's status. withdrawn takes it off the market without a let."""
    return _done(f"{_address(property_ref)} is {status}")


@read_only
def property_certificates(property_ref: str) -> dict:
    """Whether the gas safety and electrical (EICR) certificates are in date, and the EPC rating."""
    address = _address(property_ref)
    gas = "expired" if property_ref.upper() == "P135" else "valid"
    return {"address": address, "gas_safety": gas, "eicr": "valid", "epc_rating": "D"}


@read_only
def viewing_list(day: Day) -> list[dict]:
    """The viewings in the diary on a day this week, each with its viewing_ref."""
    return [{**v, "address": _address(v["property_ref"])} for v in _VIEWINGS if v["day"] == day.lower()]


def viewing_book(property_ref: str, viewer: str, day: Day, time: str) -> str:
    """Book a viewing this week. viewer is the person's name; time is 24-hour HH:MM."""
    return _done(f"Booked V90: {viewer}, {_address(property_ref)}, {day} {time}")


def viewing_cancel(viewing_ref: str) -> str:
    """Cancel a viewing. The ref comes from viewing_list."""
    return _done(f"Cancelled {_row(_VIEWINGS, 'viewing_ref', viewing_ref)['viewer']}'s viewing")


@read_only
def tenancy_search(query: str) -> list[dict]:
    """Find a tenancy by the tenant's name. Gives its tenancy_ref (like T2000), property and end date."""
    return _best([{**t, "address": _address(t["property_ref"])} for t in _TENANCIES], query)


def tenancy_renew(tenancy_ref: str, months: int, new_rent_pcm: int | None = None) -> str:
    """Renew a tenancy for a further term. Leave out new_rent_pcm to keep the rent as it is."""
    return _done(f"Renewed {_tenant(tenancy_ref)} for {months} months")


@read_only
def rent_arrears() -> list[dict]:
    """Every tenant who is behind with the rent: tenancy_ref, pounds owed and days late."""
    return [
        {"tenancy_ref": "T2094", "tenant": "Daniel Whitlock", "owed": 1400.0, "days_late": 19},
        {"tenancy_ref": "T2110", "tenant": "Marta Kowalska", "owed": 245.5, "days_late": 4},
    ]


def rent_record_payment(tenancy_ref: str, amount: float, method: Literal["transfer", "card", "cash"]) -> str:
    """Record rent received, in pounds."""
    return _done(f"Recorded {amount:.2f} by {method} from {_tenant(tenancy_ref)}")


def rent_send_reminder(tenancy_ref: str, via: Literal["email", "sms", "letter"] = "email") -> str:
    """Send a tenant the standard overdue rent reminder."""
    return _done(f"Reminder sent to {_tenant(tenancy_ref)} by {via}")


def repair_raise(
    property_ref: str,
    trade: Literal["plumber", "electrician", "gas_engineer", "locksmith", "roofer"],
    problem: str,
    urgent: bool = False,
) -> str:
    """Raise a job for a contractor. Set urgent only when asked to: it costs a call-out fee."""
    return _done(f"Job J388 raised: {trade} to {_address(property_ref)}")


def applicant_register(applicant: Applicant) -> str:
    """Put someone who is looking for a home on our books."""
    return _done("Registered as applicant A612")


def keys_sign_out(property_ref: str, holder: str, sets: int = 1) -> str:
    """Note in the key book who has taken a property's keys."""
    return _done(f"{sets} set(s) for {_address(property_ref)} out with {holder}")
