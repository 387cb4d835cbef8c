"""Cards as phones export them, and changes to them."""

from datetime import date

import pytest
import vobject
from stored import entry, put, request

from dtdr import DtdrError
from dtdr.assistant.storage.contacts import AddressBook
from dtdr.assistant.storage.folders import Folders
from dtdr.assistant.storage.workspace import Workspace

ANDROID = (
    "X-ANDROID-CUSTOM;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:vnd.android.cursor.item/nickname;=5A=\n=6F;1;;;"
)
ODD = {
    "profile": entry("VCARD", "VERSION:3.0", "PROFILE:VCard", "FN:Zoë Müller", "TEL:555"),
    "Android": entry("VCARD", "VERSION:2.1", ANDROID, "N:Müller;Zoë;;;", "TEL;X-Büro 2:555", "TEL:555"),
    "CR": entry("VCARD", "VERSION:3.0", "FN:Zoë Müller", "TEL:555").replace("\n", "\r"),
    "quoted Latin-1": entry(
        "VCARD", "VERSION:2.1", "FN;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:Zo=EB M=\n=FCller", "TEL:555"
    ),
    "raw Latin-1": entry("VCARD", "VERSION:2.1", "FN;CHARSET=Windows-1252:Zoë Müller", "TEL:555").encode(
        "cp1252"
    ),
}
APPLE = entry(
    "VCARD",
    *("VERSION:3.0", "FN:Ana Silva", "N:Silva;Ana;;;", "item1.TITLE:Surgeon", "TEL;type=HOME:111"),
    *("TEL;type=CELL;type=pref:222", "item2.TEL:333", "item2.X-ABLabel:_$!<Work>!$_"),
    *("ADR;type=HOME:;;1 Elm St\\nFlat 2;Leeds;;LS1;", "BDAY;X-APPLE-OMIT-YEAR=1604:1604-05-17"),
)


@pytest.fixture
def folders(home):
    return Folders.under(home)


def find(folders, name):
    (person,) = AddressBook(Workspace(folders)).find(name)
    return person


@pytest.mark.parametrize("card", ODD.values(), ids=ODD)
def test_odd_cards_are_read_and_changed(folders, card):
    path = put(folders.contacts / "a.vcf", card)
    before, zoe = path.read_bytes(), find(folders, "zoe muller")
    assert (zoe.name, zoe.phones[0][1]) == ("Zoë Müller", "555")
    with request(folders, AddressBook) as book:
        book.change(zoe, phone="777")
    assert path.read_bytes().replace(b"777", b"555") == before != path.read_bytes()


def test_a_card_with_only_an_email_is_found(folders):
    put(
        folders.contacts / "a.vcf", entry("VCARD", "VERSION:3.0", "FN:", "N:;;;;", "EMAIL:li.wei@example.org")
    )
    assert find(folders, "Li Wei").name == "li.wei@example.org"


def test_a_card_reads_as_the_phone_shows_it(folders):
    ranked = entry("VCARD", "VERSION:4.0", "FN:Bo", "TEL:3", "TEL;PREF=2:2", "TEL;PREF=1:1", "BDAY:19900203")
    put(folders.contacts / "a.vcf", f"{APPLE}\n{ranked}\n")
    ana, bo = find(folders, "surgeon"), find(folders, "Bo")
    assert ana.phones == [("mobile", "222"), ("home", "111"), ("work", "333")]
    assert ana.details == {
        "title": "Surgeon",
        "address": "1 Elm St, Flat 2, Leeds, LS1",
        "birthday": "17 May",
    }
    assert [number for _, number in bo.phones] == ["1", "2", "3"] and bo.details[
        "birthday"
    ] == "3 February 1990"


@pytest.mark.parametrize(
    ("replacing", "old"), [("", "222"), ("work", "333"), ("Home", "111"), ("1 11", "111")]
)
def test_one_number_is_replaced_and_every_other_byte_stays(folders, replacing, old):
    path = put(folders.contacts / "a.vcf", APPLE)
    with request(folders, AddressBook) as book:
        book.change(book.find("Ana")[0], phone="999", replacing=replacing)
    assert path.read_text() == APPLE.replace(old, "999")


def test_what_is_missing_is_added_and_an_unknown_value_is_refused(folders):
    put(folders.contacts / "a.vcf", APPLE)
    book = AddressBook(Workspace(folders))
    ana = book.change(book.find("Ana")[0], email="a@example.org", address="2 Oak Rd, York", replacing="work")
    assert ana.emails == [("work", "a@example.org")] and ana.addresses[1] == ("work", "2 Oak Rd, York")
    ana = book.change(ana, name="Ana Costa", birthday="--02-29")
    assert book.find("costa") == [ana] and ana.details["birthday"] == "29 February" and not book.find("silva")
    with pytest.raises(DtdrError, match="444"):
        book.change(ana, phone="999", replacing="444")


def test_a_new_card_is_valid_and_its_text_stays_text(folders):
    with request(folders, AddressBook) as book:
        added = book.add("Jo; Lee", "+1 555", "jo@example.org\nTEL:1", "1 Elm St, Leeds", date(1990, 2, 3))
    card = vobject.readOne(next(folders.contacts.iterdir()).read_text(), validate=True)
    assert (card.fn.value, len(card.tel_list), card.adr.value.street) == ("Jo; Lee", 1, "1 Elm St, Leeds")
    assert find(folders, "Lee") == added and added.name == "Jo; Lee"
