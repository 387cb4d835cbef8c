"""The time zones of places: cities, countries and US states from GeoNames, and the zones' own names."""

import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from dtdr.assistant.matching import words
from dtdr.errors import DtdrError
from dtdr.paths import shipped
from dtdr.text.date_words import ZONES

_MAX_ZONES = 6
# A city of this size is as likely to be meant as a state or a country of its name.
_LARGE_CITY = 500_000
_ZONE_NAMES = {name.lower(): zone for name, zone in ZONES.items()} | {
    name: zone
    for zone, names in {
        "UTC": "greenwich mean, universal, zulu", "America/New_York": "eastern, east coast",
        "America/Chicago": "central", "America/Denver": "mountain, mt", "America/Halifax": "atlantic",
        "America/Los_Angeles": "pacific, west coast", "Europe/London": "british",
        "Europe/Paris": "central european", "Europe/Athens": "eastern european, eet, eest",
        "Asia/Kolkata": "indian, ist", "Asia/Seoul": "kst", "Asia/Singapore": "sgt", "Asia/Hong_Kong": "hkt",
        "Australia/Sydney": "aest, aedt", "Pacific/Auckland": "nzst, nzdt",
    }.items()
    for name in names.split(", ")
}  # fmt: skip
# What people say, and the name that GeoNames has.
_OTHER_NAMES = {
    other: name
    for name, others in {
        "united kingdom": "uk, britain, great britain, england, scotland, wales, northern ireland",
        "united states": "us, usa, america, states, united states of america", "netherlands": "holland",
        "united arab emirates": "uae, emirates", "south korea": "korea", "czech republic": "czechia",
        "turkey": "turkiye", "los angeles": "la", "new york": "ny, nyc", "san francisco": "sf",
        "district of columbia": "dc, washington dc", "las vegas": "vegas", "rio de janeiro": "rio",
        "denpasar": "bali",
    }.items()
    for other in others.split(", ")
}  # fmt: skip


@dataclass(frozen=True)
class Clock:
    """`share` is the part of the place's townspeople who live by it."""

    place: str
    zone: tzinfo
    share: float = 1.0


class _City(NamedTuple):
    name: str
    names: str  # its own first, each between bars
    country: str
    state: str
    people: int
    zone: str


def clocks_of(place: str, when: datetime) -> list[Clock]:
    """One for each time that the place has at `when`, the most used first."""
    shown = re.sub(r"(?i)^(?:(?:in|at|for|over in) )|['’]s(?: time)?$", "", place.strip(" ?.,!"))
    if offset := re.fullmatch(r"(?i)(?:utc|gmt) ?([-+−]) ?(0?\d|1[0-4])(?::?([0-5]\d))?", shown):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return [Clock(shown.upper(), timezone(ahead if offset[1] == "+" else -ahead))]
    name = _plain(
        re.sub(
            r"(?i)(?: (?:standard|daylight|summer|local))?(?: time)?(?: ?zone)?(?: right)?(?: now)?$",
            "",
            shown,
        )
    )
    if zone := _ZONE_NAMES.get(name) or ("/" in shown and _zone_called(name)):
        return [Clock(shown.upper() if len(shown) < 5 else shown, UTC if zone == "UTC" else ZoneInfo(zone))]
    if found := _in_geonames(_OTHER_NAMES.get(name, name), when):
        return found
    if zone := _zone_called(name):
        return [Clock(shown, ZoneInfo(zone))]
    raise DtdrError(f"I don't know the time zone of {shown}. Name a large city near it, or its country.")


