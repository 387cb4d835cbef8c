"""Home router admin, a mock that opens no sockets. Test material for dtdr: model-written, model-labelled."""

import re
from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "findDevice",
    "listClients",
    "getWanStatus",
    "getFirmwareInfo",
    "listPortForwards",
    "setWifiEnabled",
    "setWifiPassword",
    "setChannel",
    "pauseDevice",
    "resumeDevice",
    "limitBandwidth",
    "addPortForward",
    "removePortForward",
    "blockCategories",
    "setLeds",
    "installFirmware",
    "rebootNode",
]


class Network(str, Enum):
    MAIN = "main"
    GUEST = "guest"
    IOT = "iot"


_DEVICES = [
    {"deviceId": "dev-03", "name": "Living room TV", "network": "main", "usedTodayGb": 14.2},
    {"deviceId": "dev-07", "name": "Noah's Xbox", "network": "main", "usedTodayGb": 61.8},
    {"deviceId": "dev-11", "name": "Ava's iPad", "network": "main", "usedTodayGb": 3.1},
    {"deviceId": "dev-12", "name": "Noah's iPad", "network": "main", "usedTodayGb": 1.4},
    {"deviceId": "dev-15", "name": "Synology NAS", "network": "main", "usedTodayGb": 8.0},
    {"deviceId": "dev-21", "name": "Doorbell camera", "network": "iot", "usedTodayGb": 2.2},
    {"deviceId": "dev-30", "name": "Galaxy phone", "network": "guest", "usedTodayGb": 0.6},
    {"deviceId": "dev-34", "name": "ThinkPad laptop", "network": "guest", "usedTodayGb": 5.5},
]
_RULES = [
    {"ruleId": 4, "label": "Plex", "port": 32400, "protocol": "tcp", "deviceId": "dev-15"},
    {"ruleId": 9, "label": "Minecraft", "port": 25565, "protocol": "tcp", "deviceId": "dev-15"},
]


def _device(deviceId: str) -> str:
    for device in _DEVICES:
        if device["deviceId"] == deviceId.lower():
            return device["name"]
    raise ValueError(f"unknown device {deviceId!r}")


def _words(text: str) -> set[str]:
    return {w.rstrip("s") for w in re.findall(r"\w+", text.lower())} - {""}


@read_only
def findDevice(query: str) -> list[dict]:
    """Find a device by name, to get its deviceId, network and data used today.

    :param query: all or part of the device's name
    """
    return [d for d in _DEVICES if _words(query) & _words(d["name"])]


@read_only
def listClients(network: Network) -> list[dict]:
    """List who is on one Wi-Fi network. To look for a device by name, use findDevice.

    :param network: the network to list
    """
    return [d for d in _DEVICES if d["network"] == Network(network).value]


@read_only
def getWanStatus() -> dict:
    """Internet link status: online or not, current speeds, latency and uptime."""
    return {"online": True, "downMbps": 412.0, "upMbps": 38.5, "latencyMs": 14, "uptimeDays": 47}


@read_only
def getFirmwareInfo() -> dict:
    """Installed firmware version and the newest one available."""
    return {"installed": "3.8.1", "latest": "3.9.4", "updateAvailable": True}


@read_only
def listPortForwards() -> list[dict]:
    """Port forwarding rules, with ruleId, label and port."""
    return list(_RULES)


def setWifiEnabled(network: Network, enabled: bool) -> str:
    """Switch a Wi-Fi network on or off."""
    return f"{Network(network).value} Wi-Fi {'on' if enabled else 'off'}"


def setWifiPassword(network: Network, password: str) -> str:
    """Change a Wi-Fi network's password."""
    return f"{Network(network).value} password changed ({len(password)} characters)"


def setChannel(band: Literal["2.4GHz", "5GHz"], channel: int) -> str:
    """Set a radio's channel.

    :param channel: channel number, or 0 for automatic
    """
    return f"{band} on channel {channel or 'auto'}"


def pauseDevice(deviceId: str, minutes: int | None = None) -> str:
    """Cut off one device's internet access.

    :param deviceId: id from findDevice or listClients, e.g. dev-01
    :param minutes: how long; omit to pause until resumed
    """
    return f"{_device(deviceId)} paused" + (f" for {minutes} min" if minutes else "")


def resumeDevice(deviceId: str) -> str:
    """Give a paused device its internet access back."""
    return f"{_device(deviceId)} resumed"


def limitBandwidth(deviceId: str, downMbps: float, upMbps: float | None = None) -> str:
    """Cap a device's speed.

    :param downMbps: download cap in Mbit/s
    :param upMbps: upload cap in Mbit/s; omit to leave upload uncapped
    """
    return f"{_device(deviceId)} capped at {downMbps} down" + (f", {upMbps} up" if upMbps else "")


def addPortForward(deviceId: str, port: int, protocol: Literal["tcp", "udp", "both"] = "tcp") -> str:
    """Forward an outside port to the same port on a device."""
    return f"{port}/{protocol} forwarded to {_device(deviceId)}"


def removePortForward(ruleId: int) -> str:
    """Delete a port forwarding rule.

    :param ruleId: id from listPortForwards (not the port number)
    """
    if ruleId not in [r["ruleId"] for r in _RULES]:
        raise ValueError(f"unknown rule {ruleId}")
    return f"Rule {ruleId} removed"


def blockCategories(categories: list[Literal["ads", "adult", "gambling", "social", "malware"]]) -> str:
    """Add categories of websites to the whole home's content filter."""
    return f"Now blocking {', '.join(categories)}"


def setLeds(mode: Literal["on", "dim", "off"]) -> str:
    """Set the router's status lights."""
    return f"LEDs {mode}"


def installFirmware(version: str) -> str:
    """Install a firmware version. Restarts by itself.

    :param version: an exact version number; getFirmwareInfo has the newest
    """
    return f"Installing {version}"


def rebootNode(node: Literal["router", "upstairs", "garage"]) -> str:
    """Restart the router itself or one of the two mesh points."""
    return f"Rebooting {node}"
