"""Writing and changing email drafts. Nothing is ever sent."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from dtdr.assistant import accounting, wording
from dtdr.assistant.focus import Document
from dtdr.assistant.matching import best_matches, is_vague
from dtdr.assistant.skills import files, notes, people, targets
from dtdr.assistant.storage.calendar import Event
from dtdr.assistant.storage.documents import find_files, text_of, title_of
from dtdr.assistant.storage.drafts import Draft
from dtdr.assistant.storage.folders import Person
from dtdr.assistant.task import Task
from dtdr.errors import DtdrError
from dtdr.text import cues, mentions
from dtdr.text.clauses import locate

Recipients = Annotated[str, "Addresses or names of the recipients"]
Copies = Annotated[str, "Addresses or names of those who get a copy"]
Subject = Annotated[str, "The subject"]
Body = Annotated[str, "The message"]
Attachments = Annotated[str, "Names of files to attach"]
WhichDraft = Annotated[str, "Whom the draft is for, or what it is about; none is the latest"]

_MAX_SHOWN_CHARACTERS = 600
_LABELLED_BODY = re.compile(r"(?i)(?:, |and (?:the )?)body:? (.+?)(?=,? (?:and )?(?:attach|cc|subject)\b|$)")
_REPORTED = [
    (r"^(?:to )?thank(?:ing)? (?:him|her|them)\b", "Thank you"),
    (r"^(?:an apology|apologi[sz]ing|to apologi[sz]e)\b", "I am sorry"),
    (r"^to (?=\w)", "Please "),
    (r"^(if|whether|when|where|how) (?:s?he is|s?he['’]s|they are|they['’]re)\b", r"\1 you are"),
    (r"^(if|whether|when|where|how) (?:s?he|they) (?=can|could|will|would)", r"\1 you "),
    (r"^(?:if|whether|(?:when|where|how)(?= you)) ", r"Please let me know \g<0>"),
]


def draft_email(
    task: Task,
    to: Recipients = "",
    subject: Subject = "",
    body: Body = "",
    cc: Copies = "",
    attachments: Attachments = "",
) -> str:
    """Write an email, saved as a draft in the outbox."""
    pointed = targets.spoken_of(task, body, Document) if mentions.points_back(body) else None
    recipients = people.mailboxes(
        task, to or task.ask("Who is the email for?", partial(people.is_someone, task))
    )
    if pointed and isinstance(pointed[0], Draft):  # "Send it to Nancy."
        return changed(task, pointed[0], to=recipients)
    if (draft := _continued(task, recipients)) and body and pointed is None and not subject:
        return add_to(task, draft, body, cc=cc, attachments=attachments)
    copies = people.mailboxes(task, cc) if cc else []
    recipients = [each for each in recipients if each not in copies] or recipients
    is_a_document = body.startswith("[text #") or (pointed and isinstance(pointed[0], Document))
    document = task.focus.latest.get(Document) if is_a_document else None
    source = document.path if isinstance(document, Document) else ""
    text = _passed_on(task, source) if pointed is not None else _own_text(task, body, subject)
    subject = subject if text else accounting.run_on(task, subject, to, cc, attachments)
    subject = " ".join(task.text(subject, "about|subject|re|regarding").split())
    paths = _attached(task, attachments) if attachments else []
    if (
        len(paths) == 1
        and not text
        and notes.is_note(task, paths[0])
        and "attach" not in task.request.lower()
    ):
        source = paths.pop()
        text = text_of(task.workspace, source)
    if not (text or subject or paths or source):
        text = task.ask("What should the email say?")
    fallback = title_of(source) if source else wording.headline(text) if text else ""
    subject = subject or fallback or wording.joined([Path(path).name for path in paths])
    return saved(
        task, task.outbox.add(recipients, copies, subject, text or ("" if paths else subject), paths)
    )


def change_draft(
    task: Task,
    draft: WhichDraft = "",
    to: Recipients = "",
    subject: Subject = "",
    body: Body = "",
    old: Annotated[str, "The words that `body` replaces, if not the whole message"] = "",
) -> str:
    """Give a draft another recipient, subject or message."""
    chosen = _draft_called(task, draft)
    changes: dict[str, Any] = {"to": people.mailboxes(task, to)} if to else {}
    if subject:
        changes["subject"] = wording.capitalised(task.text(subject, "to"))
    if old and body:
        if not (place := locate(task.text(old), chosen.body)):
            raise DtdrError(f'The draft doesn\'t say "{old}".')
        changes["body"] = chosen.body[: place[0]] + task.text(body) + chosen.body[place[1] :]
    elif body or not changes:
        changes["body"] = message_text(task, body) or task.ask("What should the draft say instead?")
    return changed(task, chosen, **changes)


def add_to_draft(
    task: Task,
    draft: WhichDraft = "",
    text: Annotated[str, "More text for the message"] = "",
    to: Recipients = "",
    cc: Copies = "",
    attachments: Attachments = "",
) -> str:
    """Add text, a recipient, a copy or an attachment to a draft."""
    spoken = task.focus.things[0] if task.focus.things and not draft else None
    if isinstance(spoken, Document) and text and notes.is_note(task, spoken.path):
        return notes.append(task, spoken.path, task.text(text))
    return add_to(task, _draft_called(task, draft), text, to, cc, attachments)


def add_to(
    task: Task, draft: Draft, text: str = "", to: str = "", cc: str = "", attachments: str = ""
) -> str:
    changes: dict[str, Any] = {"attachments": _attached(task, attachments)} if attachments else {}
    for header, names, present in (("to", to, draft.to), ("cc", cc, draft.cc)):
        if names:
            changes[header] = list(
                {each[1].lower(): each for each in [*present, *people.mailboxes(task, names)]}.values()
            )
    if text or not changes:
        more = message_text(task, text) or task.ask("What should I add to the draft?")
        changes["body"] = f"{draft.body.rstrip()}\n{more}".lstrip()
    return changed(task, draft, **changes)


def remove_from_draft(task: Task, draft: WhichDraft = "", people: Recipients = "") -> str:
    """Take a recipient or a copy off a draft."""
    return remove_from(
        task, _draft_called(task, draft), people or task.ask("Who should I take off the draft?")
    )


def remove_from(task: Task, draft: Draft, names: str) -> str:
    gone = [
        each
        for name in people.split_names(task, names)
        for each in people.named_among(task, name, draft.to + draft.cc)
    ]
    to, cc = ([each for each in group if each not in gone] for group in (draft.to, draft.cc))
    if not gone or not to:
        raise DtdrError(
            "That would leave the draft with no recipient." if gone else f"The draft isn't for {names}."
        )
    return changed(task, draft, to=to, cc=cc)


def read_draft(task: Task, draft: WhichDraft = "") -> str:
    """Show a draft from the outbox."""
    task.speak_of(chosen := _draft_called(task, draft))
    others = len(task.outbox.drafts()) - 1
    more = f"\nThe outbox has {wording.count(others, 'other draft')}." if others else ""
    return task.tell(_shown("The draft in your outbox:", chosen) + more, task.seal("draft", chosen.body))


def delete_draft(task: Task, draft: WhichDraft = "") -> str:
    """Delete a draft from the outbox."""
    return discard(task, _draft_called(task, draft))


def discard(task: Task, draft: Draft) -> str:
    task.outbox.delete(draft)
    task.speak_of()
    return task.changed("Delete", "Deleted", f"the draft {_label(draft)}.")


def saved(task: Task, draft: Draft) -> str:
    task.speak_of(draft)
    return task.changed("Save", "Saved", _shown("a draft in your outbox, for you to send:", draft))


def changed(task: Task, draft: Draft, **changes: Any) -> str:
    # A subject that was made from the message follows it.
    if "body" in changes and "subject" not in changes and draft.subject == wording.headline(draft.body):
        changes["subject"] = wording.headline(changes["body"])
    task.speak_of(new := task.outbox.change(draft, **changes))
    return task.changed("Change", "Changed", _shown("the draft in your outbox, for you to send:", new))


def message_text(task: Task, body: str) -> str:
    return _sentence(task.text(body, "saying|that says|say|to say"), body, task.request)


def _continued(task: Task, recipients: list[Person]) -> Draft | None:
    """The draft that "and ask her to bring wine" goes on with."""
    match task.focus.things:
        case (Draft() as draft,) if (
            draft.to == recipients and cues.goes_on(task.request) and not task.proposal
        ):
            return task.outbox.again(draft)
    return None


def _own_text(task: Task, body: str, subject: str) -> str:
    if not body and (labelled := _LABELLED_BODY.search(task.request)):
        body = labelled[1]
    if subject:
        body = re.sub(
            rf"^{re.escape(subject)}\W+(?:and |with )?(?:the |a )?(?:body|message|text|saying)\W+", "", body
        )
    return message_text(task, body)


def _passed_on(task: Task, source: str) -> str:
    """What "it" stands for in "email it to Bo"."""
    if source:
        return text_of(task.workspace, source)
    return "\n".join(wording.entry(each) for each in task.focus.things if isinstance(each, Event))


def _draft_called(task: Task, span: str) -> Draft:
    spoken = task.focus.latest.get(Draft)
    if is_vague(span) and isinstance(spoken, Draft) and (current := task.outbox.again(spoken)):
        return current
    drafts = task.outbox.drafts()
    if not is_vague(span):
        drafts = [each for each in drafts if people.named_among(task, span, each.to)] or best_matches(
            span,
            drafts,
            lambda each: each.subject,
            lambda each: each.body,
            sift=lambda each: each.subject + each.body,
        )
    if not drafts:
        raise DtdrError(
            "Your outbox has no drafts." if is_vague(span) else f'I couldn\'t find a draft for "{span}".'
        )
    return task.choose("Which draft do you mean?", drafts, _label)


def _label(draft: Draft) -> str:
    return f'to {wording.joined([name or address for name, address in draft.to])}, "{draft.subject}"'


def _shown(heading: str, draft: Draft) -> str:
    def listed(company: list[Person]) -> str:
        return ", ".join(people.shown_mailbox(*each) for each in company)

    fields = {
        "To": listed(draft.to),
        "Cc": listed(draft.cc),
        "Subject": draft.subject,
        "Attached": ", ".join(draft.attachments),
    }
    lines = [f"{label}: {value}" for label, value in fields.items() if value]
    return "\n  ".join(
        [heading, *lines, *wording.shortened(draft.body.strip(), _MAX_SHOWN_CHARACTERS).splitlines()]
    )


def _sentence(text: str, span: str, request: str) -> str:
    """Reported speech as a message: "ask her to call" becomes "Please call"."""
    if wording.quotation(span, request) is not None or not locate(text, request):
        return text
    for reported, direct in _REPORTED:
        text = re.sub(reported, direct, text)
    return text


def _attached(task: Task, names: str) -> list[str]:
    parts = mentions.listed_items(names)
    if len(parts) > 1 and not all(find_files(task.workspace, part) for part in parts):
        whole = [path for path in find_files(task.workspace, names) if " and " in title_of(path).lower()]
        parts = [names] if whole else parts
    return list(dict.fromkeys(files.document_called(task, part) for part in parts))