def _in_geonames(name: str, when: datetime) -> list[Clock]:
    cities, regions = _geonames()
    areas = [(area, inside) for area in regions.get(name, []) if (inside := _within(cities, area))]
    named = _cities_called(cities, name)
    if not areas:
        return [_city_clock(named, when)] if named else _city_in_region(name)
    meanings = [_area_clocks(area, inside, when) for area, inside in areas]
    if named and named[0].people > _LARGE_CITY and named[0].names.startswith(f"|{name}|"):
        meanings.append([Clock(f"{named[0].name} (the city)", ZoneInfo(named[0].zone))])
    found = [replace(clock, share=clock.share / len(meanings)) for clocks in meanings for clock in clocks]
    if len({when.astimezone(clock.zone).utcoffset() for clock in found}) == 1:
        return [Clock(areas[0][0], found[0].zone)]
    return found


def _area_clocks(area: str, inside: list[_City], when: datetime) -> list[Clock]:
    people: Counter[timedelta | None] = Counter()
    largest: dict[timedelta | None, _City] = {}
    for city in inside:
        offset = when.astimezone(ZoneInfo(city.zone)).utcoffset()
        people[offset] += city.people + 1
        largest.setdefault(offset, city)
    return [
        Clock(f"{area} ({largest[offset].name})", ZoneInfo(largest[offset].zone), count / people.total())
        for offset, count in people.most_common(_MAX_ZONES)
    ]


def _city_clock(named: list[_City], when: datetime) -> Clock:
    """The largest, with its state or its country if another of any size has a different time."""
    city = named[0]
    rivals = [other for other in named if other.people * 20 > city.people]
    is_clear = len({when.astimezone(ZoneInfo(each.zone)).utcoffset() for each in rivals}) == 1
    return Clock(city.name if is_clear else f"{city.name}, {city.state or city.country}", ZoneInfo(city.zone))


def _city_in_region(name: str) -> list[Clock]:
    """As in "Paris Texas"."""
    cities, regions = _geonames()
    said = name.split()[:8]
    for cut in range(1, len(said)):
        region = " ".join(said[cut:])
        for area in regions.get(_OTHER_NAMES.get(region, region), []) + regions.get(f",{region}", []):
            if found := _cities_called(_within(cities, area), " ".join(said[:cut])):
                return [Clock(f"{found[0].name}, {area}", ZoneInfo(found[0].zone))]
    return []


def _within(cities: list[_City], area: str) -> list[_City]:
    return [city for city in cities if area in (city.country, city.state)]


def _cities_called(cities: list[_City], name: str) -> list[_City]:
    """Largest first. A city's other names, such as Bombay, count for less than its own."""
    key = f"|{name}|"
    found = [city for city in cities if key in city.names] if name else []
    return sorted(found, key=lambda city: -city.people * (20 if city.names.startswith(key) else 1))


@cache
def _geonames() -> tuple[list[_City], dict[str, list[str]]]:
    """The cities, largest first, and the countries and states by name. A state's code begins with a comma."""
    table = _table()
    countries, states = table["countries"], table["states"]
    states |= {
        code: f"{name} State" for code, name in states.items() if name in (*countries.values(), "Washington")
    }
    regions: dict[str, list[str]] = {f",{code.lower()}": [name] for code, name in states.items()}
    for name in countries.values():
        regions[_plain(name)] = [name]
    for name in states.values():
        bare = _plain(name.removesuffix(" State"))
        regions[bare], regions[f"{bare} state"] = [*regions.get(bare, []), name], [name]
    cities = []
    for name, others, country, state, people, zone in table["cities"]:
        names = "|".join(map(_plain, [name, *others]))
        cities.append(
            _City(name, f"|{names}|", countries.get(country, ""), states.get(state, ""), people, zone)
        )
    return sorted(cities, key=lambda city: -city.people), regions


def _table() -> dict[str, Any]:
    """As models/places/build.py wrote it."""
    return json.loads(gzip.decompress((shipped("models") / "places" / "geonames.json.gz").read_bytes()))


def _zone_called(name: str) -> str | None:
    zones = sorted(available_timezones())
    return next((zone for zone in zones if name in (_plain(zone), _plain(zone.rpartition("/")[2]))), None)


def _plain(name: str) -> str:
    return " ".join(words(name.replace(".", ""))).removeprefix("the ").replace("saint ", "st ")
