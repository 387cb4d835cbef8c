"""A personal travel assistant. Test material for dtdr: model-written and model-labelled."""

from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "search_flights",
    "book_flight",
    "get_my_bookings",
    "get_flight_status",
    "check_in_online",
    "choose_seat",
    "add_checked_bags",
    "request_special_meal",
    "cancel_booking",
    "search_hotels",
    "reserve_hotel",
    "book_airport_transfer",
    "convert_currency",
    "get_miles_balance",
    "add_to_packing_list",
]

Currency = Literal["USD", "EUR", "GBP", "JPY", "CHF"]
Meal = Literal["vegetarian", "vegan", "kosher", "gluten_free"]


@dataclass
class Party:
    adults: int
    children: int = 0


_FLIGHTS = [
    {"offer_id": "OF-71", "airline": "Lufthansa", "departs": "07:10", "stops": 0, "price_usd": 284},
    {"offer_id": "OF-72", "airline": "KLM", "departs": "12:45", "stops": 1, "price_usd": 169},
    {"offer_id": "OF-73", "airline": "Swiss", "departs": "19:30", "stops": 0, "price_usd": 231},
]
_HOTELS = [
    {"hotel_id": "H-208", "name": "Grand Central", "rating": 4.3, "nightly_usd": 210},
    {"hotel_id": "H-455", "name": "Casa Flora", "rating": 4.8, "nightly_usd": 145},
    {"hotel_id": "H-619", "name": "Station Inn", "rating": 3.7, "nightly_usd": 88},
]
_BOOKINGS = [
    {"reference": "QX7R2M", "type": "flight", "city": "Rome", "date": "May 12", "flight_number": "AZ611"},
    {"reference": "HB44TP", "type": "hotel", "city": "Rome", "date": "May 13", "name": "Albergo Sole"},
    {"reference": "LK93WD", "type": "flight", "city": "Tokyo", "date": "October 3", "flight_number": "JL5"},
]


def _booking(reference: str) -> str:
    if reference.upper() not in [b["reference"] for b in _BOOKINGS]:
        raise ValueError(f"unknown booking {reference!r}")
    return reference.upper()


@read_only
def search_flights(origin: str, destination: str, month: int, day: int) -> list[dict]:
    """Search for one-way flights.

    Parameters
    ----------
    origin, destination : str
        City names, as the traveller gave them.
    month : int
        Month of departure, 1 to 12.
    day : int
        Day of the month.

    Returns
    -------
    Offers with their offer id, airline, departure time, stops and price.
    """
    return [{**f, "route": f"{origin} to {destination}"} for f in _FLIGHTS]


def book_flight(offer_id: str, cabin: Literal["economy", "premium", "business"] = "economy") -> str:
    """Buy one ticket for a flight.

    Parameters
    ----------
    offer_id : str
        An offer id from search_flights.
    cabin : str
        The class of travel.
    """
    if offer_id.upper() not in [f["offer_id"] for f in _FLIGHTS]:
        raise ValueError(f"unknown offer {offer_id!r}")
    return f"Booked {offer_id} in {cabin}"


@read_only
def get_my_bookings() -> list[dict]:
    """List the traveller's upcoming flights and hotels, each with its six-character booking reference."""
    return list(_BOOKINGS)


@read_only
def get_flight_status(flight_number: str) -> dict:
    """Get a flight's delay, terminal and gate.

    Parameters
    ----------
    flight_number : str
        Such as BA117. This is not the booking reference.
    """
    if flight_number.upper().replace(" ", "") == "AZ611":
        return {"status": "delayed", "delay_minutes": 50, "terminal": "1", "gate": "B7"}
    return {"status": "on time", "delay_minutes": 0, "terminal": "8", "gate": "C14"}


def check_in_online(reference: str) -> str:
    """Check in for a flight and issue the boarding pass. The reference comes from get_my_bookings."""
    return f"Checked in for {_booking(reference)}"


def choose_seat(reference: str, position: Literal["window", "middle", "aisle"], legroom: bool = False) -> str:
    """Choose or change the seat on a booked flight.

    Parameters
    ----------
    reference : str
        A booking reference from get_my_bookings.
    position : str
        Where in the row to sit.
    legroom : bool
        Whether to pay for extra legroom.
    """
    return f"{_booking(reference)}: {position} seat{' with extra legroom' if legroom else ''}"


def add_checked_bags(reference: str, count: int) -> str:
    """Add hold luggage to a booked flight.

    Parameters
    ----------
    reference : str
        A booking reference from get_my_bookings.
    count : int
        How many bags to add.
    """
    return f"Added {count} to the bags on {_booking(reference)}"


def request_special_meal(reference: str, meal: Meal) -> str:
    """Request a special meal on a booked flight. The reference comes from get_my_bookings."""
    return f"{meal} meal requested on {_booking(reference)}"


def cancel_booking(reference: str) -> str:
    """Cancel a flight or hotel booking. The reference comes from get_my_bookings."""
    return f"{_booking(reference)} cancelled"


@read_only
def search_hotels(city: str, max_nightly_usd: float | None = None) -> list[dict]:
    """Search for hotels in a city.

    Parameters
    ----------
    city : str
        The city to stay in.
    max_nightly_usd : float, optional
        The highest price per night, in dollars.

    Returns
    -------
    Hotels with their hotel id, guest rating and nightly price.
    """
    limit = max_nightly_usd or float("inf")
    return [{**h, "city": city} for h in _HOTELS if h["nightly_usd"] <= limit]


def reserve_hotel(hotel_id: str, month: int, day: int, nights: int) -> str:
    """Reserve a hotel room.

    Parameters
    ----------
    hotel_id : str
        A hotel id from search_hotels.
    month : int
        Month of arrival, 1 to 12.
    day : int
        Day of the month of arrival.
    nights : int
        Length of the stay.
    """
    if hotel_id.upper() not in [h["hotel_id"] for h in _HOTELS]:
        raise ValueError(f"unknown hotel {hotel_id!r}")
    return f"Reserved {hotel_id} from {month}/{day} for {nights} nights"


def book_airport_transfer(reference: str, vehicle: Literal["sedan", "van", "shuttle"], party: Party) -> str:
    """Book a ride into town that meets a booked flight when it lands.

    Parameters
    ----------
    reference : str
        The flight's booking reference.
    vehicle : str
        The kind of vehicle.
    party : Party
        How many adults and children are riding.
    """
    return f"A {vehicle} for {party.adults + party.children} will meet {_booking(reference)}"


@read_only
def convert_currency(amount: float, source: Currency, target: Currency) -> dict:
    """Work out what an amount in the source currency is worth in the target currency. Moves no money."""
    usd = {"USD": 1.0, "EUR": 1.1, "GBP": 1.25, "JPY": 0.007, "CHF": 1.15}
    return {"amount": round(amount * usd[source] / usd[target], 2), "currency": target}


@read_only
def get_miles_balance() -> dict:
    """Get the traveller's frequent flyer miles and membership tier."""
    return {"miles": 42300, "tier": "silver", "miles_to_next_tier": 7700}


def add_to_packing_list(items: list[str]) -> str:
    """Add things to the packing list."""
    return f"Added {', '.join(items)}"
