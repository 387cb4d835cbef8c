"""A clinic's front desk, with fixed results and made-up patients. Model-written, and held out."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from dtdr import read_only

__all__ = [
    "lookup_patient", "patient_details", "update_address", "add_allergies", "set_reminders", "day_schedule",
    "next_appointment", "book_appointment", "cancel_appointment", "check_in", "list_invoices",
    "take_payment", "adjust_invoice",
]  # fmt: skip

NAMES = "Okafor Lindqvist Moreau Tanaka Haddad Novak Reyes Whitlock Banerjee Costa Dunne Eriksen Farouk"
PATIENTS = {f"P{3107 + 419 * i}": name for i, name in enumerate(NAMES.split())}
APPOINTMENTS = {patient: f"A{71 + i}K{i % 7 + 2}" for i, patient in enumerate(PATIENTS)}
INVOICES = {f"INV-{2041 + 13 * i}": patient for i, patient in enumerate([*PATIENTS, "P3526"])}


class Doctor(StrEnum):
    adler = "adler"
    chen = "chen"
    mbeki = "mbeki"


@dataclass
class Address:
    street: str
    city: str
    postcode: str


def _require(value, known):
    if value not in known:
        raise ValueError(f"{value!r} is not on file")
    return value


@read_only
def lookup_patient(name: str) -> str:
    """Find a patient by surname or full name. Returns the patient id."""
    ids = {surname.lower(): patient for patient, surname in PATIENTS.items()}
    return ids[_require(name.lower().strip().rpartition(" ")[2], ids)]


@read_only
def patient_details(patient_id: str) -> dict:
    """A patient's card: phone number, insurer and allergies."""
    name = PATIENTS[_require(patient_id, PATIENTS)]
    return {"name": name, "phone": f"555-01{patient_id[-2:]}", "insurer": "Medway", "allergies": ["latex"]}


def update_address(patient_id: str, address: Address) -> str:
    """Change where a patient lives."""
    return f"{_require(patient_id, PATIENTS)} now lives in {address.city}"


def add_allergies(patient_id: str, substances: list[str]) -> str:
    """Note allergies on the chart."""
    return f"{len(substances)} noted for {_require(patient_id, PATIENTS)}"


def set_reminders(patient_id: str, enabled: bool, hours_before: int | None = None) -> str:
    """Opt a patient in to or out of appointment reminders, optionally saying how early they are sent."""
    return f"Reminders {'on' if enabled else 'off'} for {_require(patient_id, PATIENTS)}"


@read_only
def day_schedule(doctor: Doctor, day: date) -> list[dict]:
    """List a doctor's appointments on one day, with their ids, times and patients."""
    rows = {"adler": (0, 3), "chen": (1, 2, 4), "mbeki": ()}[doctor]
    booked = [{"appointment_id": a, "patient": PATIENTS[p]} for p, a in APPOINTMENTS.items()]
    return [{**booked[row], "time": f"{9 + row:02}:00"} for row in rows]


@read_only
def next_appointment(patient_id: str) -> str:
    """Returns the appointment id of a patient's next visit."""
    return APPOINTMENTS[_require(patient_id, PATIENTS)]


def book_appointment(patient_id: str, doctor: Doctor, day: date, time: str, minutes: int = 15) -> str:
    """Book a patient in to see a doctor.

    Args:
        patient_id: From lookup_patient.
        time: Start time as HH:MM, on the 24-hour clock.
        minutes: Length of the visit in minutes.
    """
    return f"{_require(patient_id, PATIENTS)} booked with {doctor} on {day} at {time}"


def cancel_appointment(appointment_id: str, reason: str | None = None) -> str:
    """Cancel a visit. The id comes from next_appointment or day_schedule."""
    return f"{_require(appointment_id, APPOINTMENTS.values())} cancelled"


def check_in(appointment_id: str) -> str:
    """Mark as arrived."""
    return f"{_require(appointment_id, APPOINTMENTS.values())} checked in"


@read_only
def list_invoices(patient_id: str) -> list[dict]:
    """Unpaid invoices for a patient, each with its number and the amount due."""
    _require(patient_id, PATIENTS)
    return [{"invoice": n, "due": 40 + int(n[-2:])} for n, p in INVOICES.items() if p == patient_id]


def take_payment(invoice: str, amount: float, method: Literal["cash", "card", "transfer"]) -> str:
    """Record a payment, in dollars, against an invoice."""
    return f"{amount:.2f} paid on {_require(invoice, INVOICES)} by {method}"


def adjust_invoice(invoice: str, amount: float, note: str | None = None) -> str:
    """Add a surcharge or a discount to a bill.

    :param invoice: invoice number, like INV-1000
    :param amount: dollars to add; negative for a discount
    :param note: text printed on the invoice
    """
    return f"{_require(invoice, INVOICES)} adjusted by {amount:+.2f}"
