"""Searching and reading the user's mail, which is never changed, and drafting replies to it."""

from functools import partial
from typing import Annotated, Any

from dtdr.assistant import wording
from dtdr.assistant.matching import is_vague, unmatched, words
from dtdr.assistant.skills import drafts, people, targets
from dtdr.assistant.skills.agenda import Period
from dtdr.assistant.storage.mailbox import Mailbox, Message
from dtdr.assistant.task import MAX_OPTIONS, Task
from dtdr.errors import DtdrError
from dtdr.text.clauses import without
from dtdr.text.cues import means_newest, speaks_of_replying
from dtdr.text.dates import find_times
from dtdr.text.schedules import is_only_time, past_window

Sender = Annotated[str, "Who sent it"]
About = Annotated[str, "Words from its subject or its text"]

_MAX_LISTED = 10
_MAX_SHOWN_CHARACTERS = 4000


def search_mail(
    task: Task,
    sender: Sender = "",
    about: About = "",
    when: Period = "",
) -> str:
    """Search the mail that the user has received, or list the newest."""
    if not when and is_only_time(sender, task.now) and find_times(sender, task.now):  # "Yesterday's email."
        sender, when = "", sender
    unread = {"new", "unread"} & set(words(without(task.clause(sender, about), about)))
    start, end = past_window(when, task.now) or (None, None)
    search = partial(_search, task, start=start, end=end, unread=bool(unread), limit=_MAX_LISTED + 1)
    topic = "" if about == sender else about
    # "The letting agent" may write under another name.
    if not (found := search(sender, topic)) and sender and about and (found := search("", about)):
        sender, topic = "", about
    what = f"{'unread ' * bool(unread)}mail{_described(sender, topic)}"
    if not found:
        return task.tell(f"You have no {what}{f' {when}' if start else ''}.", "No mail.")
    task.speak_of(*found[:_MAX_LISTED])
    listing = wording.bullets([_label(each) for each in found[:_MAX_LISTED]])
    return task.tell(
        f"Your {'newest ' * (len(found) > _MAX_LISTED)}{what}:\n{listing}", task.seal("mail", listing)
    )


def read_mail(task: Task, sender: Sender = "", about: About = "") -> str:
    """Read an email that the user has received."""
    task.speak_of(message := _message(task, sender, about))
    task.name_person(message.sender_name or message.sender_address)
    text = wording.shortened(message.text.strip(), _MAX_SHOWN_CHARACTERS)
    return task.tell(f"{_label(message)}\n{text}", task.seal("mail", message.text))


def reply_to_mail(task: Task, sender: Sender = "", about: About = "", body: drafts.Body = "") -> str:
    """Draft a reply to an email that the user has received."""
    if sender and not about and not _search(task, sender, "", limit=1) and people.candidates(task, sender):
        return drafts.draft_email(task, to=sender, body=body)  # Their message came by another way.
    if is_vague(sender) and is_vague(about) and not means_newest(task.request):
        _settle_which(task, without(task.request, body))
    message = _message(task, sender, about)
    if speaks_of_replying(body) and not speaks_of_replying(without(task.request, body)):  # It is the order.
        body = ""
    text = drafts.message_text(task, body) or task.ask("What should the reply say?")
    to = message.reply_to or [(message.sender_name, message.sender_address)]
    return drafts.saved(task, task.outbox.add(to, [], "", text, answering=message))


def _settle_which(task: Task, order: str) -> None:
    """Where no message was spoken of, a reply doesn't go to whoever happened to write last."""
    if Message in task.focus.latest or any(isinstance(each, Message) for each in task.focus.things):
        return
    newest = _search(task, "", "", limit=MAX_OPTIONS)
    named = [each for each in newest if each.sender_name and not unmatched(each.sender_name, order)]
    if newest:
        task.speak_of(task.choose("Which email should I reply to?", named[:1] or newest, _label))


def _message(task: Task, sender: str, about: str) -> Message:
    """The one spoken of, or else the newest that fits."""
    pointed = (
        None if sender and not is_vague(sender) else targets.spoken_of(task, about or "the item", Message)
    )
    if spoken := [each for each in pointed or [] if isinstance(each, Message)]:
        return task.choose("Which email do you mean?", spoken, _label)
    about = "" if about.lower() in ("last", "first", "latest") or is_vague(about) else about
    is_a_role = sender.lower().startswith(("the ", "my ")) and about  # They write under another name.
    found = _search(task, sender, about, limit=1) or (_search(task, "", about, limit=1) if is_a_role else [])
    if not found:
        raise DtdrError(f"I couldn't find any mail{_described(sender, about)}.")
    return found[0]


def _search(task: Task, sender: str, about: str, **limits: Any) -> list[Message]:
    mailbox, about = Mailbox(task.folders.mail), wording.tidy(about, task.request)
    if not task.folders.mail.exists():
        raise DtdrError(f"I have no mail to read. Put a Maildir or an mbox at {task.folders.mail}.")
    addresses = (
        [address for person in people.candidates(task, sender) for _, address in person.emails]
        if sender
        else []
    )
    senders = [name for name in (sender, *addresses) if not (name and is_vague(name))]
    found = {
        each.message_id or id(each): each
        for name in senders
        for each in mailbox.search(sender=name, about=about, **limits)
    }
    task.workspace.skipped |= mailbox.skipped
    return sorted(found.values(), key=lambda each: each.date, reverse=True)


def _described(sender: str, about: str) -> str:
    return (f" from {sender}" if sender else "") + (f' about "{about}"' if about else "")


def _label(message: Message) -> str:
    sender = people.shown_mailbox(message.sender_name, message.sender_address)
    return f"{sender}, {wording.moment(message.date.astimezone())}: {message.subject}{' (unread)' * message.unread}"
