"""The verifier, on ONNX Runtime with its real weights, and on tools that it was not trained on."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtdr import DtdrError, Tool
from dtdr.retrieval import statements, verifier
from dtdr.retrieval.id_shapes import Fit, IdShapes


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


def test_it_tells_tools_on_one_topic_apart(reader):
    for request, wanted, other in [
        ("C-4 is stained, get it washed", CLEAN, SCRAP),
        ("bin C-4", SCRAP, CLEAN),
    ]:
        log_odds = [reader.log_odds(request, statements.of_tool(one)) for one in (wanted, other)]
        assert log_odds[0] > max(log_odds[1] + 1, 0)


def test_it_reads_values(reader):
    request = statements.of_request("they can borrow PR-7 for twelve days, not twenty")
    right, wrong = (
        reader.log_odds(request, statements.of_call(LEND, {"prop_id": "PR-7", "days": days}))
        for days in (12, 20)
    )
    assert right > wrong + 2


def test_it_reads_a_result(reader):
    item = statements.of_item("get_costume", "name: velvet cloak, condition: torn")
    assert reader.finding(item, "the cloak is ripped") is True
    assert reader.finding(item, "the cloak is in perfect shape") is False


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=600), st.text(max_size=40))
def test_any_text_gets_finite_log_odds(reader, text, statement):
    assert -7 <= reader.log_odds(text, statement) <= 7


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
