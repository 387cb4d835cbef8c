"""Looking people up, and adding them."""

import difflib
import re
from typing import Annotated

from dtdr.assistant import wording
from dtdr.assistant.matching import FILLER, fold, word_set, words
from dtdr.assistant.storage.contacts import Contact
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError

Names = Annotated[str, "A name or part of one, or several joined by commas or 'and'"]

ADDRESS = re.compile(r"\w[\w.%+'-]*@[\w-]+(?:\.[\w-]+)*")
_PHONE = re.compile(r"(?<![\w@])\+?\(?\d[\d ().-]{3,}\d(?![\w@])")
_NAMED_ADDRESS = re.compile(rf"([^,<>]*)<({ADDRESS.pattern})>")
_NOT_NAMES = FILLER | word_set(
    "email mail address phone number mobile cell contact details info both cc copy invite dr mr mrs ms prof "
    "friend colleague work home also too"
)


def find_email(task: Task, name: Names) -> str:
    """Find a contact's email address."""
    found = mailboxes(task, name)
    shown = [f"{person}'s email is {address}." if person else f"{address}." for person, address in found]
    return task.tell("\n".join(shown), ", ".join(shown_mailbox(*mailbox) for mailbox in found))


def find_phone(task: Task, name: Names) -> str:
    """Find a contact's phone number."""
    people = [person_called(task, part) for part in split_names(task, name)]
    for person in people:
        if not person.phones:
            raise DtdrError(f"{person.name} has no phone number in your contacts.")
    shown = [f"{person.name}'s phone number is {_listed(person.phones)}." for person in people]
    return task.tell("\n".join(shown), "\n".join(f"{each.name}: {_listed(each.phones)}" for each in people))


def find_contact(task: Task, name: Names) -> str:
    """Show all that is known of a contact: address, birthday, company, email and phone."""
    cards = []
    for part in split_names(task, name):
        person = person_called(task, part)
        facts = {"email": _listed(person.emails), "phone": _listed(person.phones), **person.details}
        cards.append(f"{person.name}\n" + wording.bullets([f"{k}: {v}" for k, v in facts.items() if v]))
    return task.tell("\n".join(cards), task.seal("contact", "\n".join(cards)))


def add_contact(
    task: Task,
    name: Annotated[str, "The person's name"] = "",
    phone: Annotated[str, "Their phone number"] = "",
    email: Annotated[str, "Their email address"] = "",
) -> str:
    """Save a new contact, or add a number or an address to one."""
    number, address = _whole(_PHONE, phone, name, task), _whole(ADDRESS, email, name, task)
    name = _PHONE.sub("", ADDRESS.sub("", wording.tidy(name, task.request, "contact|for|called|named|as")))
    name = re.sub(r"['’]s$", "", " ".join(name.split()).strip(",:;.-( "))
    if wording.is_pronoun(name):
        name = task.focus.get("person", "")
    name = name or " ".join(task.ask("What is the contact's name?", open=True).split())
    while not (number or address):
        answer = task.ask(f"What is {name}'s phone number or email address?")
        number, address = (next(iter(pattern.findall(answer)), "") for pattern in (_PHONE, ADDRESS))
    known = task.contacts.find(name)
    # "Sam's new number" is about a Sam who is already there. "Add Sam" is not.
    if (
        not re.search(rf"{re.escape(name)}(?:['’]s| has| got| changed)\b", task.request)
        or "new contact" in task.request.lower()
    ):
        known = [person for person in known if words(person.name) == words(name)]
    details = wording.joined([value for value in (number, address) if value])
    if not known:
        task.focus["person"] = name = name.title() if name.islower() else name
        task.contacts.add(name, number, address)
        return task.changed("Add", "Added", f"{name} to your contacts, with {details}.")
    person = task.choose(f"Which {name} do you mean?", known, _label)
    task.focus["person"] = person.name
    held = {"".join(words(value)) for _, value in person.phones + person.emails}
    number, address = (value if "".join(words(value)) not in held else "" for value in (number, address))
    if not (number or address):
        return task.tell(f"{person.name} is already in your contacts, with {details}.", "already there")
    task.contacts.extend(person, number, address)
    return task.changed("Add", "Added", f"{details} to the contact {person.name}.")


def split_names(task: Task, names: str) -> list[str]:
    parts = [part.strip() for part in re.split(r"[,;&+/](?!\S*@)|, |\b(?:and|plus|as well as)\b", names)]
    parts = [part for part in parts if words(part)]
    if len(parts) > 1 and not ADDRESS.search(names) and task.contacts.find(names):
        return [names]  # "Smith & Sons", or "Silva, Ana"
    return parts or [task.ask("Who do you mean?")]


