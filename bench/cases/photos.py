"""A personal photo library. Test material for dtdr: model-written and model-labelled."""

import re
from typing import Literal

from pydantic import BaseModel, Field

__all__ = [
    "search_photos",
    "photo_details",
    "list_albums",
    "storage_usage",
    "create_album",
    "add_to_album",
    "share_album",
    "favorite",
    "rate",
    "tag",
    "rotate",
    "apply_filter",
    "move_to_trash",
    "order_prints",
    "start_slideshow",
    "configure_backup",
]


class PrintOptions(BaseModel):
    size: Literal["4x6", "5x7", "8x10"]
    copies: int = Field(description="How many prints to make")
    finish: Literal["glossy", "matte"] = "glossy"


_PHOTOS = [
    {"photo_id": "IMG_2041", "caption": "Sunset over the lighthouse", "year": 2022, "blurry": False},
    {"photo_id": "IMG_3310", "caption": "Grandma blowing out candles", "year": 2023, "blurry": False},
    {"photo_id": "IMG_3377", "caption": "Grandma gardening", "year": 2023, "blurry": False},
    {"photo_id": "IMG_4102", "caption": "Fireworks finale", "year": 2024, "blurry": True},
    {"photo_id": "IMG_4103", "caption": "Fireworks over the bridge", "year": 2024, "blurry": False},
    {"photo_id": "IMG_4108", "caption": "Red fireworks", "year": 2024, "blurry": True},
    {"photo_id": "IMG_5126", "caption": "Cat asleep in a suitcase", "year": 2024, "blurry": False},
]
_ALBUMS = [
    {"album_id": "alb_12", "title": "Portugal", "photos": 214, "shared_with": []},
    {"album_id": "alb_27", "title": "Family", "photos": 930, "shared_with": ["Mom", "Theo"]},
    {"album_id": "alb_35", "title": "Wedding", "photos": 388, "shared_with": ["Jess"]},
    {"album_id": "alb_48", "title": "Pets", "photos": 96, "shared_with": []},
]


def _album(album_id: str) -> str:
    for album in _ALBUMS:
        if album["album_id"] == album_id.lower():
            return album["title"]
    raise ValueError(f"unknown album {album_id!r}")


def _words(text: str) -> set[str]:
    words = {w.rstrip("s") for w in re.findall(r"\w+", text.lower())}
    return words - {"", "a", "the", "in", "over", "out"}


def search_photos(query: str, year: int | None = None) -> list[dict]:
    """Search the library for photos by what they show, optionally only those taken in one year.

    Changes nothing. Each result has a caption, says whether the shot is blurry, and carries the
    photo_id (like IMG_0001) that the other functions need.
    """
    return [p for p in _PHOTOS if _words(query) & _words(p["caption"]) and year in (None, p["year"])]


def photo_details(photo_id: str) -> dict:
    """Read one photo's metadata: where it was taken, the camera, its megapixels and its star rating.

    Changes nothing.
    """
    photo_id = photo_id.upper()
    if photo_id == "IMG_2041":
        return {"photo_id": photo_id, "place": "Sagres", "camera": "Fuji X-T4", "megapixels": 26, "stars": 5}
    return {"photo_id": photo_id, "place": "Portland", "camera": "Pixel 7", "megapixels": 12, "stars": 2}


def list_albums() -> list[dict]:
    """List every album with its album_id, title, number of photos and who it is shared with.

    Changes nothing. Use it to get the album_id for an album known only by its title.
    """
    return list(_ALBUMS)


def storage_usage() -> dict:
    """Report how much cloud storage is used and how much is free, in GB. Changes nothing."""
    return {"used_gb": 163.5, "free_gb": 36.5, "plan_gb": 200}


def create_album(title: str, private: bool = False) -> dict:
    """Create a new, empty album. A private album is locked behind the passcode."""
    return {"title": title, "private": private, "status": "created"}


def add_to_album(album_id: str, photo_ids: list[str]) -> str:
    """Put one or more photos into an existing album. The album_id comes from list_albums."""
    return f"Added {len(photo_ids)} to {_album(album_id)}"


def share_album(album_id: str, contact: str, can_add_photos: bool = False) -> str:
    """Share an album with one contact, given by name.

    They can only view it, unless can_add_photos is set. The album_id comes from list_albums.
    """
    return f"{_album(album_id)} shared with {contact} ({'can add' if can_add_photos else 'view only'})"


def favorite(photo_id: str, is_favorite: bool) -> str:
    """Mark a photo as a favorite (the heart), or take that mark off again."""
    return f"{photo_id} {'added to' if is_favorite else 'removed from'} favorites"


def rate(photo_id: str, stars: int) -> str:
    """Give a photo a rating from 1 to 5 stars, replacing the rating it had."""
    return f"{photo_id} rated {stars}"


def tag(photo_id: str, keywords: list[str]) -> str:
    """Add keywords to a photo. The keywords it already has are kept."""
    return f"{photo_id} tagged {', '.join(keywords)}"


def rotate(photo_id: str, degrees: Literal[90, 180, 270]) -> str:
    """Rotate a photo clockwise and save it. A quarter turn to the left is 270."""
    return f"{photo_id} rotated {degrees}"


def apply_filter(
    photo_id: str,
    style: Literal["black_and_white", "sepia", "vivid", "warm", "cool"],
    strength: float = 1.0,
) -> str:
    """Edit a photo with a color filter. The strength runs from 0.0 (no effect) to 1.0 (full effect)."""
    return f"{style} applied to {photo_id} at {strength}"


def move_to_trash(photo_id: str) -> str:
    """Delete one photo from the library. It stays in the trash for 30 days."""
    return f"{photo_id} moved to the trash"


def order_prints(photo_id: str, options: PrintOptions) -> str:
    """Order paper prints of a photo, mailed to the home address. This charges the saved card."""
    return f"Ordered {options.copies} {options.finish} {options.size} of {photo_id}"


def start_slideshow(album_id: str, seconds_per_photo: int = 5, shuffle: bool = False) -> str:
    """Start playing an album as a slideshow on the TV. The album_id comes from list_albums."""
    return f"Playing {_album(album_id)}, {seconds_per_photo} s each{', shuffled' if shuffle else ''}"


def configure_backup(mode: Literal["off", "wifi_only", "wifi_and_cellular"]) -> str:
    """Change when the phone uploads new photos to the cloud."""
    return f"Backup is now {mode}"
