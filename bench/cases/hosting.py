"""Servers, deployments and alerts at a small web company, with fixed results. Model-written, for benchmarks."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from dtdr import read_only

__all__ = [
    "servers", "host_metrics", "reboot", "deploy", "deploy_history", "rollback", "scale", "healthcheck",
    "maintenance_mode", "open_alerts", "ack_alert", "dns_add", "purge_cache", "delete_snapshot",
]  # fmt: skip

Service = Literal["api", "frontend", "billing", "mailer"]

HOSTS = {
    "web-01": {"status": "up", "region": "fra"},
    "web-02": {"status": "unresponsive", "region": "fra"},
    "db-01": {"status": "up", "region": "ams"},
    "cache-01": {"status": "unresponsive", "region": "ams"},
    "ci-runner": {"status": "up", "region": "nyc"},
}
METRICS = {
    "web-01": (93, 5.1, 48), "web-02": (0, 7.9, 51), "db-01": (37, 28.4, 86), "cache-01": (0, 3.8, 12),
    "ci-runner": (22, 2.2, 67),
}  # fmt: skip
RELEASES = {
    "api": [("dpl_a93", "3.8.1"), ("dpl_a71", "3.8.0"), ("dpl_a40", "3.7.4")],
    "frontend": [("dpl_f28", "12.1.0"), ("dpl_f19", "12.0.2")],
    "billing": [("dpl_b66", "1.5.0"), ("dpl_b52", "1.4.9")],
    "mailer": [("dpl_m07", "0.9.3")],
}
ALERTS = [
    {"id": 5012, "severity": "critical", "summary": "web-02 not answering pings"},
    {"id": 5017, "severity": "warning", "summary": "TLS certificate expires in 9 days"},
    {"id": 5023, "severity": "warning", "summary": "Disk filling up on db-01"},
    {"id": 5031, "severity": "info", "summary": "Nightly backup ran slowly"},
]


class Env(StrEnum):
    staging = "staging"
    production = "production"


@dataclass
class Record:
    type: Literal["A", "CNAME", "TXT"]
    name: str
    value: str


def _known(host):
    if host not in HOSTS:
        raise ValueError(f"no such host: {host}")
    return host


@read_only
def servers() -> dict:
    """Inventory: hostname -> status, region."""
    return HOSTS


@read_only
def host_metrics(host: str) -> dict:
    """CPU, memory and disk usage."""
    return dict(zip(("cpu_pct", "mem_used_gb", "disk_pct"), METRICS[_known(host)], strict=True))


def reboot(host: str, hard: bool = False) -> str:
    """Reboot a box. hard=True cuts the power instead of shutting down cleanly."""
    return f"{_known(host)} rebooting"


def deploy(service: Service, version: str, env: Env) -> str:
    """Ship a version (e.g. 1.2.3)."""
    return f"{service} {version} rolling out to {env}"


@read_only
def deploy_history(service: Service) -> list[dict]:
    """Prod deployments, newest first."""
    return [{"id": i, "version": v, "live": n == 0} for n, (i, v) in enumerate(RELEASES[service])]


def rollback(deployment_id: str) -> str:
    """Make an earlier deployment live again. Takes an id from deploy_history."""
    if all(i != deployment_id for rows in RELEASES.values() for i, _ in rows):
        raise ValueError(f"no such deployment: {deployment_id}")
    return f"{deployment_id} is live"


def scale(service: Service, replicas: int) -> str:
    """Set prod replica count."""
    return f"{service}: {replicas} replicas"


@read_only
def healthcheck(service: Service) -> str:
    """Probe a prod service."""
    if service == "billing":
        return "FAILING: HTTP 503, 0/2 replicas ready"
    return "OK: HTTP 200 in 84 ms, 3/3 replicas ready"


def maintenance_mode(env: Env, enabled: bool) -> str:
    """Toggle the 'back soon' page."""
    return "ok"


@read_only
def open_alerts() -> list[dict]:
    """Alerts nobody has acked yet."""
    return ALERTS


def ack_alert(alert_id: int) -> str:
    """Acknowledge an alert."""
    if all(alert["id"] != alert_id for alert in ALERTS):
        raise ValueError(f"no such alert: {alert_id}")
    return "acked"


def dns_add(record: Record, ttl_seconds: int = 3600) -> str:
    """Create a DNS record."""
    return f"{record.name} {ttl_seconds} IN {record.type} {record.value}"


def purge_cache(paths: list[str]) -> str:
    """Evict URL paths from the CDN."""
    return f"purged {len(paths)}"


def delete_snapshot(name: str) -> str:
    """Destroy a disk snapshot. No undo!"""
    return f"{name} deleted"
