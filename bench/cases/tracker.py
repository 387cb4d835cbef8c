"""An issue tracker with pull requests and CI. Model-written and model-labelled test material.

Everything is in memory; reset() restores the state.
"""

import re
from enum import Enum
from typing import Literal

from dtdr import read_only

__all__ = [
    "searchIssues",
    "getIssue",
    "createIssue",
    "assignIssue",
    "addLabels",
    "setEstimate",
    "closeIssue",
    "reopenIssue",
    "postComment",
    "listPullRequests",
    "requestReview",
    "mergePullRequest",
    "getLatestRun",
    "startPipeline",
    "retryRun",
    "cancelRun",
    "deployVersion",
]


class Environment(str, Enum):
    DEV = "dev"
    STAGING = "staging"
    PRODUCTION = "production"


Label = Literal["bug", "feature", "docs", "regression", "performance", "blocked"]

ISSUES: dict[int, dict] = {}
PULLS: dict[int, dict] = {}
RUNS: dict[str, dict] = {}


def reset():
    ISSUES.clear()
    for number, title, state, assignee, labels in [
        (312, "Login redirect loops on Safari", "open", None, ["bug"]),
        (318, "CSV export drops unicode characters", "open", "ines", ["bug"]),
        (325, "Dark mode", "open", None, ["feature"]),
        (329, "Memory leak in thumbnail worker", "closed", "kofi", ["performance"]),
        (334, "Webhook signatures are undocumented", "open", "yuki", ["docs"]),
    ]:
        ISSUES[number] = dict(number=number, title=title, state=state, assignee=assignee, labels=labels)
    for number, title, author, approved in [
        (340, "Add rate limiter", "kofi", True),
        (343, "Bump lodash", "dependabot", True),
        (346, "Rewrite onboarding flow", "ines", False),
        (347, "Bump eslint", "dependabot", False),
    ]:
        PULLS[number] = dict(number=number, title=title, author=author, approved=approved)
    for run_id, branch, status, failed in [
        ("run_90412", "main", "passed", []),
        ("run_90427", "develop", "failed", ["integration-tests"]),
        ("run_90433", "feat/onboarding", "running", []),
    ]:
        RUNS[run_id] = dict(runId=run_id, branch=branch, status=status, failedJobs=failed)


reset()


def _get(table, key):
    if key not in table:
        raise ValueError(f"{key!r} not found")
    return table[key]


def _words(text):
    return {word[:5] for word in re.findall(r"[a-z0-9]{3,}", text.lower())}


@read_only
def searchIssues(text: str) -> list[dict]:
    """Searches the titles of open and closed issues.

    Use this when the issue's number is not known. Each hit has its number, state, assignee and labels.
    """
    scored = [(len(_words(text) & _words(i["title"])), i) for i in ISSUES.values()]
    best = max(score for score, _ in scored)
    return [dict(i) for score, i in scored if score and score == best]


@read_only
def getIssue(number: int) -> dict:
    """Fetches a single issue by its number.

    The result has the title, state, labels and assignee (null when nobody has it).
    """
    return dict(_get(ISSUES, number))


def createIssue(title: str, labels: list[Label] | None = None, assignee: str | None = None) -> dict:
    """Files a new issue and returns its number.

    Parameters
    ----------
    title
        A one-line summary.
    labels
        Labels to start with, if the reporter names any.
    assignee
        Username of the person who should work on it.
    """
    number = max(349, *ISSUES) + 1
    ISSUES[number] = dict(number=number, title=title, state="open", assignee=assignee, labels=labels or [])
    return dict(ISSUES[number])


def assignIssue(number: int, assignee: str) -> str:
    """Makes someone the owner of an issue, replacing the previous owner.

    Usernames are first names in lower case, without the @ sign.
    """
    _get(ISSUES, number)["assignee"] = assignee
    return f"#{number} assigned to {assignee}"


def addLabels(number: int, labels: list[Label]) -> str:
    """Adds labels to an issue. The labels it already has are kept."""
    issue = _get(ISSUES, number)
    issue["labels"] = sorted({*issue["labels"], *labels})
    return f"#{number} labels: {', '.join(issue['labels'])}"


def setEstimate(number: int, hours: float) -> str:
    """Sets how many hours of work an issue is expected to take."""
    _get(ISSUES, number)["estimateHours"] = hours
    return f"#{number} estimated at {hours} h"


def closeIssue(number: int, reason: Literal["completed", "duplicate", "not_planned"] = "completed") -> str:
    """Closes an issue, recording why."""
    _get(ISSUES, number)["state"] = "closed"
    return f"#{number} closed as {reason}"


def reopenIssue(number: int) -> str:
    """Reopens an issue that was closed."""
    _get(ISSUES, number)["state"] = "open"
    return f"#{number} reopened"


def postComment(number: int, body: str) -> str:
    """Posts a comment on an issue or a pull request. The two share one range of numbers."""
    _get(ISSUES | PULLS, number)
    return f"Commented on #{number}"


@read_only
def listPullRequests() -> list[dict]:
    """Lists the open pull requests with their number, title, author and whether they are approved."""
    return [dict(p) for p in PULLS.values()]


def requestReview(number: int, reviewers: list[str]) -> str:
    """Asks people to review a pull request.

    Parameters
    ----------
    number
        The pull request's number, as shown by listPullRequests.
    reviewers
        Usernames: first names in lower case, without the @ sign.
    """
    _get(PULLS, number)
    return f"Asked {', '.join(reviewers)} to review #{number}"


def mergePullRequest(
    number: int, method: Literal["merge", "squash", "rebase"] = "merge", deleteBranch: bool = False
) -> str:
    """Merges a pull request.

    Parameters
    ----------
    number
        The pull request's number, as shown by listPullRequests.
    method
        How the commits are brought in.
    deleteBranch
        Whether to delete the source branch afterwards.
    """
    _get(PULLS, number)
    del PULLS[number]
    return f"#{number} merged ({method})"


@read_only
def getLatestRun(branch: str) -> dict:
    """Returns the most recent CI run on a branch: its runId, its status and any failed jobs."""
    for run in RUNS.values():
        if run["branch"] in branch.lower():
            return dict(run)
    return {"runId": None, "branch": branch, "status": "no runs"}


def startPipeline(branch: str, suite: Literal["full", "unit", "e2e", "lint"] = "full") -> dict:
    """Starts a fresh CI run on a branch. To repeat an existing run, use retryRun instead."""
    return {"branch": branch, "suite": suite, "status": "queued"}


def retryRun(runId: str, failedOnly: bool = False) -> str:
    """Runs an existing CI run again, either all of it or only the jobs that failed.

    The runId comes from getLatestRun.
    """
    _get(RUNS, runId)["status"] = "running"
    return f"{runId} restarted"


def cancelRun(runId: str) -> str:
    """Stops a CI run that is in progress. The runId comes from getLatestRun."""
    _get(RUNS, runId)["status"] = "cancelled"
    return f"{runId} cancelled"


def deployVersion(version: str, environment: Environment, trafficPercent: int = 100) -> str:
    """Deploys a tagged release.

    Parameters
    ----------
    version
        The release tag, such as v1.4.0.
    environment
        Where to deploy it.
    trafficPercent
        Share of traffic sent to the new version. Less than 100 makes it a canary.
    """
    return f"{version} deployed to {Environment(environment).value} at {trafficPercent}%"
