"""Internal IT helpdesk. Model-written and model-labelled test material.

In memory; reset() restores the state. No tool is marked read-only: the docstrings say which only read.
"""

import re
from typing import Literal

__all__ = [
    "ticket_search",
    "ticket_get",
    "ticket_create",
    "ticket_set_priority",
    "ticket_route",
    "ticket_comment",
    "ticket_close",
    "ticket_merge",
    "ticket_log_time",
    "queue_list",
    "user_lookup",
    "user_unlock",
    "user_reset_password",
    "user_grant_apps",
    "service_status",
]

Priority = Literal["low", "normal", "high", "urgent"]
Queue = Literal["triage", "network", "hardware", "software", "security"]
App = Literal["slack", "zoom", "figma", "salesforce", "tableau"]

TICKETS: dict[int, dict] = {}
USERS: dict[str, dict] = {}


def reset():
    TICKETS.clear()
    for number, subject, requester, queue, priority, days in [
        (4102, "Laptop battery swollen", "Dana Whitfield", "hardware", "high", 1),
        (4108, "Projector flickers in boardroom", "Luis Ortega", "hardware", "low", 9),
        (4115, "Excel crashes on startup", "Priya Raman", "software", "normal", 3),
        (4121, "Suspicious invoice attachment", "Tom Becker", "triage", "normal", 0),
        (4127, "Warehouse scanners lose signal", "Luis Ortega", "network", "normal", 2),
        (4133, "Docking station not detected", "Priya Raman", "triage", "low", 1),
    ]:
        TICKETS[number] = dict(ticket_id=number, subject=subject, requester=requester, queue=queue)
        TICKETS[number].update(priority=priority, status="open", days_open=days)
    for key, name, department, locked in [
        ("u_3017", "Dana Whitfield", "Finance", True),
        ("u_3342", "Luis Ortega", "Facilities", False),
        ("u_3560", "Priya Raman", "Marketing", False),
        ("u_3789", "Tom Becker", "Sales", True),
    ]:
        USERS[key] = dict(user_id=key, name=name, department=department, locked=locked, apps=["slack"])


reset()


def _search(query, rows, *fields):
    def words(text):
        return {word[:5] for word in re.findall(r"[a-z0-9]{3,}", text.lower())}

    scores = [len(words(query) & words(" ".join(str(row[f]) for f in fields))) for row in rows]
    return [dict(row) for row, score in zip(rows, scores) if score == max(scores)]


def _get(table, key):
    if key not in table:
        raise ValueError(f"unknown id {key!r}")
    return table[key]


def ticket_search(query: str) -> list[dict]:
    """Finds tickets by subject or requester and returns their ids and details. Changes nothing."""
    return _search(query, list(TICKETS.values()), "subject", "requester", "ticket_id")


def ticket_get(ticket_id: int) -> dict:
    """Reads one ticket by number: requester, queue, priority, status and days open."""
    return dict(_get(TICKETS, ticket_id))


def ticket_create(subject: str, priority: Priority = "normal") -> dict:
    """Opens a new ticket. It starts in the triage queue."""
    number = max(TICKETS) + 1
    TICKETS[number] = dict(ticket_id=number, subject=subject, requester="helpdesk", queue="triage")
    TICKETS[number].update(priority=priority, status="open", days_open=0)
    return {"ticket_id": number, "status": "open"}


def ticket_set_priority(ticket_id: int, priority: Priority) -> str:
    """Changes a ticket's priority."""
    _get(TICKETS, ticket_id)["priority"] = priority
    return f"Ticket {ticket_id} is now {priority}"


def ticket_route(ticket_id: int, queue: Queue) -> str:
    """Moves a ticket to a team's queue."""
    _get(TICKETS, ticket_id)["queue"] = queue
    return f"Ticket {ticket_id} moved to {queue}"


def ticket_comment(ticket_id: int, body: str, internal: bool = False) -> str:
    """Posts a reply that the requester sees, or with internal=True a private note for agents only."""
    _get(TICKETS, ticket_id)
    return "Note added" if internal else "Reply sent"


def ticket_close(ticket_id: int, resolution: Literal["fixed", "no_response", "wont_fix"] = "fixed") -> str:
    """Closes a ticket."""
    _get(TICKETS, ticket_id)["status"] = "closed"
    return f"Ticket {ticket_id} closed ({resolution})"


def ticket_merge(duplicate_id: int, into_id: int) -> str:
    """Folds a duplicate ticket into the one that stays open. The duplicate is closed automatically."""
    _get(TICKETS, into_id)
    _get(TICKETS, duplicate_id)["status"] = "merged"
    return f"Merged {duplicate_id} into {into_id}"


def ticket_log_time(ticket_id: int, minutes: int, billable: bool = False) -> str:
    """Records time worked on a ticket."""
    _get(TICKETS, ticket_id)
    return f"Logged {minutes} minutes on {ticket_id}"


def queue_list(queue: Queue) -> list[dict]:
    """Lists the open tickets in a queue. Only reads."""
    return [dict(t) for t in TICKETS.values() if t["queue"] == queue and t["status"] == "open"]


def user_lookup(name: str) -> list[dict]:
    """Looks an employee up in the directory: user_id, department, apps, whether locked out. Only reads."""
    return _search(name, list(USERS.values()), "name", "user_id")


def user_unlock(user_id: str) -> str:
    """Unlocks a locked-out account; the password stays the same. user_id comes from user_lookup."""
    _get(USERS, user_id)["locked"] = False
    return f"{user_id} unlocked"


def user_reset_password(user_id: str, send_via: Literal["email", "sms"] = "email") -> str:
    """Resets a password and sends the user a link to pick a new one. user_id comes from user_lookup."""
    return f"Reset link sent to {_get(USERS, user_id)['name']} by {send_via}"


def user_grant_apps(user_id: str, apps: list[App]) -> str:
    """Gives a user access to one or more apps. user_id comes from user_lookup."""
    user = _get(USERS, user_id)
    user["apps"] = sorted({*user["apps"], *apps})
    return f"Granted {', '.join(apps)} to {user_id}"


def service_status(service: Literal["email", "vpn", "wifi", "printing", "intranet"]) -> dict:
    """Reports whether a company service is up or down. Changes nothing."""
    if service == "vpn":
        return {"service": service, "state": "down", "since": "08:40", "expected_back": "11:30"}
    return {"service": service, "state": "up"}
