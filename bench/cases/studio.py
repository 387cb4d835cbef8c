"""A media workstation's files, renders and playlists, with fixed results. Model-written, and held out."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from dtdr import read_only

__all__ = [
    "list_files", "move_file", "disk_space", "find_clip", "clip_info", "trim_clip", "set_gain",
    "start_render", "render_queue", "last_render", "cancel_render", "create_playlist", "add_to_playlist",
]  # fmt: skip

TITLES = "harbour interview drone sunset credits market podcast trailer rainfall wedding concert forest"
CLIPS = {f"c{14 + 7 * i}{'fkx'[i % 3]}{i % 9 + 1}": title for i, title in enumerate(TITLES.split())}
JOBS = {"rj204": "done", "rj219": "done", "rj233": "done", "rj240": "done", "rj251": "running"}
JOBS |= {"rj262": "stalled", "rj275": "waiting", "rj288": "stalled", "rj296": "waiting"}


class Codec(StrEnum):
    h264 = "h264"
    prores = "prores"
    av1 = "av1"


@dataclass
class Span:
    start_s: float
    end_s: float


def _get(table, key):
    if key not in table:
        raise ValueError(f"not found: {key!r}")
    return table[key]


@read_only
def list_files(folder: str, modified_since: date | None = None) -> list[dict]:
    """ls for a folder. Gives each file's path and size."""
    sizes = {"take1.mov": 820, "take2.mov": 2350, "room_tone.wav": 36}
    return [{"path": f"{folder.rstrip('/')}/{name}", "size_mb": size} for name, size in sizes.items()]


def move_file(src: str, dst: str, overwrite: bool = False) -> str:
    """Move or rename a file.

    Args:
        src: The file's current path.
        dst: Its new path, or the folder to put it in.
        overwrite: Replace a file that is already there.
    """
    return f"{src} -> {dst}"


@read_only
def disk_space(volume: Literal["system", "scratch", "archive"]) -> dict:
    """Free space on a drive."""
    return {"free_gb": {"system": 96, "scratch": 38, "archive": 5400}[volume]}


@read_only
def find_clip(title: str) -> str:
    """Search the media library for a clip by title.

    Returns:
        The clip id of the best match.
    """
    for clip_id, word in CLIPS.items():
        if word in title.lower():
            return clip_id
    raise ValueError(f"no clip is titled {title!r}")


@read_only
def clip_info(clip_id: str) -> dict:
    """Duration, frame rate and peak audio level of a clip."""
    title = _get(CLIPS, clip_id)
    return {"title": title, "duration_s": 60 * len(title), "fps": 25, "peak_db": -1.5}


def trim_clip(clip_id: str, keep: Span) -> str:
    """Cut a clip down to the part between two points, both in seconds from its beginning."""
    return f"{_get(CLIPS, clip_id)} trimmed to {keep.start_s}-{keep.end_s} s"


def set_gain(clip_id: str, db: float) -> str:
    """Set a clip's audio gain in decibels."""
    return f"{_get(CLIPS, clip_id)} gain {db:+} dB"


def start_render(clip_id: str, codec: Codec, resolution: Literal["720p", "1080p", "4k"] | None = None) -> str:
    """Queue a clip for export.

    Args:
        clip_id: The clip to render, from find_clip.
        codec: Output codec.
        resolution: Output size. The clip's own when left out.
    """
    return f"Rendering {_get(CLIPS, clip_id)} as {codec}"


@read_only
def render_queue() -> list[dict]:
    """List unfinished render jobs with their job id and state (running, waiting or stalled)."""
    return [{"job_id": job, "state": state} for job, state in JOBS.items() if state != "done"]


@read_only
def last_render() -> str:
    """Return the job id of the most recently submitted render."""
    return "rj296"


def cancel_render(job_id: str) -> str:
    """Abort a job."""
    return f"{job_id} cancelled (was {_get(JOBS, job_id)})"


def create_playlist(name: str, loop: bool = False) -> str:
    """Make a new, empty playlist, which can repeat when it ends."""
    return f"Created {name}"


def add_to_playlist(playlist: str, clip_ids: list[str]) -> str:
    """Append clips to the playlist of that name."""
    return f"Added {', '.join(_get(CLIPS, clip) for clip in clip_ids)} to {playlist}"
