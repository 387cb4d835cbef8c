"""Wrappers that let a function take the arguments that it took in release 0.1.0, beside its present ones."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

Function = Callable[..., Any]


def folders_without_mail(init: Function) -> Function:
    parameters = signature(init)

    @wraps(init)
    def either(*given: Any, **named: Any) -> None:
        bound = parameters.bind_partial(*given, **named).arguments
        if "mail" not in bound and "outbox" in bound:
            named["mail"] = bound["outbox"].with_name("mail")
        init(*given, **named)

    return either


def task_on_a_workspace(init: Function) -> Function:
    from dtdr.assistant.focus import Focus
    from dtdr.assistant.storage.workspace import Workspace

    def as_released(
        task: Any, request: str, now: Any, workspace: Workspace, focus: Any = None, answers: Any = ()
    ) -> None:
        """The old `focus`, a dict, is not read."""
        init(task, request, now, workspace.folders, Focus())
        task._asked.answers.extend(answers)
        task._start()
        task.workspace = workspace
        for store in (task.contacts, task.calendar, task.reminders, task.outbox):
            store._workspace = workspace

    @wraps(init)
    def either(task: Any, *given: Any, **named: Any) -> None:
        is_released = "workspace" in named or any(isinstance(value, Workspace) for value in given)
        (as_released if is_released else init)(task, *given, **named)

    return either


def open_question(ask: Function) -> Function:
    """A question is open now, unless `fits` is given."""

    @wraps(ask)
    def either(*given: Any, open: bool = False, **named: Any) -> Any:
        return ask(*given, **named)

    return either


def add_of_a_component(add: Function) -> Function:
    def as_released(calendar: Any, event: Any) -> Any:
        from dtdr.assistant.storage.event_edits import Span

        return calendar._create(event.to_ical().decode().rstrip(), Span(event.start, event.end))

    @wraps(add)
    def either(calendar: Any, *given: Any, **named: Any) -> Any:
        return (as_released if len(given) + len(named) == 1 else add)(calendar, *given, **named)

    return either


# For each module, its methods and their wrappers.
WRAPPERS: dict[str, dict[str, Callable[[Function], Function]]] = {
    "assistant.task": {"Task.__init__": task_on_a_workspace, "Task.ask": open_question},
    "assistant.storage.calendar": {"Calendar.add": add_of_a_component},
    "assistant.storage.folders": {"Folders.__init__": folders_without_mail},
}
