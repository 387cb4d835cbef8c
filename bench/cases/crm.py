"""Sales CRM tools over a fixed in-memory snapshot. Model-written; its cases are model-labelled."""

import re
from enum import Enum
from typing import Literal

from pydantic import BaseModel

from dtdr import read_only

__all__ = [
    "contacts_search",
    "contacts_create",
    "contacts_add_tags",
    "contacts_set_subscription",
    "deals_search",
    "deals_create",
    "deals_move_stage",
    "deals_set_amount",
    "deals_assign",
    "quotes_send",
    "activities_log",
    "tasks_list",
    "tasks_create",
    "tasks_complete",
    "reports_quota",
]


class Stage(str, Enum):
    QUALIFIED = "qualified"
    DEMO = "demo"
    PROPOSAL = "proposal"
    NEGOTIATION = "negotiation"
    WON = "won"
    LOST = "lost"


class NewContact(BaseModel):
    name: str
    company: str | None = None
    email: str | None = None


_CONTACTS = [
    {"contact_id": 3041, "name": "Helen Brandt", "company": "Norvik", "phone": "555-0142"},
    {"contact_id": 3077, "name": "Omar Siddiqui", "company": "Bluepeak", "phone": "555-0178"},
    {"contact_id": 3102, "name": "Lucy Tran", "company": "Castellan", "phone": "555-0109"},
    {"contact_id": 3156, "name": "Victor Hale", "company": "Norvik", "phone": "555-0163"},
]
_DEALS = [
    {"deal_id": "D-712", "name": "Norvik renewal", "stage": "negotiation", "amount": 48000, "owner": "dana"},
    {"deal_id": "D-745", "name": "Norvik analytics", "stage": "demo", "amount": 15000, "owner": "dana"},
    {"deal_id": "D-768", "name": "Bluepeak pilot", "stage": "proposal", "amount": 9500, "owner": "marcus"},
    {"deal_id": "D-790", "name": "Castellan rollout", "stage": "demo", "amount": 120000, "owner": "yuki"},
]
_TASKS = [
    {"task_id": "T-51", "title": "Send NDA to Castellan", "due": "yesterday", "overdue": True},
    {"task_id": "T-54", "title": "Submit expense report", "due": "last Friday", "overdue": True},
    {"task_id": "T-58", "title": "Prepare QBR slides", "due": "Thursday", "overdue": False},
]


def _rank(records, query):
    terms = set(re.findall(r"\w{2,}", query.lower()))
    scores = [len(terms & set(re.findall(r"\w+", " ".join(map(str, r.values())).lower()))) for r in records]
    return [dict(r) for n, r in sorted(zip(scores, records), key=lambda p: -p[0]) if n or not terms]


def _get(records, key, value):
    for record in records:
        if str(record[key]) == str(value).upper():
            return record
    raise LookupError(f"{key} {value!r} not found")


@read_only
def contacts_search(query: str) -> list[dict]:
    """Search people by name or company.

    :param query: A person's name or a company name.
    :return: Contacts with contact_id, company and phone number, best match first.
    """
    return _rank(_CONTACTS, query)


def contacts_create(contact: NewContact) -> dict:
    """Add a new person to the CRM.

    :param contact: Their full name and, if known, company and email address.
    """
    return {"contact_id": 3201, "created": True}


def contacts_add_tags(contact_id: int, tags: list[str]) -> str:
    """Add tags to a contact.

    :param contact_id: From contacts_search.
    :param tags: The tags to add.
    """
    return f"Tagged {_get(_CONTACTS, 'contact_id', contact_id)['name']}: {', '.join(tags)}"


def contacts_set_subscription(contact_id: int, subscribed: bool) -> str:
    """Opt a contact in to or out of marketing emails.

    :param contact_id: From contacts_search.
    :param subscribed: True to opt in, false to opt out.
    """
    _get(_CONTACTS, "contact_id", contact_id)
    return "Subscribed" if subscribed else "Unsubscribed"


@read_only
def deals_search(query: str) -> list[dict]:
    """Search open deals (opportunities).

    :param query: A company, deal name, stage or owner.
    :return: Deals with deal_id, stage, amount and owner, best match first.
    """
    return _rank(_DEALS, query)


def deals_create(company: str, amount: float, stage: Stage = Stage.QUALIFIED) -> dict:
    """Open a new deal (opportunity).

    :param company: The customer's company name.
    :param amount: Expected value in dollars.
    :param stage: The pipeline stage it starts in.
    """
    return {"deal_id": "D-803", "company": company, "amount": amount, "stage": Stage(stage).value}


def deals_move_stage(deal_id: str, stage: Stage) -> str:
    """Move a deal to another pipeline stage, or close it as won or lost.

    :param deal_id: From deals_search.
    :param stage: The new stage.
    """
    return f"{_get(_DEALS, 'deal_id', deal_id)['name']} is now {Stage(stage).value}"


def deals_set_amount(deal_id: str, amount: float) -> str:
    """Change the value of a deal.

    :param deal_id: From deals_search.
    :param amount: The new value in dollars.
    """
    return f"{_get(_DEALS, 'deal_id', deal_id)['name']} is now worth {amount}"


def deals_assign(deal_id: str, owner: Literal["dana", "marcus", "yuki", "felipe"]) -> str:
    """Hand a deal over to a sales rep.

    :param deal_id: From deals_search.
    :param owner: The rep who takes it.
    """
    return f"{_get(_DEALS, 'deal_id', deal_id)['name']} assigned to {owner}"


def quotes_send(deal_id: str, discount_percent: float = 0, valid_days: int = 30) -> str:
    """Email the customer a quote for a deal.

    :param deal_id: From deals_search.
    :param discount_percent: Discount off the list price.
    :param valid_days: Days until the quote expires.
    """
    return f"Quote sent for {_get(_DEALS, 'deal_id', deal_id)['name']}"


def activities_log(contact_id: int, kind: Literal["call", "meeting", "email"], minutes: int = 0) -> str:
    """Record a call, meeting or email that has already taken place.

    :param contact_id: From contacts_search.
    :param kind: The type of activity.
    :param minutes: How long it lasted, if known.
    """
    return f"Logged {kind} with {_get(_CONTACTS, 'contact_id', contact_id)['name']}"


@read_only
def tasks_list() -> list[dict]:
    """List my open tasks.

    :return: Tasks with task_id, title, due day and whether they are overdue.
    """
    return [dict(t) for t in _TASKS]


def tasks_create(title: str, due_in_days: int, high_priority: bool = False) -> dict:
    """Create a task or reminder for myself.

    :param title: What has to be done, in free text.
    :param due_in_days: 0 for today, 1 for tomorrow, and so on.
    :param high_priority: Flag the task as high priority.
    """
    return {"task_id": "T-63", "title": title, "due_in_days": due_in_days}


def tasks_complete(task_id: str) -> str:
    """Mark a task as done.

    :param task_id: From tasks_list.
    """
    return f"Completed: {_get(_TASKS, 'task_id', task_id)['title']}"


@read_only
def reports_quota(period: Literal["month", "quarter", "year"]) -> dict:
    """Report my closed revenue against quota.

    :param period: The current month, quarter or year.
    """
    closed, quota = {"month": (31000, 50000), "quarter": (162000, 150000), "year": (402000, 600000)}[period]
    return {"period": period, "closed": closed, "quota": quota, "attainment_pct": round(100 * closed / quota)}
