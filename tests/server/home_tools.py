"""A flat's tools, and short ways to write requests about them."""

import json


def tool(name, description, /, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


SET_LAMP = tool("set_lamp", "Switch a room's lamp on or off.", room="string", on="boolean")
GET_LAMP = tool("get_lamp", "Report whether a room's lamp is on.", room="string")
TIMER = tool("start_timer", "Start a countdown.", minutes="integer")
READ_NOTE = tool("read_note", "Read a saved note.", title="string")
ALL = [SET_LAMP, GET_LAMP, TIMER, READ_NOTE]


def user(text):
    return {"role": "user", "content": text}


def called(name, arguments, result):
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
    ]


def ask(client, messages, **fields):
    messages = [user(messages)] if isinstance(messages, str) else messages
    return client.chat.completions.create(model="any", messages=messages, **fields)


def calls_of(completion):
    calls = completion.choices[0].message.tool_calls or []
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]
