"""Warehouse back office: stock, purchase orders and suppliers."""

from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "search_items",
    "stock_on_hand",
    "record_count",
    "write_off",
    "move_item",
    "set_reorder_point",
    "print_labels",
    "create_purchase_order",
    "list_purchase_orders",
    "approve_purchase_order",
    "cancel_purchase_order",
    "receive_purchase_order",
    "find_supplier",
    "set_supplier_hold",
]


@dataclass
class Line:
    sku: str
    quantity: int


S = {}


def reset():
    S.clear()
    S.update(
        items={
            "TP-48": {"name": "Packing tape", "bin": "A3", "qty": 340},
            "GL-210": {"name": "Nitrile gloves, medium", "bin": "B1", "qty": 25},
            "GL-220": {"name": "Nitrile gloves, large", "bin": "B2", "qty": 80},
            "WR-500": {"name": "Stretch wrap", "bin": "C7", "qty": 14},
            "BX-12": {"name": "Cardboard boxes", "bin": "D4", "qty": 1200},
        },
        orders={
            "PO-3101": {"supplier": "Brightpack", "status": "draft", "total": 420.0},
            "PO-3102": {"supplier": "Kessler Safety", "status": "draft", "total": 1890.0},
            "PO-3105": {"supplier": "Brightpack", "status": "draft", "total": 265.0},
            "PO-3088": {"supplier": "Oakline Timber", "status": "sent", "total": 3100.0, "eta": "14 June"},
            "PO-3094": {"supplier": "Kessler Safety", "status": "sent", "total": 560.0, "eta": "9 June"},
        },
        suppliers={
            17: {"name": "Brightpack", "lead_time_days": 4, "phone": "555-0142", "on_hold": False},
            23: {"name": "Kessler Safety", "lead_time_days": 9, "phone": "555-0177", "on_hold": False},
            41: {"name": "Oakline Timber", "lead_time_days": 21, "phone": "555-0109", "on_hold": False},
        },
    )


reset()


def _rec(table, key):
    if key not in S[table]:
        raise ValueError(f"{table}: no record {key!r}")
    return S[table][key]


def _match(query, name):
    return any(len(w) > 2 and w in name.lower() for w in query.lower().split())


@read_only
def search_items(query: str) -> list[dict]:
    """Search the catalogue by product name.

    Args:
        query: Part of the product name.

    Returns:
        Matching items with SKU and bin location.
    """
    return [
        {"sku": k, "name": i["name"], "bin": i["bin"]}
        for k, i in S["items"].items()
        if _match(query, i["name"])
    ]


@read_only
def stock_on_hand(sku: str) -> int:
    """Get the number of units in stock.

    Args:
        sku: Item code, e.g. AB-10.
    """
    return _rec("items", sku)["qty"]


def record_count(sku: str, counted: int) -> dict:
    """Overwrite the stock figure with the result of a physical count.

    Args:
        sku: Item code.
        counted: Units found on the shelf.
    """
    item = _rec("items", sku)
    was, item["qty"] = item["qty"], counted
    return {"sku": sku, "was": was, "now": counted}


def write_off(sku: str, quantity: int, reason: Literal["damaged", "expired", "lost"]) -> int:
    """Remove unusable units from stock. Returns the units remaining.

    Args:
        sku: Item code.
        quantity: Units to remove.
        reason: Why they are written off.
    """
    item = _rec("items", sku)
    item["qty"] -= quantity
    return item["qty"]


def move_item(sku: str, to_bin: str) -> str:
    """Relocate all stock of an item.

    Args:
        sku: Item code.
        to_bin: Destination bin, e.g. A1.
    """
    _rec("items", sku)["bin"] = to_bin
    return "ok"


def set_reorder_point(sku: str, units: int) -> str:
    """Set the level at which an item is flagged as low.

    Args:
        sku: Item code.
        units: The threshold.
    """
    _rec("items", sku)["reorder_point"] = units
    return "ok"


def print_labels(sku: str, copies: int) -> str:
    """Print barcode labels.

    Args:
        sku: Item code.
        copies: Number of labels.
    """
    _rec("items", sku)
    return f"{copies} labels queued"


def create_purchase_order(line: Line) -> dict:
    """Order more of an item from its usual supplier.

    Args:
        line: The SKU and quantity to order.
    """
    line = Line(**line) if isinstance(line, dict) else line
    _rec("items", line.sku)
    po = f"PO-{3110 + len(S['orders'])}"
    S["orders"][po] = {"supplier": "Brightpack", "status": "draft", "total": 2.5 * line.quantity}
    return {"po_number": po, "status": "draft"}


@read_only
def list_purchase_orders() -> list[dict]:
    """List purchase orders with supplier, status (draft or sent), total and ETA."""
    return [{"po_number": k, **o} for k, o in S["orders"].items()]


def approve_purchase_order(po_number: str) -> str:
    """Approve a draft order and send it to the supplier.

    Args:
        po_number: Order number, e.g. PO-1000.
    """
    _rec("orders", po_number)["status"] = "sent"
    return f"{po_number} sent"


def cancel_purchase_order(po_number: str) -> str:
    """Cancel an order.

    Args:
        po_number: Order number.
    """
    _rec("orders", po_number)["status"] = "cancelled"
    return f"{po_number} cancelled"


def receive_purchase_order(po_number: str) -> str:
    """Book in an order that has been delivered.

    Args:
        po_number: Order number.
    """
    _rec("orders", po_number)["status"] = "received"
    return f"{po_number} received"


@read_only
def find_supplier(name: str) -> list[dict]:
    """Look up a supplier's id, phone number and lead time.

    Args:
        name: All or part of the company name.
    """
    return [{"supplier_id": k, **s} for k, s in S["suppliers"].items() if _match(name, s["name"])]


def set_supplier_hold(supplier_id: int, on_hold: bool) -> str:
    """Block or allow new orders to a supplier.

    Args:
        supplier_id: Id from find_supplier.
        on_hold: True blocks new orders, false allows them.
    """
    _rec("suppliers", supplier_id)["on_hold"] = on_hold
    return "ok"
