"""Five client libraries, each with its own tool loop. Each holds one conversation, and returns its replies."""

import asyncio
import functools
import json

import agents
import ollama
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

SYSTEM = "You help the staff of a shop."


def _run(tools, name, arguments):
    try:
        return next(tool for tool in tools if tool.__name__ == name)(**arguments)
    except LookupError as error:
        return f"Error: {error}"


def with_ollama(url, tools, requests, stream):
    messages = [{"role": "system", "content": SYSTEM}]

    def reply(client, new):
        messages.extend(new)
        response = client.chat("any", messages, tools=tools, stream=stream)
        parts = [chunk.message for chunk in (response if stream else [response])]
        text = "".join(part.content for part in parts)
        calls = [call for part in parts for call in part.tool_calls or []]
        messages.append({"role": "assistant", "content": text, "tool_calls": calls})
        results = [
            {"role": "tool", "tool_name": name, "content": _run(tools, name, arguments)}
            for name, arguments in ((call.function.name, call.function.arguments) for call in calls)
        ]
        return reply(client, results) if calls else text

    with ollama.Client(url) as client:
        return [reply(client, [{"role": "user", "content": request}]) for request in requests]


def with_responses(url, tools, requests, stream):
    """The server keeps the conversation: each round sends only what is new."""
    definitions = [
        {"type": "function", "name": tool.name, "description": tool.description}
        | {"parameters": tool.params_json_schema, "strict": True}
        for tool in map(agents.function_tool, tools)
    ]
    fields = {"model": "any", "instructions": SYSTEM, "tools": definitions}

    def reply(client, new):
        if stream:
            with client.responses.stream(input=new, **fields) as events:
                response = events.get_final_response()
        else:
            response = client.responses.create(input=new, **fields)
        fields["previous_response_id"] = response.id
        outputs = [
            {"type": "function_call_output", "call_id": call.call_id}
            | {"output": _run(tools, call.name, json.loads(call.arguments))}
            for call in response.output
            if call.type == "function_call"
        ]
        return reply(client, outputs) if outputs else response.output_text

    with openai.OpenAI(base_url=f"{url}/v1", api_key="none") as client:
        return [reply(client, request) for request in requests]


def with_agents_sdk(url, tools, requests, stream):
    """Streamed, a tool's error is kept from the model, as by default. Whole, it is passed on."""
    session = agents.SQLiteSession("shop")
    errors = {} if stream else {"failure_error_function": lambda _, error: f"Error: {error}"}
    telling = functools.partial(agents.function_tool, **errors)

    async def reply(agent, request):
        if not stream:
            return (await agents.Runner.run(agent, request, session=session)).final_output
        result = agents.Runner.run_streamed(agent, request, session=session)
        raw = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
        return "".join(event.delta for event in raw if event.type == "response.output_text.delta")

    async def converse():
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none") as client:
            model, wrapped = agents.OpenAIResponsesModel("any", client), map(telling, tools)
            agent = agents.Agent("shop", instructions=SYSTEM, tools=list(wrapped), model=model)
            return [await reply(agent, request) for request in requests]

    try:
        return asyncio.run(converse())
    finally:
        session.close()


def with_langchain(url, tools, requests, stream):
    """Streamed through Ollama's API, and whole through chat completions."""
    if stream:
        (listed,) = ollama.Client(url).list().models
        model = ChatOllama(model=listed.model, base_url=url, validate_model_on_init=True)
    else:
        model = ChatOpenAI(model="any", base_url=f"{url}/v1", api_key="none")
    reporting = [ToolRetryMiddleware(max_retries=0)]  # Without it, a tool's exception ends the run.
    agent = create_agent(
        model, tools, system_prompt=SYSTEM, middleware=reporting, checkpointer=InMemorySaver()
    )
    thread = {"configurable": {"thread_id": "shop"}}

    def reply(request):
        if not stream:
            return agent.invoke({"messages": request}, thread)["messages"][-1].text
        chunks = agent.stream({"messages": request}, thread, stream_mode="messages")
        return "".join(chunk.text for chunk, source in chunks if source["langgraph_node"] == "model")

    return list(map(reply, requests))


def with_pydantic_ai(url, tools, requests, stream):
    """Streamed through the Responses API, and whole through chat completions."""
    history = []

    def retrying(function):
        @functools.wraps(function)
        def call(**arguments):
            try:
                return function(**arguments)
            except LookupError as error:
                raise pydantic_ai.ModelRetry(str(error)) from error

        return call

    async def reply(agent, request):
        if stream:
            async with agent.run_stream(request, message_history=history) as result:
                text = await result.get_output()
        else:
            text = (result := await agent.run(request, message_history=history)).output
        history[:] = result.all_messages()
        return text

    async def converse():
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none") as client:
            kind = OpenAIResponsesModel if stream else OpenAIChatModel
            model = kind("any", provider=OpenAIProvider(openai_client=client))
            agent = pydantic_ai.Agent(model, instructions=SYSTEM, tools=list(map(retrying, tools)))
            return [await reply(agent, request) for request in requests]

    return asyncio.run(converse())
