"""Adding contacts, and changing them."""

import re
from typing import Annotated

from dtdr.assistant import wording
from dtdr.assistant.matching import is_vague, words
from dtdr.assistant.skills.people import ADDRESS, PHONE, label_of, person_called
from dtdr.assistant.task import Task
from dtdr.text.clauses import locate
from dtdr.text.wholes import with_surname

Name = Annotated[str, "The person's name"]
Phone = Annotated[str, "Their phone number"]
Email = Annotated[str, "Their email address"]
Postal = Annotated[str, "Their postal address"]

_TYPES = ("work", "home", "mobile", "cell")


def add_contact(
    task: Task, name: Name = "", phone: Phone = "", email: Email = "", address: Postal = ""
) -> str:
    """Save a new contact, or add a number or an address to one."""
    phone, email = _whole(task, PHONE, phone, name, address), _whole(task, ADDRESS, email, name)
    name = name if task.contacts.find(name) else with_surname(name, task.request)
    name = PHONE.sub("", ADDRESS.sub("", wording.tidy(name, task.request, "contact|for|called|named|as")))
    name = re.sub(r"['’]s$", "", " ".join(name.split()).strip(",:;.-( "))
    name = (task.focus.person if name and is_vague(name) else name) or " ".join(
        task.ask("What is the contact's name?").split()
    )
    while not (phone or email or address):
        phone, email = _asked_for(task, f"What is {name}'s phone number or email address?")
    known = task.contacts.find(name)
    # "Sam's work number" is about a Sam who is already there. "Add Sam" is not.
    is_about_one = re.search(
        rf"(?i){re.escape(name)}(?:['’]s| has| got)\b|\b(?:for|to) {re.escape(name)}", task.request
    )
    if not is_about_one or "contact for" in task.request.lower() or "new contact" in task.request.lower():
        known = [person for person in known if words(person.name) == words(name)]
    details = wording.joined([value for value in (phone, email, address) if value])
    if not known:
        name = name.title() if name.islower() else name
        task.name_person(name)
        task.speak_of(task.contacts.add(name, phone, email, address))
        return task.changed("Add", "Added", f"{name} to your contacts, with {details}.")
    person = task.choose(f"Which {name} do you mean?", known, label_of)
    task.name_person(person.name)
    held = {"".join(words(value)) for _, value in person.phones + person.emails + person.addresses}
    new = [value if "".join(words(value)) not in held else "" for value in (phone, email, address)]
    if not any(new):
        return task.tell(f"{person.name} is already in your contacts, with {details}.", "already there")
    task.speak_of(task.contacts.extend(person, *new))
    return task.changed("Add", "Added", f"{details} to the contact {person.name}.")


def change_contact(
    task: Task, name: Name = "", phone: Phone = "", email: Email = "", address: Postal = ""
) -> str:
    """Replace a contact's phone number, email address or postal address."""
    person = person_called(task, name or "them")
    phone, email = _whole(task, PHONE, phone, name, address), _whole(task, ADDRESS, email or address, name)
    address = "" if "@" in address else wording.tidy(address, task.request, "to|at").rstrip(".")
    if not (phone or email or address):
        answer = task.ask(
            f"What is {person.name}'s new number or address?", lambda text: re.search(r"[\d@]", text)
        )
        phone, email = _reach_in(answer)
        is_postal = not email and len(words(answer.replace(phone, ""))) > 1
        phone, address = ("", answer) if is_postal or not (phone or email) else (phone, "")
    replacing = next((each for each in _TYPES if each in words(task.clause(name, phone, email))), "")
    changed = task.contacts.change(
        person, phone=phone or None, email=email or None, address=address or None, replacing=replacing
    )
    task.speak_of(changed)
    before, after = (
        {value for _, value in each.phones + each.emails + each.addresses} for each in (person, changed)
    )
    gone = f", in place of {wording.joined(sorted(before - after))}" if before - after else ""
    details = wording.joined([value for value in (phone, email, address) if value])
    return task.changed("Save", "Saved", f"{details} to the contact {person.name}{gone}.")


def _asked_for(task: Task, question: str) -> tuple[str, str]:
    return _reach_in(task.ask(question, lambda text: any(_reach_in(text))))


def _reach_in(text: str) -> tuple[str, str]:
    return next(iter(PHONE.findall(text)), ""), next(iter(ADDRESS.findall(text)), "")


def _whole(task: Task, pattern: re.Pattern[str], span: str, name: str, other: str = "") -> str:
    """The number or address that `span` touches or, failing that, the only one in the clause outside `other`."""
    begin, end = locate(span, task.request) or (0, 0)
    touched = [
        match[0] for match in pattern.finditer(task.request) if match.start() < end and begin < match.end()
    ]
    nearby = [found for found in pattern.findall(task.clause(name)) if found not in other]
    return next(iter(touched or pattern.findall(span) or (nearby if len(nearby) == 1 else [])), "")
