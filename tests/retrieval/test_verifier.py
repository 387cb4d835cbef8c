"""The verifier, on ONNX Runtime with its real weights, and on tools that it was not trained on."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import Call, DtdrError, Tool
from dtdr.retrieval import statements, verifier
from dtdr.retrieval.id_shapes import Fit, IdShapes
from dtdr.retrieval.places import places_of
from dtdr.retrieval.readings import Need
from dtdr.retrieval.spots import Way, spots_of
from dtdr.retrieval.statements import Passage
from dtdr.text.quotations import whole_span


def tool(name, description, **properties):
    return Tool(name, description, {"type": "object", "properties": properties, "required": list(properties)})


SCRAP = tool("scrap_costume", "Throw a costume away for good.", costume_id={"type": "string"})
CLEAN = tool("clean_costume", "Send a costume to the dry cleaner.", costume_id={"type": "string"})
LEND = tool(
    "lend_prop",
    "Lend a prop to another theatre.",
    prop_id={"type": "string", "description": "Such as PR-12."},
    days={"type": "integer"},
)


@pytest.fixture(scope="module")
def reader(session_home):
    return verifier.load_verifier()


def read(reader, passage, wanted):
    return reader.read(passage, statements.form_of(wanted, places_of(wanted), passage.said))


def chance_of(reader, passage, wanted, name, value):
    reading = read(reader, passage, wanted)
    blank = reading.blank((name,))
    return reading.chance(blank, spots_of(blank, value, passage))


@pytest.mark.parametrize(
    ("text", "wanted", "other"), [("C-4 is stained, get it washed", CLEAN, SCRAP), ("bin C-4", SCRAP, CLEAN)]
)
def test_it_tells_tools_on_one_topic_apart(reader, text, wanted, other):
    log_odds = [read(reader, Passage(text), one).log_odds(Need.CALL) for one in (wanted, other)]
    assert log_odds[0] > max(log_odds[1] + 1, 0)


def test_it_finds_values(reader):
    passage = Passage("they can borrow PR-7 for twelve days, not twenty")
    assert chance_of(reader, passage, LEND, "prop_id", "PR-7") > 0.8
    assert chance_of(reader, passage, LEND, "days", 12) > 4 * chance_of(reader, passage, LEND, "days", 20)


def test_it_goes_on_from_the_calls_so_far(reader):
    text = "lend PR-7 for 12 days and PR-9 for 3"
    done = [
        Call("lend_prop", {"prop_id": "PR-7", "days": 12}),
        Call("lend_prop", {"prop_id": "PR-9", "days": 3}),
    ]
    halfway, finished = Passage(text, done=done[:1]), Passage(text, done=done)
    assert (
        read(reader, halfway, LEND).log_odds(Need.CALL) > 0 > read(reader, finished, LEND).log_odds(Need.CALL)
    )
    assert chance_of(reader, halfway, LEND, "days", 3) > 0.8


@pytest.mark.parametrize(
    ("passage", "value", "ways"),
    [
        (Passage("lend it for two weeks"), 14, {Way.SAID}),
        (Passage("lend it for two weeks"), 2, {Way.INFERRED}),
        (Passage("3 more", "lend PR-7", [Call("lend_prop", {"days": 10})]), 13, {Way.UP_BY}),
        (Passage("3 fewer than usual", seen="10"), 7, {Way.DOWN_BY}),
        (Passage("as long as usual", seen="10"), 10, {Way.LOOKED_UP}),
        (Passage("lend it"), None, {Way.LEFT_OUT}),
    ],
)
def test_code_says_where_a_number_may_have_come_from(passage, value, ways):
    blank = statements.form_of(LEND, places_of(LEND), passage.said).blanks[1]
    assert {spot.way for spot in spots_of(blank, value, passage)} == ways


def test_a_long_list_of_choices_shows_those_that_were_named():
    paint = tool("paint", "Paint a set.", colour={"enum": [f"shade {n}" for n in range(50)] + ["ochre"]})
    (blank,) = statements.form_of(paint, places_of(paint), "paint it ochre").blanks
    assert len(blank.choices) == 8 and blank.choices[-1][0] == "ochre"


@pytest.mark.parametrize(
    ("text", "pointed", "taken"),
    [
        ("delete feat/avatars now", " feat", "feat/avatars"),
        ('log "Fog. All well." today', "Fog. All", "Fog. All well."),
        ("call it Batcave.", " Batcave.", "Batcave"),
        ("run print(1)", " print", ""),
    ],
)
def test_a_text_that_is_pointed_at_is_taken_whole_or_not_at_all(text, pointed, taken):
    assert whole_span(text, text.index(pointed), text.index(pointed) + len(pointed)) == taken


def test_it_reads_a_result(reader):
    item = statements.of_items("get_costume", "name: velvet cloak, condition: torn")
    assert reader.finding(item, "the cloak is ripped")[0] > 0.75
    assert reader.finding(item, "the cloak is in perfect shape")[1] > 0.75


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=600), st.text(max_size=40), st.text(max_size=300))
def test_any_text_gets_chances(reader, text, name, description):
    odd = tool(name, description, **{name: {"type": "string"}, "n": {"type": "number"}})
    reading = read(reader, Passage(text), odd)
    assert math.isfinite(reading.log_odds(Need.CALL))
    for blank in filter(None, (reading.blank(place.path) for place in places_of(odd))):
        assert 0 < sum(chance for _, chance in reading.likely(blank)) < 1.001


def test_damaged_files_are_named(tmp_path, monkeypatch):
    files = [tmp_path / name for name in ("matrices.npz", "words.npy", "tokenizer.json")]
    for path in files:
        path.write_bytes(b"cut off")
    monkeypatch.setattr(verifier, "verifier_files", lambda: files)
    with pytest.raises(DtdrError, match=f"damaged. Remove {tmp_path}"):
        verifier.Verifier()


@pytest.mark.parametrize(
    ("taker", "code", "fit"),
    [
        (LEND, "PR-204", Fit.OWN),
        (LEND, "COS-9", Fit.NONE),
        (SCRAP, "COS-9", Fit.OWN),
        (SCRAP, "X-1", Fit.POSSIBLE),
    ],
)
def test_an_id_shows_which_tool_it_is_for(taker, code, fit):
    assert IdShapes([SCRAP, CLEAN, LEND]).of_tool(taker, code) == fit
