"""People, in vCard files."""

import quopri
import re
import uuid
from dataclasses import dataclass
from functools import cached_property

import vobject

from dtdr.assistant.matching import fold, words
from dtdr.assistant.storage import records
from dtdr.assistant.storage.records import Record
from dtdr.assistant.storage.workspace import Workspace

MAX_MATCHES = 50


@dataclass(frozen=True)
class Contact:
    """Addresses and numbers are (label, value), the preferred one first."""

    name: str
    emails: list[tuple[str, str]]
    phones: list[tuple[str, str]]
    details: dict[str, str]
    record: Record


class AddressBook:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _cards(self) -> list[tuple[Record, str]]:
        found = records.scan(self._workspace, self._workspace.folders.contacts, ".vcf", "VCARD")
        return [(record, _plain(record.text)) for record in found]

    def find(self, name: str) -> list[Contact]:
        """The people whom `name` fits best: the whole name, then whole words, then beginnings of words."""
        wanted = words(name)
        if not wanted:
            return []
        longest = max(wanted, key=len)
        fits = [(_fit(wanted, text), record) for record, text in self._cards if longest in text]
        best = max((fit for fit, _ in fits), default=0)
        chosen = [record for fit, record in fits if fit and fit == best][:MAX_MATCHES]
        people = [person for record in chosen if (person := self._parse(record))]
        # Exports from two accounts often hold the same person twice.
        return [
            person
            for index, person in enumerate(people)
            if not any(_repeats(person, other) and (index > place or not _repeats(other, person))
                       for place, other in enumerate(people) if place != index)
        ]  # fmt: skip

    def name_words(self) -> set[str]:
        return set(words(" ".join(records.value(text, "FN") for _, text in self._cards)))

    def add(self, name: str, phone: str, email: str) -> None:
        card = vobject.vCard()
        given, _, family = name.rpartition(" ") if " " in name else (name, "", "")
        card.add("uid").value = identity = str(uuid.uuid4())
        card.add("fn").value = name
        card.add("n").value = vobject.vcard.Name(family=family, given=given)
        text = records.with_lines(card.serialize().rstrip(), _reach_lines(phone, email)) + "\r\n"
        self._workspace.create(self._workspace.folders.contacts, f"{identity}.vcf", text.encode())
        self.__dict__.pop("_cards", None)

    def extend(self, contact: Contact, phone: str, email: str) -> None:
        text = records.with_lines(contact.record.text, _reach_lines(phone, email))
        records.swap(self._workspace, contact.record, [text])
        self.__dict__.pop("_cards", None)

    def _parse(self, record: Record) -> Contact | None:
        # Pictures are large, and old exports encode them in ways that the parser rejects.
        text = records.with_lines(record.text, [], without=("PHOTO", "LOGO", "SOUND", "KEY"))
        try:
            card = vobject.readOne(text, allowQP="quoted-printable" in text.lower()).contents
        except (vobject.base.VObjectError, ValueError, LookupError):
            self._workspace.skip(record.path, "one of its cards can't be read")
            return None
        labels = {"org": "company", "title": "title", "adr": "address", "bday": "birthday", "note": "note"}
        details = {label: _shown(card[key][0].value) for key, label in labels.items() if key in card}
        names = (_shown(card[key][0].value) for key in ("fn", "n", "org", "email") if key in card)
        name = next(filter(None, names), "(no name)")
        details = {label: detail for label, detail in details.items() if detail}
        return Contact(
            name, _labelled(card.get("email", [])), _labelled(card.get("tel", [])), details, record
        )


def _plain(text: str) -> str:
    if "QUOTED-PRINTABLE" in text or "quoted-printable" in text:
        text = quopri.decodestring(text.encode()).decode(errors="replace")
    return fold(records.unfold(text))


def _fit(wanted: list[str], card: str) -> int:
    if len(wanted) > 1 and wanted == words(records.value(card, "FN")):
        return 5
    names = words(" ".join(records.values(card, "FN|N|NICKNAME")))
    if all(word in names for word in wanted):
        return 4
    if all(any(name.startswith(word) for name in names) for word in wanted):
        return 3
    about = names + words(" ".join(records.values(card, "ORG|TITLE|ROLE")))
    if all(word in about for word in wanted):
        return 2
    return int(all(word in " ".join(names) and (len(word) > 3 or not word.isascii()) for word in wanted))


def _repeats(person: Contact, other: Contact) -> bool:
    def reach(contact: Contact) -> set[str]:
        return {re.sub(r"[\s()-]", "", value.lower()) for _, value in contact.emails + contact.phones}

    return fold(person.name) == fold(other.name) and reach(person) <= reach(other)


def _reach_lines(phone: str, email: str) -> list[str]:
    return [f"{name}:{value}" for name, value in (("TEL", phone), ("EMAIL", email)) if value]


def _shown(value: object) -> str:
    parts = value if isinstance(value, list) else str(value).splitlines()
    return ", ".join(" ".join(part.split()).strip(", ") for part in parts if part.strip(", "))


def _labelled(lines: list[vobject.base.ContentLine]) -> list[tuple[str, str]]:
    found = []
    for line in lines:
        marks = " ".join([*line.params.get("TYPE", []), *line.singletonparams, *line.params]).lower()
        label = next((kind for kind in ("fax", "cell", "work", "home") if kind in marks), "")
        value = re.sub("^(?:tel|mailto):", "", line.value.strip(), flags=re.IGNORECASE)
        if value:
            found.append(("pref" not in marks, label.replace("cell", "mobile"), value))
    return [(label, value) for _, label, value in sorted(found, key=lambda entry: entry[0])]
