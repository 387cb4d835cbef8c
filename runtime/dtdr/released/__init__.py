"""Keeps the import paths of release 0.1.0 working. Nothing in dtdr uses them.

A name is looked up in its new place only when a program asks for it by the old one.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from dtdr.released.signatures import WRAPPERS

_ADAPTERS = "released.adapters"
_DATE_WORDS = """DURATION JOINER NEVER_ALONE PARTS PIECES ZONES day_number hinted_part holiday is_range month_number
near_days number part_of_day read_clock weekday_number"""

# For each old module, where its names are now. One that was renamed is written OLD=NEW.
_IN_FORMER_MODULES = {
    "assistant.skills.mail": {"assistant.skills.drafts": "draft_email"},
    "date_words": {"text.date_words": _DATE_WORDS, _ADAPTERS: "unit_minutes"},
    "dates": {"text.dates": "TimePhrase find_duration find_times mentions_bad_date"},
    "llm.chat_format": {"llm.formats.chat": "CHATML ChatFormat Message"},
    "retrieval.clauses": {"text.clauses": "MAX_CLAUSES Clause split_clauses"},
    "server.wire": {"released.wire": "Spelling event"},
}
_IN_PRESENT_MODULES = {
    "assistant.skills.events": {
        "assistant.skills.agenda": "find_event list_events",
        "assistant.skills.edits": "cancel_event move_event",
    },
    "assistant.skills.files": {"assistant.skills.reading": "read_file"},
    "assistant.skills.notes": {
        "assistant.skills.lists": "append_note",
        "assistant.skills.reading": "read_note",
    },
    "assistant.skills.people": {"assistant.skills.contacts": "add_contact"},
    "assistant.skills.reminders": {"assistant.skills.lists": "complete_reminder"},
    "assistant.storage.calendar": {"assistant.storage.entries": "PARSE_ERRORS local_time"},
    "assistant.talk": {"planning.replies": "without_claims"},
    "assistant.task": {"errors": "Question=NeedsInput"},
    "assistant.timing": {"text.schedules": "read=read_time window", _ADAPTERS: "show show_window"},
    "assistant.wording": {"text.mentions": "is_pronoun=points_back", _ADAPTERS: "clause_around is_yes"},
    "planning.execution": {_ADAPTERS: "execute refusal"},
    "planning.planner": {_ADAPTERS: "repeats"},
    "planning.prompt": {"tools.references": "call_text"},
    "retrieval.terms": {"text.words": "spaced terms"},
    "server.request": {"released.wire": "parse_request"},
    "tools.mcp_servers": {"tools.mcp_session": "MAX_PAGES START_TIMEOUT_S"},
    "tools.schema": {"tools.patterns": "PATTERN_TIMEOUT_S", "tools.validator": "CHECKED_FORMATS"},
}
# For each module, a class and its former methods and properties. They are functions of `adapters`.
_METHODS = {
    "assistant.storage.calendar": ("Calendar", "move"),
    "llm.decoding": ("Completion", "mark rewind value weigh"),
    "llm.engine": ("Engine", "chat keep_prefix"),
    "llm.formats.chat": ("ChatFormat", "opening"),
    "tools.mcp_servers": ("RemoteFunction", "close_session server_name session"),
    "tools.mcp_session": ("Session", "definitions"),
}


def keep_old_paths() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package != "dtdr":
            return None
        if inner in _IN_FORMER_MODULES:
            return ModuleSpec(name, _Loader(name, ""))
        if not any(inner in table for table in (_IN_PRESENT_MODULES, _METHODS, WRAPPERS)):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    """Runs the module's file, if it still has one, and adds what it has lost."""

    def exec_module(self, module: ModuleType) -> None:
        inner = module.__name__.removeprefix("dtdr.")
        places = (_IN_FORMER_MODULES | _IN_PRESENT_MODULES).get(inner, {})
        moved = {
            name.partition("=")[0]: (f"dtdr.{place}", name.rpartition("=")[2])
            for place, names in places.items()
            for name in names.split()
        }

        def forward(name: str) -> Any:
            if name not in moved:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            place, present_name = moved[name]
            return getattr(import_module(place), present_name)

        if self.path:
            super().exec_module(module)
        else:
            vars(module)["__all__"] = list(moved)
        vars(module)["__getattr__"] = forward
        owner, methods = _METHODS.get(inner, ("", ""))
        for method in methods.split():
            if method not in vars(getattr(module, owner)):
                setattr(getattr(module, owner), method, _Method(method))
        for path, wrap in WRAPPERS.get(inner, {}).items():
            owner, method = path.split(".")
            setattr(getattr(module, owner), method, wrap(getattr(getattr(module, owner), method)))


class _Method:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        return getattr(import_module(f"dtdr.{_ADAPTERS}"), self._name).__get__(instance, owner)
