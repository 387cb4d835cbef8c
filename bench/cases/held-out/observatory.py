"""A small observatory's control room. Model-written and model-labelled test material; all in memory."""

from typing import Literal

from pydantic import BaseModel, Field

__all__ = [
    "getConditions",
    "getTelescopeStatus",
    "moveShutter",
    "resolveTarget",
    "slewToTarget",
    "offsetPointing",
    "setTracking",
    "parkTelescope",
    "moveFocuser",
    "setCameraCooling",
    "takeExposures",
    "takeCalibrationFrames",
    "setDewHeaters",
    "listQueue",
    "setJobPriority",
    "removeJob",
    "appendNightLog",
]

Filter = Literal["L", "R", "G", "B", "Ha", "OIII", "SII"]


class Offset(BaseModel):
    direction: Literal["north", "south", "east", "west"]
    arcsec: float = Field(description="Distance on the sky in arcseconds")


_CATALOGUE = [
    ("obj-0311", "Andromeda Galaxy (M31)", 62.4, ("andromeda", "m31", "messier31")),
    ("obj-0428", "Orion Nebula (M42)", 17.9, ("orion", "m42", "messier42")),
    ("obj-0573", "Ring Nebula (M57)", 41.0, ("ringneb", "thering", "m57", "messier57")),
    ("obj-0016", "Crab Nebula (M1)", 35.2, ("crab",)),
    ("obj-7702", "Vega", 44.6, ("vega",)),
    ("obj-9006", "Saturn", 28.3, ("saturn",)),
]
_QUEUE = [
    {"job_id": 412, "target": "NGC 891", "observer": "Tanaka", "priority": "normal", "minutes": 90},
    {"job_id": 415, "target": "WASP-12 transit", "observer": "Moreau", "priority": "normal", "minutes": 210},
    {"job_id": 419, "target": "SS Cygni", "observer": "Tanaka", "priority": "low", "minutes": 20},
    {"job_id": 423, "target": "Comet 12P", "observer": "Ibarra", "priority": "high", "minutes": 45},
]
HISTORY: list[str] = []


def reset():
    HISTORY.clear()


def _did(text):
    HISTORY.append(text)
    return text


def _job(job_id):
    for job in _QUEUE:
        if job["job_id"] == job_id:
            return job
    raise ValueError(f"no job {job_id!r} in the queue")


def getConditions() -> dict:
    """Report what the weather mast and the seeing monitor read right now. Changes nothing.

    :return: wind, humidity, cloud cover, air temperature and seeing
    """
    return {"wind_kmh": 14, "humidity_pct": 83, "cloud_pct": 10, "air_temp_c": 3.5, "seeing_arcsec": 1.7}


def getTelescopeStatus() -> dict:
    """Report the present state of the dome, mount and camera. Changes nothing.

    :return: shutter position, tracking rate, focuser position, filter and sensor temperature
    """
    return {"shutter": "open", "tracking": "sidereal", "focuser": 18250, "filter": "L", "sensor_temp_c": -9.8}


def moveShutter(action: Literal["open", "close"]) -> str:
    """Open or close the dome shutter (the slit). This takes about a minute."""
    return _did(f"Shutter: {action} complete")


def resolveTarget(name: str) -> list[dict]:
    """Look an object up in the catalogue by common name or designation. Only reads; the mount stays put.

    :param name: for example "Vega" or "M31"
    :return: matches with their target_id and present altitude in degrees
    """
    q = name.lower().replace(" ", "")
    return [
        {"target_id": i, "name": n, "altitude_deg": alt}
        for i, n, alt, keys in _CATALOGUE
        if any(k in q for k in keys) or (q and q in n.lower())
    ]


def slewToTarget(target_id: str) -> str:
    """Point the telescope at a catalogue object. The dome follows and tracking starts by itself.

    :param target_id: an id from resolveTarget, such as "obj-0001"; names are not accepted
    """
    for i, name, _, _ in _CATALOGUE:
        if i == target_id.lower():
            return _did(f"On target: {name}")
    raise ValueError(f"unknown target id {target_id!r}")


def offsetPointing(offset: Offset) -> str:
    """Move the telescope a small distance from where it points now, to centre or frame something."""
    return _did("Offset applied")


def setTracking(rate: Literal["sidereal", "lunar", "solar", "off"]) -> str:
    """Choose the mount's tracking rate: sidereal for stars, lunar for the Moon, solar for the Sun."""
    return _did(f"Tracking {rate}")


def parkTelescope() -> str:
    """Stow the telescope in its rest position and stop the drives. The shutter is not moved."""
    return _did("Parked")


def moveFocuser(position: int) -> str:
    """Drive the focuser to an absolute position.

    :param position: motor steps, 0 to 40000
    """
    return _did(f"Focuser at {position}")


def setCameraCooling(enabled: bool, setpoint_c: float | None = None) -> str:
    """Switch the camera's cooler on or off.

    :param enabled: true to cool, false to let the sensor warm up
    :param setpoint_c: sensor temperature in Celsius; omit to keep the last one
    """
    return _did(f"Cooler {'on' if enabled else 'off'}")


def takeExposures(seconds: float, filter: Filter, count: int = 1) -> str:
    """Take science images of whatever the telescope points at. The filter wheel turns by itself.

    :param seconds: length of each exposure
    :param filter: L is luminance, R, G and B are red, green and blue, the rest are narrowband
    :param count: number of frames
    """
    return _did(f"Started {count} x {seconds} s in {filter}")


def takeCalibrationFrames(
    kind: Literal["bias", "dark", "flat"], count: int, seconds: float | None = None
) -> str:
    """Take calibration frames.

    :param kind: the type of frame
    :param count: number of frames
    :param seconds: length of each, for darks only
    """
    return _did(f"Started {count} {kind} frames")


def setDewHeaters(optics: list[Literal["primary", "secondary", "guidescope", "finder"]], on: bool) -> str:
    """Switch the dew heaters on one or more optics. Name them all in one call; others are left alone."""
    return _did(f"Heaters {'on' if on else 'off'}: {', '.join(optics)}")


def listQueue() -> list[dict]:
    """Show tonight's observing queue without altering it.

    :return: each job's job_id, target, observer, priority and length in minutes
    """
    return [dict(job) for job in _QUEUE]


def setJobPriority(job_id: int, priority: Literal["low", "normal", "high"]) -> str:
    """Change the priority of a queued job.

    :param job_id: a job number from listQueue
    """
    return _did(f"{_job(job_id)['target']} is now {priority} priority")


def removeJob(job_id: int) -> str:
    """Delete a job from tonight's queue for good.

    :param job_id: a job number from listQueue
    """
    return _did(f"Removed {_job(job_id)['target']}")


def appendNightLog(text: str) -> str:
    """Write a line in the night log, when the observer asks for something to be noted."""
    _did(text)
    return "Noted"
