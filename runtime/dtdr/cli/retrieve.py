"""`dtdr retrieve`."""

import json
from typing import Annotated

from typer import Argument, Option

from dtdr.cli import options
from dtdr.errors import DtdrError


def retrieve(
    request: Annotated[str, Argument(help="The user's request.")],
    called: Annotated[
        list[str] | None, Option(help="A tool already called. Repeat it, or use commas.")
    ] = None,
    bundle: options.Bundle = None,
    tools: options.Tools = None,
    method: options.Method = None,
    recall: options.Recall = None,
    largest_mask: options.LargestMask = None,
    alpha: options.Alpha = None,
    top: Annotated[int, Option(min=1, help="How many tools to show.")] = 10,
    as_json: options.Json = False,
) -> None:
    """Rank the tools that may come next, and show which of them the mask keeps."""
    from dtdr.cli.display import print_table
    from dtdr.retrieval.retriever import Retriever
    from dtdr.tools.catalogue import close_tools

    retriever = Retriever.load(
        options.bundle_or_assistant(bundle, tools),
        tools=tools or None,
        method=method,
        recall=recall,
        largest_mask=largest_mask,
        alpha=alpha,
    )
    close_tools(retriever.tools.values())
    history = [name.strip() for names in called or [] for name in names.split(",") if name.strip()]
    if unknown := [name for name in history if name not in retriever.tools]:
        raise DtdrError(f"--called names {unknown[0]!r}, which is not one of the tools.")
    shortlist = [name for name, _ in retriever.shortlist(request, history)]
    ranking = retriever.rank(request, history)[: max(top, len(shortlist))]
    if as_json:
        print(json.dumps({"method": retriever.method, "ranking": ranking, "shortlist": shortlist}))
    else:
        rows = [[name, f"{chance:.3f}", "yes" if name in shortlist else "no"] for name, chance in ranking]
        print_table(["tool", "probability", "in the mask"], rows)
