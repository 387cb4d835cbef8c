"""A small shop's help desk. Each public function is a tool."""

from typing import Literal

from dtdr import read_only

_CUSTOMERS = {"ana": "C-101", "bo": "C-102", "ines": "C-103"}
_ORDERS = {"C-101": "A-7731", "C-102": "A-7740", "C-103": "A-7752"}
_STOCK = {"blue mugs": 12, "teapots": 0}


@read_only
def find_customer(name: str) -> str:
    """Look a customer up by name. Returns the customer id."""
    if name.lower() not in _CUSTOMERS:
        raise LookupError(f"There is no customer called {name}.")
    return _CUSTOMERS[name.lower()]


@read_only
def latest_order(customer_id: str) -> str:
    """Find a customer's most recent order. Returns the order number."""
    return _ORDERS[customer_id]


@read_only
def track_order(order_number: str) -> str:
    """Say where an order's parcel is."""
    return f"Order {order_number} is out for delivery."


@read_only
def check_stock(product: str) -> int:
    """Count how many of a product are in stock."""
    return _STOCK.get(product.lower(), 0)


def refund_order(order_number: str, method: Literal["card", "voucher"] = "card") -> str:
    """Refund an order."""
    return f"Order {order_number} was refunded by {method}."


def message_customer(customer_id: str, text: str) -> str:
    """Send a customer a text message."""
    return f"Sent to {customer_id}: {text}"
