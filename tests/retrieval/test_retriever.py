import random
import time

import numpy as np
import pytest

from dtdr import END, Call, DtdrError, Retriever, Tool
from dtdr.retrieval.features import Kind
from dtdr.retrieval.retriever import METHODS
from dtdr.retrieval.transitions import Transitions, count_transitions
from dtdr.tools.catalogue import load_tools
from shop import TOOLS

WEATHER = Tool("weather_forecast", "Forecast the weather in a city.")


@pytest.fixture(scope="module")
def retriever(shop_bundle):
    return Retriever.load(shop_bundle)


def free_run(retriever, request):
    called = []
    while (name := retriever.rank(request, called)[0][0]) != END and len(called) < 8:
        called.append(name)
    return called


@pytest.mark.parametrize("method", METHODS)
def test_every_method_ranks_every_tool_and_the_end(retriever, method):
    rng, ranker = random.Random(0), retriever.with_method(method)
    words = [
        "refund",
        "Ana",
        "주문",
        "[SEP]",
        "$1",
        "track",
        ",",
        "and",
        "then",
        "\n",
        "mugs",
        "🙂",
        "A-12",
        ".",
    ]
    for length in (1, 3, 12, 700):
        request = "x " + " ".join(rng.choices(words, k=length))
        called = rng.choices([*retriever.tools, "long_gone"], k=rng.choice([0, 2, 70]))
        names, chances = zip(*ranker.rank(request, called), strict=True)
        assert sorted(names) == sorted([*retriever.tools, END])
        assert list(chances) == sorted(chances, reverse=True)
        assert sum(chances) == pytest.approx(1)
        shortlist = [name for name, _ in ranker.shortlist(request, called)]
        assert shortlist and shortlist == list(names[: len(shortlist)])


@pytest.mark.parametrize("method", [None, "sequence", "linear", "clusters"])
def test_the_ranking_follows_the_calls_so_far(retriever, method):
    plan = free_run(retriever.with_method(method), "Where is Ana's order?")
    assert plan[:3] == ["find_customer", "latest_order", "track_order"]


@pytest.mark.parametrize("text", ["Hello there!", "Who painted the Mona Lisa?"])
def test_small_talk_ranks_the_end_first(retriever, text):
    assert retriever.rank(text)[0][0] == END
    assert Retriever.load(tools=TOOLS).rank(text)[0][0] == END


def test_the_mask_obeys_recall_alpha_and_its_largest_size(shop_bundle):
    def size(**cut):
        return len(Retriever.load(shop_bundle, method="static-graph", **cut).shortlist("Track B-1"))

    assert size(recall=0.1) < size(recall=1)
    assert (size(alpha=0), size(alpha=1), size(alpha=0, largest_mask=2)) == (7, 1, 2)


def test_a_request_unlike_the_demonstrations_is_novel(retriever):
    assert retriever.novelty("Where is order K-1200?") == 0
    assert retriever.novelty("Kindly ascertain the inventory level of porcelain saucers in the warehouse") > 0


def test_an_added_tool_works_at_once_and_a_removed_one_is_gone(shop_bundle):
    tools = [tool for tool in load_tools(TOOLS) if tool.name != "check_stock"] + [WEATHER]
    changed = Retriever.load(shop_bundle, tools=tools)
    assert free_run(changed, "What's the weather forecast for Oslo?") == ["weather_forecast"]
    assert free_run(changed, "Refund Bo's last order") == ["find_customer", "latest_order", "refund_order"]
    assert "check_stock" not in dict(changed.rank("How many teapots do we have?"))


def test_the_pointer_finds_spans_results_and_choices(retriever):
    def best(request, done, tool):
        return {name: found[0] for name, found in retriever.point(request, done, tool).guesses.items()}

    done = [Call("find_customer", {"name": "Zoë"})]
    assert best("Tell Zoë that the van is late", [], "find_customer")["name"].literal == "Zoë"
    message = best("Tell Zoë that the van is late", done, "message_customer")
    assert message["customer_id"].value([1]) == "$1"
    assert message["text"].value([1]) == "the van is late"
    assert best("Refund K-5512 as a voucher", [], "refund_order")["method"].literal == "voucher"
    assert best("Refund order K-5512", [], "refund_order")["method"].kind == Kind.OMIT


@pytest.mark.parametrize(
    ("text", "cause"), [(" \n", "empty"), ("x" * 8001, "limit is 8,000"), ("a\udc80", "not valid Unicode")]
)
def test_a_bad_request_is_refused(retriever, text, cause):
    with pytest.raises(DtdrError, match=cause):
        retriever.rank(text)


def test_the_graph_leaves_no_thread_spinning(retriever):
    retriever.rank("Track B-1", ["find_customer"])
    others_s = time.process_time() - time.thread_time()
    time.sleep(0.3)
    assert time.process_time() - time.thread_time() - others_s < 0.15


def test_an_unseen_history_backs_off_to_shorter_ones_then_to_all_clusters():
    steps = [(0, [0, 1], [2])] * 5 + [(1, [3], [0])] * 5
    tables = Transitions(count_transitions(steps, clusters=2, end=4), end=4)
    lookups = [(table, order) for table in (0, tables.all_clusters) for order in (3, 2, 1)]
    assert [np.argmax(tables.backed_off(h, lookups)) for h in ([0, 1], [3, 3, 1], [3])] == [2, 2, 0]
