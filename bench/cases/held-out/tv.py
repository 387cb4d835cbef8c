"""Living-room TV box: live TV, recordings and a watchlist."""

from typing import Literal

from dtdr import read_only

__all__ = [
    "power",
    "change_channel",
    "set_volume",
    "switch_input",
    "set_subtitles",
    "sleep_timer",
    "now_playing",
    "search_guide",
    "record",
    "list_recordings",
    "play_recording",
    "delete_recording",
    "free_space",
    "get_watchlist",
    "add_to_watchlist",
    "remove_from_watchlist",
]

S = {}


def reset():
    S.clear()
    S.update(
        on=True,
        channel=4,
        volume=18,
        input="tuner",
        subtitles="off",
        guide={
            "ep88213": {"title": "Coastal Railways", "channel": 2, "starts": "Thursday 20:00"},
            "ep90177": {"title": "The Pottery Contest", "channel": 4, "starts": "Wednesday 19:00"},
            "ep90178": {"title": "The Pottery Contest", "channel": 4, "starts": "Sunday 17:00"},
            "ep91540": {"title": "Snooker Final", "channel": 31, "starts": "Saturday 13:30"},
        },
        recordings={
            3: {"title": "Arctic Foxes", "minutes": 58, "watched": True},
            7: {"title": "Inspector Hale", "minutes": 90, "watched": False},
            8: {"title": "Monaco Grand Prix", "minutes": 185, "watched": False},
            12: {"title": "Quiz Night", "minutes": 30, "watched": True},
        },
        watchlist=["Arrival", "Paddington", "The Bear"],
        scheduled=[],
    )


reset()


def power(on: bool) -> str:
    """Turn the TV on or off."""
    S["on"] = on
    return "ok"


def change_channel(number: int) -> str:
    """Tune to a channel number."""
    S["channel"] = number
    return "ok"


def set_volume(level: int) -> int:
    """Set the volume (0-100)."""
    S["volume"] = level
    return level


def switch_input(source: Literal["tuner", "hdmi1", "hdmi2", "usb"]) -> str:
    """Choose the picture source."""
    S["input"] = source
    return "ok"


def set_subtitles(language: Literal["off", "english", "spanish", "french"]) -> str:
    """Pick a subtitle language, or hide subtitles."""
    S["subtitles"] = language
    return "ok"


def sleep_timer(minutes: int) -> str:
    """Switch the TV off automatically after a delay."""
    return f"Sleeping in {minutes} minutes"


@read_only
def now_playing() -> dict:
    """What is on screen now, with the channel and volume."""
    return {"title": "Evening News", "channel": S["channel"], "volume": S["volume"], "minutes_left": 12}


@read_only
def search_guide(query: str) -> list[dict]:
    """Search upcoming broadcasts by title."""
    return [
        {"programme_id": k, **p}
        for k, p in S["guide"].items()
        if any(len(w) > 3 and w in p["title"].lower() for w in query.lower().split())
    ]


def record(programme_id: str) -> str:
    """Schedule a recording of a broadcast found with search_guide."""
    if programme_id not in S["guide"]:
        raise ValueError("no such programme")
    S["scheduled"].append(programme_id)
    return "Recording scheduled"


@read_only
def list_recordings() -> list[dict]:
    """Everything recorded on the box."""
    return [{"id": k, **r} for k, r in S["recordings"].items()]


def play_recording(recording_id: int) -> str:
    """Play a recording."""
    return "Playing " + S["recordings"][recording_id]["title"]


def delete_recording(recording_id: int) -> str:
    """Erase a recording."""
    return "Deleted " + S["recordings"].pop(recording_id)["title"]


@read_only
def free_space() -> float:
    """Hours of recording space left."""
    return 6.5


@read_only
def get_watchlist() -> list[str]:
    """Titles saved to watch later."""
    return list(S["watchlist"])


def add_to_watchlist(titles: list[str]) -> str:
    """Save films or shows to watch later."""
    S["watchlist"] += titles
    return "ok"


def remove_from_watchlist(title: str) -> str:
    """Take a title off the watchlist."""
    left = [t for t in S["watchlist"] if t.lower() != title.lower()]
    if left == S["watchlist"]:
        raise ValueError("not on the watchlist")
    S["watchlist"] = left
    return "ok"
