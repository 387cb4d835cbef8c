"""Payroll for a small US company. Test material for dtdr: model-written and model-labelled."""

import re
from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "employee_search",
    "employee_set_rate",
    "employee_set_payment_method",
    "employee_set_retirement",
    "timesheet_list",
    "timesheet_add_hours",
    "timesheet_approve",
    "timesheet_reject",
    "leave_balance",
    "leave_record",
    "pay_add_bonus",
    "pay_add_reimbursement",
    "payrun_current",
    "payrun_submit",
    "document_send",
    "report_export",
]

Department = Literal["warehouse", "sales", "office", "delivery"]


@dataclass
class Expense:
    amount: float
    category: Literal["mileage", "meals", "lodging", "equipment"]


_STAFF = [
    {"employee_id": 1042, "name": "Dana Whitfield", "department": "office", "hourly_rate": 31.0},
    {"employee_id": 1057, "name": "Luis Ortega", "department": "warehouse", "hourly_rate": 22.5},
    {"employee_id": 1063, "name": "Priya Nair", "department": "sales", "hourly_rate": 28.0},
    {"employee_id": 1078, "name": "Chris Boyd", "department": "delivery", "hourly_rate": 21.0},
    {"employee_id": 1081, "name": "Chris Tanaka", "department": "sales", "hourly_rate": 26.75},
    {"employee_id": 1096, "name": "Renee Jacobs", "department": "warehouse", "hourly_rate": 19.5},
]
_SHEETS = [
    {"timesheet_id": "TS-310", "employee": "Luis Ortega", "hours": 40, "status": "pending"},
    {"timesheet_id": "TS-311", "employee": "Renee Jacobs", "hours": 52, "status": "pending"},
    {"timesheet_id": "TS-314", "employee": "Chris Boyd", "hours": 36, "status": "pending"},
]


def _name(employee_id: int) -> str:
    for person in _STAFF:
        if person["employee_id"] == employee_id:
            return person["name"]
    raise ValueError(f"no employee {employee_id}")


def _sheet(timesheet_id: str) -> str:
    if timesheet_id.upper() not in [s["timesheet_id"] for s in _SHEETS]:
        raise ValueError(f"no pending timesheet {timesheet_id!r}")
    return timesheet_id.upper()


@read_only
def employee_search(query: str) -> list[dict]:
    """Find employees by name or department. Gives employee_id, department and hourly rate."""
    words = set(re.findall(r"\w+", query.lower()))
    return [p for p in _STAFF if words & set(f"{p['name']} {p['department']}".lower().split())]


def employee_set_rate(employee_id: int, hourly_rate: float) -> str:
    """Set an employee's hourly rate in dollars. Ids come from employee_search."""
    return f"{_name(employee_id)} now earns ${hourly_rate:.2f} an hour"


def employee_set_payment_method(employee_id: int, method: Literal["direct_deposit", "check"]) -> str:
    """Change how an employee is paid."""
    return f"{_name(employee_id)} is paid by {method}"


def employee_set_retirement(employee_id: int, percent: float, roth: bool = False) -> str:
    """Set the 401(k) contribution as a percent of pay (0 stops it). Pre-tax unless roth."""
    return f"{_name(employee_id)} contributes {percent}% ({'Roth' if roth else 'pre-tax'})"


@read_only
def timesheet_list() -> list[dict]:
    """Timesheets awaiting approval, with timesheet_id, employee name and hours."""
    return list(_SHEETS)


def timesheet_add_hours(
    employee_id: int,
    hours: float,
    kind: Literal["regular", "overtime", "holiday"] = "regular",
) -> str:
    """Add hours worked to an employee's current pay period."""
    return f"Added {hours} {kind} hours for {_name(employee_id)}"


def timesheet_approve(timesheet_id: str) -> str:
    """Approve one timesheet. Ids come from timesheet_list."""
    return f"{_sheet(timesheet_id)} approved"


def timesheet_reject(timesheet_id: str, reason: str) -> str:
    """Send a timesheet back to the employee, with a reason."""
    return f"{_sheet(timesheet_id)} rejected: {reason}"


@read_only
def leave_balance(employee_id: int) -> dict:
    """Vacation and sick days an employee has left."""
    vacation = {1042: 12, 1057: 2, 1063: 9.5}.get(employee_id, 6)
    return {"employee": _name(employee_id), "vacation_days": vacation, "sick_days": 4}


def leave_record(employee_id: int, kind: Literal["vacation", "sick", "jury", "unpaid"], days: float) -> str:
    """Record days off in the current pay period. Half days are allowed."""
    return f"Recorded {days} days of {kind} leave for {_name(employee_id)}"


def pay_add_bonus(employee_id: int, amount: float, gross_up: bool = False) -> str:
    """Add a one-time bonus in dollars. With gross_up, the amount is what they take home after tax."""
    return f"${amount:.2f} {'net' if gross_up else 'gross'} bonus added for {_name(employee_id)}"


def pay_add_reimbursement(employee_id: int, expense: Expense) -> str:
    """Pay back an out-of-pocket expense, in dollars, on the next paycheck."""
    return f"${expense.amount:.2f} for {expense.category} added for {_name(employee_id)}"


@read_only
def payrun_current() -> dict:
    """The open pay run: run_id, pay date, headcount and gross total."""
    return {"run_id": "PR-0619", "status": "draft", "pay_date": "June 20", "headcount": 6, "gross": 11940.0}


def payrun_submit(run_id: str) -> str:
    """Submit a pay run to the bank. The id comes from payrun_current."""
    if run_id.upper() != "PR-0619":
        raise ValueError(f"no open pay run {run_id!r}")
    return "PR-0619 submitted"


def document_send(
    employee_id: int, document: Literal["pay_stub", "w2", "w4"], year: int | None = None
) -> str:
    """Email an employee a payroll document: the latest one, unless a year is given."""
    return f"Sent {document} ({year or 'latest'}) to {_name(employee_id)}"


def report_export(
    report: Literal["payroll_register", "tax_liability", "overtime", "deductions"],
    file_format: Literal["pdf", "csv", "xlsx"] = "pdf",
    departments: list[Department] | None = None,
) -> str:
    """Save a report to the shared drive. Covers the whole company unless departments are given."""
    return f"Saved {report}.{file_format} for {', '.join(departments or ['all departments'])}"
