"""A customer's accounts, cards and payments, with fixed results. Model-written, for benchmarks."""

from datetime import date
from typing import Literal

from dtdr import read_only

__all__ = [
    "get_balance", "recent_transactions", "transfer", "find_payee", "send_payment", "list_cards",
    "set_card_frozen", "set_atm_limit", "list_direct_debits", "cancel_direct_debit", "dispute_transaction",
    "exchange_rate", "add_travel_notice",
]  # fmt: skip

Account = Literal["checking", "savings", "joint"]

BALANCES = {"checking": 1284.5, "savings": 9300.0, "joint": 212.75}
PAYEES = {"pye_104": "Marta Kowalski", "pye_231": "Oakfield Lettings", "pye_377": "Tom Nguyen"}
CARDS = [
    {"last4": "4821", "type": "debit", "frozen": False},
    {"last4": "7703", "type": "credit", "frozen": True},
    {"last4": "1156", "type": "virtual", "frozen": False},
]
TRANSACTIONS = [
    {"id": "txn_88a1", "account": "checking", "merchant": "Shell", "amount": -61.2},
    {"id": "txn_88b7", "account": "checking", "merchant": "GadgetHub", "amount": -249.99},
    {"id": "txn_88c4", "account": "checking", "merchant": "Pret", "amount": -7.45},
    {"id": "txn_90d2", "account": "joint", "merchant": "IKEA", "amount": -134.0},
    {"id": "txn_91e5", "account": "savings", "merchant": "Interest", "amount": 18.3},
]
DEBITS = [
    {"mandate_id": "dd_11", "company": "PureGym", "monthly": 34.99, "category": "fitness"},
    {"mandate_id": "dd_12", "company": "Netflix", "monthly": 15.49, "category": "streaming"},
    {"mandate_id": "dd_13", "company": "Thames Water", "monthly": 42.0, "category": "utilities"},
    {"mandate_id": "dd_14", "company": "Spotify", "monthly": 11.99, "category": "streaming"},
]


def _check(value, rows, key):
    if all(row[key] != value for row in rows):
        raise ValueError(f"unknown {key} {value!r}")


@read_only
def get_balance(account: Account) -> dict:
    """Get the current balance of an account.

    Args:
        account: The account to look at.
    """
    return {"account": account, "balance": BALANCES[account], "currency": "GBP"}


@read_only
def recent_transactions(account: Account = "checking") -> list[dict]:
    """Fetch an account's latest transactions, newest first.

    Returns:
        The id, merchant and amount of each. Money going out is negative.
    """
    return [row for row in TRANSACTIONS if row["account"] == account]


def transfer(from_account: Account, to_account: Account, amount: float) -> str:
    """Move money between the customer's own accounts.

    Args:
        from_account: Account to debit.
        to_account: Account to credit.
        amount: Amount in pounds.
    """
    return f"Moved {amount:.2f} from {from_account} to {to_account}"


@read_only
def find_payee(name: str) -> list[dict]:
    """Search saved payees by name.

    Args:
        name: All or part of the name of a person or company.
    """
    words = set(name.lower().split())
    return [{"payee_id": i, "name": n} for i, n in PAYEES.items() if words & set(n.lower().split())]


def send_payment(payee_id: str, amount: float, reference: str | None = None) -> str:
    """Pay a saved payee from the checking account, right away.

    Args:
        payee_id: As returned by find_payee.
        amount: Amount in pounds.
        reference: Optional text for the payee's statement.
    """
    if payee_id not in PAYEES:
        raise ValueError(f"unknown payee {payee_id!r}")
    return f"Sent {amount:.2f} to {PAYEES[payee_id]}"


@read_only
def list_cards() -> list[dict]:
    """List the customer's cards with their last four digits, type and whether they are frozen."""
    return CARDS


def set_card_frozen(last4: str, frozen: bool) -> str:
    """Freeze or unfreeze a card.

    Args:
        last4: Last four digits of the card number.
        frozen: True blocks all spending, False allows it again.
    """
    _check(last4, CARDS, "last4")
    return f"Card {last4} {'frozen' if frozen else 'active'}"


def set_atm_limit(pounds_per_day: int) -> str:
    """Change the daily cash withdrawal limit."""
    return f"Daily limit is now {pounds_per_day}"


@read_only
def list_direct_debits() -> list[dict]:
    """List active direct debits: mandate id, company, monthly amount and category."""
    return DEBITS


def cancel_direct_debit(mandate_id: str) -> str:
    """Cancel a direct debit for good.

    Args:
        mandate_id: See list_direct_debits.
    """
    _check(mandate_id, DEBITS, "mandate_id")
    return f"Mandate {mandate_id} cancelled"


def dispute_transaction(transaction_id: str, reason: Literal["fraud", "duplicate", "not_received"]) -> dict:
    """Open a chargeback case.

    Args:
        transaction_id: The id from recent_transactions.
        reason: Why the charge is contested.
    """
    _check(transaction_id, TRANSACTIONS, "id")
    return {"case": "CB-5520", "status": "open"}


@read_only
def exchange_rate(currency: Literal["EUR", "USD", "JPY", "CHF"]) -> dict:
    """How much of a foreign currency one pound buys."""
    return {"currency": currency, "rate": {"EUR": 1.17, "USD": 1.28, "JPY": 191.4, "CHF": 1.12}[currency]}


def add_travel_notice(countries: list[str], until: date | None = None) -> str:
    """Tell the bank about a trip so that cards are not declined abroad.

    Args:
        countries: Country names in English.
        until: Last day of the trip, if known.
    """
    return f"Travel notice added for {', '.join(countries)}"
