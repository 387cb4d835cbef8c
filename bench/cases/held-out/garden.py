"""Garden controller: irrigation, robot mower and sensors."""

from typing import Literal

from dtdr import read_only

__all__ = [
    "water",
    "stop_watering",
    "zone_status",
    "rain_delay",
    "soil_moisture",
    "tank_level",
    "forecast",
    "start_mower",
    "dock_mower",
    "set_cut_height",
    "mower_status",
    "list_sensors",
    "calibrate_sensor",
    "list_schedules",
    "delete_schedule",
]

Zone = Literal["lawn", "veg_patch", "roses", "greenhouse"]
S = {}


def reset():
    S.clear()
    S.update(
        running={"lawn": False, "veg_patch": False, "roses": True, "greenhouse": True},
        moisture={"lawn": 46, "veg_patch": 19, "roses": 58, "greenhouse": 63},
        mower={"state": "docked", "battery": 82, "cut_height_mm": 40},
        sensors={
            "sn_4a": {"place": "pond", "battery": 77, "drifting": False},
            "sn_9c": {"place": "compost heap", "battery": 9, "drifting": True},
            "sn_2f": {"place": "apple tree", "battery": 64, "drifting": False},
            "sn_7d": {"place": "herb bed", "battery": 51, "drifting": True},
        },
        schedules={
            21: {"zone": "lawn", "time": "06:00", "minutes": 20},
            22: {"zone": "lawn", "time": "20:30", "minutes": 10},
            25: {"zone": "roses", "time": "07:15", "minutes": 8},
        },
        delay=0,
    )


reset()


def water(zone: Zone, minutes: int | None = None) -> str:
    """Run a zone's sprinklers. Without minutes, the zone's usual run time is used."""
    S["running"][zone] = True
    return "ok"


def stop_watering(zone: Zone) -> str:
    """Shut a zone's valve."""
    S["running"][zone] = False
    return "ok"


@read_only
def zone_status() -> list[dict]:
    """Which zones are being watered right now."""
    return [{"zone": z, "watering": r} for z, r in S["running"].items()]


def rain_delay(days: int) -> str:
    """Suspend all scheduled watering for a number of days."""
    S["delay"] = days
    return f"paused for {days} days"


@read_only
def soil_moisture(zone: Zone) -> int:
    """Soil moisture in percent."""
    return S["moisture"][zone]


@read_only
def tank_level() -> str:
    """How much is in the rainwater tank."""
    return "310 of 500 litres"


@read_only
def forecast() -> dict:
    """Rain and frost outlook for the next 24 hours."""
    return {"rain_expected": False, "frost_expected": False, "low_c": 7}


def start_mower(area: Literal["front", "back", "orchard"]) -> str:
    """Send the robot mower out to cut an area."""
    S["mower"]["state"] = "mowing"
    return f"mowing {area}"


def dock_mower() -> str:
    """Send the mower back to its charger."""
    S["mower"]["state"] = "docked"
    return "ok"


def set_cut_height(mm: int) -> str:
    """Set the mower's blade height.

    :param mm: height in millimetres, 20 to 70
    """
    S["mower"]["cut_height_mm"] = mm
    return "ok"


@read_only
def mower_status() -> dict:
    """The mower's state, battery and blade height."""
    return dict(S["mower"])


@read_only
def list_sensors() -> list[dict]:
    """All sensors: where each is, its battery, and whether its readings are drifting."""
    return [{"id": k, **s} for k, s in S["sensors"].items()]


def calibrate_sensor(sensor_id: str) -> str:
    """Recalibrate a sensor.

    :param sensor_id: id from list_sensors
    """
    S["sensors"][sensor_id]["drifting"] = False
    return "calibrated"


@read_only
def list_schedules() -> list[dict]:
    """The daily watering schedules."""
    return [{"schedule_id": k, **s} for k, s in S["schedules"].items()]


def delete_schedule(schedule_id: int) -> str:
    """Remove a watering schedule for good."""
    del S["schedules"][schedule_id]
    return "ok"
