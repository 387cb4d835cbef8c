"""Real client libraries finish a task in which the second call needs the first one's result."""

import pytest

TASK = "Find the order of customer Ines, then track the parcel"
TRACKED = ("track_parcel", "A-7752", None)
# The first call's error, and the customer that the second must name.
FAILURES = {
    "temporary": ("The list of orders is busy.", "Ines"),
    "says what to change": ("No such customer. Did you mean 'Ines Ortega'?", "Ines Ortega"),
}


def shop_tools(made, error, customers):
    def find_order_id(customer: str) -> str:
        """Find the id of a customer's order."""
        made.append(("find_order_id", customer))
        if len(made) == 1 or customer not in customers:
            raise LookupError(error)
        return "A-7752"

    def track_parcel(order_id: str, carrier: str | None = None) -> str:
        """Track the parcel of an order."""
        made.append(("track_parcel", order_id, carrier))
        return "Out for delivery"

    return [find_order_id, track_parcel]


def converse(client, library, tools, requests, stream):
    import clients  # It takes seconds, which other tests shouldn't wait for.

    return getattr(clients, f"with_{library}")(client.url, tools, requests, stream)


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("library", ["ollama", "responses", "agents_sdk", "langchain", "pydantic_ai"])
def test_a_library_recovers_and_finishes_a_two_call_task_on_one_request(client, library, failure):
    """Each is streamed for one kind of failure, and not for the other."""
    made, (error, customer) = [], FAILURES[failure]
    tools = shop_tools(made, error, [customer])
    (reply,) = converse(client, library, tools, [TASK], stream=failure == "temporary")
    assert made == [("find_order_id", "Ines"), ("find_order_id", customer), TRACKED]
    assert "out for delivery" in reply.lower()


def test_a_lasting_failure_is_told_and_the_user_can_resume(client):
    """LangChain adds "Please try again" to every error."""
    made = []
    tools = shop_tools(made, "The list of orders is locked.", ["Ines"])
    replies = converse(client, "langchain", tools, [TASK, "Try again"], stream=False)
    assert replies[0].startswith("find_order_id failed") and "locked" in replies[0]
    assert made == [("find_order_id", "Ines")] * 2 + [TRACKED]


def test_a_call_is_tried_only_twice(client):
    made = []
    (reply,) = converse(client, "ollama", shop_tools(made, "It is busy.", []), [TASK], stream=False)
    assert made == [("find_order_id", "Ines")] * 2
    assert reply == "find_order_id failed: Error: It is busy."
