"""A plan as a graph of calls: what may come next."""

from collections.abc import Collection, Iterator, Sequence

from dtdr.tools.tool import END, Call


def ready(calls: Sequence[Call], made: Collection[int]) -> list[int]:
    """Indexes of the calls not yet made whose needs are met."""
    return [
        index
        for index, call in enumerate(calls)
        if index not in made and all(need - 1 in made for need in call.needs)
    ]


def acceptable(calls: Sequence[Call], made: Collection[int]) -> set[str]:
    return {calls[index].name for index in ready(calls, made)} or {END}


def reference_steps(calls: Sequence[Call]) -> Iterator[tuple[list[str], set[str]]]:
    """The history and the acceptable set at each step of a plan, its ending included."""
    for step in range(len(calls) + 1):
        yield [call.name for call in calls[:step]], acceptable(calls, range(step))
