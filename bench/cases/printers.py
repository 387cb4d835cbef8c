"""Controls for a 3D print farm. Model-written and model-labelled test material.

Everything is in memory; reset() restores the state.
"""

import re
from dataclasses import dataclass
from typing import Literal

from dtdr import read_only

__all__ = [
    "farm_overview",
    "printer_info",
    "find_model",
    "enqueue",
    "show_queue",
    "dequeue",
    "pause",
    "resume",
    "abort",
    "heat",
    "feedrate",
    "chamber_light",
    "calibrate",
    "load_spool",
    "filament_stock",
    "z_offset",
]

Printer = Literal["A1", "A2", "A3", "B1", "B2", "B3"]
Material = Literal["PLA", "PETG", "ABS", "TPU"]


@dataclass
class Spool:
    material: Material
    color: str


MODELS = [
    {"file_id": "f_2c91", "name": "benchy.3mf", "grams": 13, "minutes": 38},
    {"file_id": "f_77ab", "name": "cable_clip.3mf", "grams": 3, "minutes": 11},
    {"file_id": "f_d410", "name": "headphone_stand_v2.3mf", "grams": 142, "minutes": 310},
    {"file_id": "f_d455", "name": "headphone_stand_v3.3mf", "grams": 118, "minutes": 265},
    {"file_id": "f_09e6", "name": "articulated_dragon.3mf", "grams": 96, "minutes": 420},
]
STOCK = {
    "PLA": {"black": 5200, "white": 3100, "red": 800},
    "PETG": {"black": 450, "clear": 2000},
    "ABS": {"grey": 1700},
    "TPU": {"blue": 600},
}
FARM: dict[str, dict] = {}
QUEUE: list[dict] = []


def reset():
    for name, state, file, left, nozzle, bed, grams in [
        ("A1", "printing", "articulated_dragon.3mf", 95, 210, 60, 410),
        ("A2", "paused", "cable_clip.3mf", 6, 170, 60, 35),
        ("A3", "idle", None, 0, 24, 23, 880),
        ("B1", "printing", "headphone_stand_v3.3mf", 140, 240, 80, 620),
        ("B2", "paused", "benchy.3mf", 21, 170, 60, 700),
        ("B3", "idle", None, 0, 25, 24, 150),
    ]:
        FARM[name] = dict(printer=name, state=state, file=file, minutes_left=left)
        FARM[name].update(nozzle_c=nozzle, bed_c=bed, spool_grams_left=grams)
    QUEUE[:] = [
        {"job_id": 881, "file": "gear_set.3mf", "copies": 4, "owner": "mika"},
        {"job_id": 884, "file": "planter.3mf", "copies": 1, "owner": "jo"},
        {"job_id": 887, "file": "keychain.3mf", "copies": 30, "owner": "mika"},
    ]


reset()


def _set(printer, **changes):
    if printer not in FARM:
        raise ValueError(f"no printer {printer!r}")
    FARM[printer].update({k: v for k, v in changes.items() if v is not None})
    return {"ok": True, "printer": printer, **changes}


def _words(text):
    return {word.rstrip("s") for word in re.findall(r"[a-z0-9]+", text.lower())}


@read_only
def farm_overview() -> list[dict]:
    """State of every printer (printing, paused, idle) and the file on it."""
    return [{k: p[k] for k in ("printer", "state", "file")} for p in FARM.values()]


@read_only
def printer_info(printer: Printer) -> dict:
    """Details for one printer: state, minutes left, temperatures, grams left on its spool."""
    return dict(FARM[printer])


@read_only
def find_model(query: str) -> list[dict]:
    """Search the library of sliced models. Gives file_id, filament use and print time."""
    return [dict(m) for m in MODELS if _words(query) & _words(m["name"].removesuffix(".3mf"))]


def enqueue(file_id: str, copies: int = 1, printer: Printer | None = None, rush: bool = False) -> dict:
    """Print a model by adding it to the queue.

    :param file_id: from find_model
    :param copies: how many to print
    :param printer: pin the job to this printer; by default the first free one takes it
    :param rush: put it at the front of the queue
    """
    names = {m["file_id"]: m["name"] for m in MODELS}
    if file_id not in names:
        raise ValueError(f"unknown file id {file_id!r}")
    job_id = max([889, *(j["job_id"] for j in QUEUE)]) + 1
    job = {"job_id": job_id, "file": names[file_id], "copies": copies, "owner": "you"}
    QUEUE.insert(0 if rush else len(QUEUE), job)
    return dict(job)


@read_only
def show_queue() -> list[dict]:
    """Jobs waiting to start, next first, with job_id, file and owner."""
    return [dict(j) for j in QUEUE]


def dequeue(job_id: int) -> dict:
    """Remove a waiting job from the queue.

    :param job_id: from show_queue
    """
    if all(j["job_id"] != job_id for j in QUEUE):
        raise ValueError(f"job {job_id!r} is not in the queue")
    QUEUE[:] = [j for j in QUEUE if j["job_id"] != job_id]
    return {"ok": True, "removed": job_id}


def pause(printer: Printer) -> dict:
    """Pause the running print. It can be resumed."""
    return _set(printer, state="paused")


def resume(printer: Printer) -> dict:
    """Continue a paused print."""
    return _set(printer, state="printing")


def abort(printer: Printer) -> dict:
    """Cancel the running print for good. The part is scrap."""
    return _set(printer, state="idle")


def heat(printer: Printer, nozzle_c: int | None = None, bed_c: int | None = None) -> dict:
    """Set target temperatures. Give one or both; 0 turns that heater off.

    :param nozzle_c: hotend, Celsius
    :param bed_c: build plate, Celsius
    """
    return _set(printer, nozzle_c=nozzle_c, bed_c=bed_c)


def feedrate(printer: Printer, percent: int) -> dict:
    """Override print speed.

    :param percent: 10 to 200, where 100 is normal speed
    """
    return _set(printer, feedrate=percent)


def chamber_light(printer: Printer, on: bool) -> dict:
    """Switch the LEDs inside a printer."""
    return _set(printer, light=on)


def calibrate(printer: Printer, routines: list[Literal["bed_level", "flow", "vibration", "pid"]]) -> dict:
    """Run one or more calibration routines."""
    return _set(printer, calibrating=routines)


def load_spool(printer: Printer, spool: Spool) -> dict:
    """Swap the filament in a printer."""
    return _set(printer, filament=spool if isinstance(spool, dict) else vars(spool))


@read_only
def filament_stock(material: Material) -> list[dict]:
    """Grams of a material on the shelf, by color."""
    return [{"material": material, "color": c, "grams": g} for c, g in STOCK[material].items()]


def z_offset(printer: Printer, mm: float) -> dict:
    """Set the first-layer Z offset.

    :param mm: the new offset; negative is closer to the bed
    """
    return _set(printer, z_offset_mm=mm)
