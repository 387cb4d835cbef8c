"""Looking people up, and finding whom a name means."""

import difflib
import re
from functools import partial
from typing import Annotated

from dtdr.assistant import wording
from dtdr.assistant.matching import FILLER, fold, is_vague, word_set, words
from dtdr.assistant.storage.contacts import Contact
from dtdr.assistant.storage.folders import Person
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text.answers import yes_or_no
from dtdr.text.clauses import locate

Names = Annotated[str, "A name or part of one, or several joined by commas or 'and'"]

ADDRESS = re.compile(r"\w[\w.%+'-]*@[\w-]+(?:\.[\w-]+)*")
PHONE = re.compile(r"(?<![\w@])\+?\(?\d[\d ().-]{3,}\d(?![\w@])")
_NAMED_ADDRESS = re.compile(rf"([^,<>]*)<({ADDRESS.pattern})>")
_NOT_NAMES = FILLER | word_set(
    "email mail address phone number mobile cell contact details info both cc copy invite dr mr mrs ms prof "
    "friend colleague work home also too person people new"
)


def find_email(task: Task, name: Names = "") -> str:
    """Find a contact's email address."""
    found = mailboxes(task, name)
    shown = [f"{person}'s email is {address}." if person else f"{address}." for person, address in found]
    return task.tell("\n".join(shown), ", ".join(shown_mailbox(*mailbox) for mailbox in found))


def find_phone(task: Task, name: Names = "") -> str:
    """Find a contact's phone number."""
    people = [person_called(task, part) for part in split_names(task, name)]
    task.speak_of(*people)
    for person in people:
        if not person.phones:
            raise DtdrError(f"{person.name} has no phone number in your contacts.")
    shown = [f"{person.name}'s phone number is {_listed(person.phones)}." for person in people]
    return task.tell("\n".join(shown), "\n".join(f"{each.name}: {_listed(each.phones)}" for each in people))


def find_contact(task: Task, name: Names = "") -> str:
    """Show all that is known of a contact: address, birthday, company, email and phone."""
    cards = []
    for part in split_names(task, name):
        task.speak_of(person := person_called(task, part))
        facts = {"email": _listed(person.emails), "phone": _listed(person.phones), **person.details}
        cards.append(f"{person.name}\n" + wording.bullets([f"{k}: {v}" for k, v in facts.items() if v]))
    return task.tell("\n".join(cards), task.seal("contact", "\n".join(cards)))


def split_names(task: Task, names: str) -> list[str]:
    parts = [part.strip() for part in re.split(r"[,;&+/](?!\S*@)|, |\b(?:and|plus|as well as)\b", names)]
    parts = [part for part in parts if words(part)]
    if len(parts) > 1 and not ADDRESS.search(names) and task.contacts.find(names):
        return [names]  # "Smith & Sons", or "Silva, Ana"
    return parts or [task.ask("Who do you mean?", partial(is_someone, task))]


def candidates(task: Task, name: str) -> list[Contact]:
    """Those whom `name` may mean, given the rest of the request."""
    if is_vague(name):
        name = task.focus.person
    said = re.sub(r"['’]s?(?!\w)", "", name).split()
    kept = [word for word in said if fold(word).strip(".,") not in _NOT_NAMES]
    tries = [said, kept, [word for word in kept if not word.islower()], [" ".join(kept).removesuffix("s")]]
    found = next(filter(None, (task.contacts.find(" ".join(each)) for each in tries)), [])
    return [person for person in found if _marks(person, name, task.request) - _NOT_NAMES] or found


def _marks(person: Contact, name: str, request: str) -> set[str]:
    """The words of a person's name or company that stand next to `name` in the request."""
    begin, end = locate(name, request) or (0, 0)
    after = words(request[end:])[:2]
    beside = words(request[:begin])[-1:] + (after if after[:1] in (["from"], ["at"]) else after[:1])
    return set(beside) & set(words(f"{person.name} {person.details.get('company', '')}"))


def person_called(task: Task, name: str) -> Contact:
    while not (found := candidates(task, name)):
        name = _ask_for_another(task, name)
    person = task.choose(f"Which {name} do you mean?", found, label_of)
    task.name_person(person.name)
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
            name = task.ask(
                f"{person.name} has no email address in your contacts. Which should I use?", ADDRESS.search
            )
        else:
            name = _ask_for_another(task, name)
    return "", address


def _address_at(span: str, request: str) -> str:
    begin, end = locate(span, request) or (0, 0)
    whole = [match[0] for match in ADDRESS.finditer(request) if match.start() <= begin < end <= match.end()]
    inside = ADDRESS.findall(span)
    return next(iter((whole if "@" in span else []) + inside), "")


def _ask_for_another(task: Task, name: str) -> str:
    if is_vague(name) or set(words(name)) <= _NOT_NAMES:
        return task.ask("Who do you mean?", partial(is_someone, task))
    alike = [word for word in task.contacts.name_words() if word[0] == fold(name)[:1]]
    close = difflib.get_close_matches(fold(name), alike, 1, 0.75)
    guesses = task.contacts.find(close[0]) if close else []
    if len(guesses) != 1:
        return task.ask(
            f"I couldn't find {name} in your contacts. Who do you mean?", partial(is_someone, task)
        )
    question = f"I couldn't find {name} in your contacts. Do you mean {guesses[0].name}?"
    answer = task.ask(question, lambda text: yes_or_no(text) or is_someone(task, text))
    return guesses[0].name if yes_or_no(answer) else answer


def is_someone(task: Task, text: str) -> bool:
    """Whether `text` names contacts or addresses, and says nothing more."""
    parts = split_names(task, text) if words(text) else []
    found = (
        ADDRESS.fullmatch(part) or (len(words(part)) <= 3 and task.contacts.find(part)) for part in parts
    )
    return bool(parts) and all(found)


def named_among(task: Task, name: str, company: list[Person]) -> list[Person]:
    """Those of `company` whom `name` means, by the name that they have there or in the contacts."""
    said = set(words(task.focus.person if is_vague(name) else name)) - _NOT_NAMES
    known = {value.lower() for person in candidates(task, name) for _, value in person.emails}
    return [
        each for each in company if each[1].lower() in known or (said and said <= set(words(" ".join(each))))
    ]


def _listed(entries: list[tuple[str, str]]) -> str:
    return ", ".join(f"{value} ({label})" if label and entries[1:] else value for label, value in entries)


def label_of(person: Contact) -> str:
    known = [person.details.get("company", ""), *(value for _, value in (person.emails + person.phones)[:1])]
    return f"{person.name} ({', '.join(filter(None, known))})" if any(known) else person.name