def candidates(task: Task, name: str) -> list[Contact]:
    """Those whom `name` may mean, given the rest of the request."""
    if wording.is_pronoun(name):
        name = task.focus.get("person", "")
    said = re.sub(r"['’]s?(?!\w)", "", name).split()
    kept = [word for word in said if fold(word).strip(".,") not in _NOT_NAMES]
    tries = [said, kept, [word for word in kept if not word.islower()], [" ".join(kept).removesuffix("s")]]
    found = next(filter(None, (task.contacts.find(" ".join(each)) for each in tries)), [])
    return [person for person in found if _marks(person, name, task.request) - _NOT_NAMES] or found


def _marks(person: Contact, name: str, request: str) -> set[str]:
    """The words of a person's name or company that stand next to `name` in the request."""
    begin, end = wording.locate(name, request) or (0, 0)
    after = words(request[end:])[:2]
    beside = words(request[:begin])[-1:] + (after if after[:1] in (["from"], ["at"]) else after[:1])
    return set(beside) & set(words(f"{person.name} {person.details.get('company', '')}"))


def person_called(task: Task, name: str) -> Contact:
    while not (found := candidates(task, name)):
        name = _ask_for_another(task, name)
    person = task.choose(f"Which {name} do you mean?", found, _label)
    task.focus["person"] = person.name
    return person


def mailboxes(task: Task, people: str) -> list[tuple[str, str]]:
    """(name, address) for names, bare addresses and `Name <address>`, in any mix."""
    found = [(name.strip(' "'), address) for name, address in _NAMED_ADDRESS.findall(people)]
    rest = _NAMED_ADDRESS.sub("", people)
    for part in split_names(task, rest) if words(rest) or not found else []:
        found.append(_mailbox(task, part))
    return list({address.lower(): (name, address) for name, address in found}.values())


def shown_mailbox(name: str, address: str) -> str:
    name = " ".join(re.sub(r'[,<>"]', " ", name).split())
    return f"{name} <{address}>" if name else address


def _mailbox(task: Task, name: str) -> tuple[str, str]:
    while not (address := _address_at(name, task.request)):
        if candidates(task, name):
            person = person_called(task, name)
            usable = [(label, value) for label, value in person.emails if ADDRESS.fullmatch(value)]
            if usable:
                asked = words(task.clause(name))
                return person.name, next((value for label, value in usable if label in asked), usable[0][1])
            name = task.ask(f"{person.name} has no email address in your contacts. Which should I use?")
        else:
            name = _ask_for_another(task, name)
    return "", address


def _address_at(span: str, request: str) -> str:
    begin, end = wording.locate(span, request) or (0, 0)
    whole = [match[0] for match in ADDRESS.finditer(request) if match.start() <= begin < end <= match.end()]
    inside = ADDRESS.findall(span)
    return next(iter((whole if "@" in span else []) + inside), "")


def _ask_for_another(task: Task, name: str) -> str:
    if wording.is_pronoun(name):
        return task.ask("Who do you mean?")
    alike = [word for word in task.contacts.name_words() if word[0] == fold(name)[:1]]
    close = difflib.get_close_matches(fold(name), alike, 1, 0.75)
    guesses = task.contacts.find(close[0]) if close else []
    if len(guesses) != 1:
        return task.ask(f"I couldn't find {name} in your contacts. Who do you mean?")
    answer = task.ask(f"I couldn't find {name} in your contacts. Do you mean {guesses[0].name}?")
    return guesses[0].name if wording.is_yes(answer) else answer


def _whole(pattern: re.Pattern[str], span: str, name: str, task: Task) -> str:
    """The number or address that `span` touches or, failing that, the only one in the clause."""
    begin, end = wording.locate(span, task.request) or (0, 0)
    touched = [
        match[0] for match in pattern.finditer(task.request) if match.start() < end and begin < match.end()
    ]
    nearby = pattern.findall(task.clause(name))
    return next(iter(touched or pattern.findall(span) or (nearby if len(nearby) == 1 else [])), "")


def _listed(entries: list[tuple[str, str]]) -> str:
    return ", ".join(f"{value} ({label})" if label and entries[1:] else value for label, value in entries)


def _label(person: Contact) -> str:
    known = [person.details.get("company", ""), *(value for _, value in (person.emails + person.phones)[:1])]
    return f"{person.name} ({', '.join(filter(None, known))})" if any(known) else person.name
