"""The student: the teacher's first layers, and every head of the bundle's one graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dtdr.retrieval.features import LENGTH_BUCKETS, MAX_HISTORY_CALLS, MAX_REPEATS, Kind, Layout

WIDTH = 128
_HEADS = 4
_DECODER_LAYERS = 2
_DROPOUT = 0.1
_HIDDEN = -1e4
# For each token: does a value start here, end here, and the same for an item of a list.
_EDGES = 4


def _embedding(rows: int) -> nn.Embedding:
    table = nn.Embedding(rows, WIDTH)
    nn.init.normal_(table.weight, std=0.3)
    return table


class Attention(nn.Module):
    """Written out because tracing `nn.MultiheadAttention` fixes the sequence length."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, states: Tensor, source: Tensor, bias: Tensor) -> Tensor:
        def split(x: Tensor) -> Tensor:
            return x.reshape(x.shape[0], -1, _HEADS, WIDTH // _HEADS).transpose(1, 2)

        scores = split(self.query(states)) @ split(self.key(source)).transpose(2, 3)
        weights = (scores * (WIDTH // _HEADS) ** -0.5 + bias[:, None]).softmax(-1)
        mixed = (weights @ split(self.value(source))).transpose(1, 2)
        return self.out(mixed.reshape(states.shape[0], -1, WIDTH))


class DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_history, self.to_request = Attention(), Attention()
        self.feed = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.drop = nn.Dropout(_DROPOUT)

    def forward(self, states: Tensor, order_bias: Tensor, memory: Tensor, padding_bias: Tensor) -> Tensor:
        normed = self.norms[0](states)
        states = states + self.drop(self.to_history(normed, normed, order_bias))
        states = states + self.drop(self.to_request(self.norms[1](states), memory, padding_bias))
        return states + self.drop(self.feed(self.norms[2](states)))


class Network(nn.Module):
    def __init__(self, encoder: nn.Module, layout: Layout, descriptions: Tensor) -> None:
        super().__init__()
        hidden, tools = encoder.config.hidden_size, len(layout.tools)
        self.encoder, self.config = encoder, encoder.config
        self.distilled = nn.Linear(hidden, descriptions.shape[1])
        nn.init.eye_(self.distilled.weight)
        self.linear = nn.Linear(hidden, tools + 1)
        self.plan_tools = nn.Linear(hidden, tools)

        self.memory = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(hidden, WIDTH), nn.LayerNorm(WIDTH))
        centred = functional.normalize(descriptions - descriptions.mean(0)) * descriptions.shape[1] ** 0.5
        self.register_buffer("descriptions", functional.pad(centred, (0, 0, 0, 2)))
        self.described = nn.Linear(descriptions.shape[1], WIDTH, bias=False)
        self.tool_vectors = _embedding(tools + 2)
        self.tool_bias = nn.Parameter(torch.zeros(tools + 1))
        self.positions, self.repeats = _embedding(MAX_HISTORY_CALLS + 1), _embedding(MAX_REPEATS + 1)
        self.copied = nn.Linear(WIDTH, WIDTH, bias=False)
        self.layers = nn.ModuleList(DecoderLayer() for _ in range(_DECODER_LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.next_tool = nn.Linear(WIDTH, WIDTH)

        # Parameters of one name share a vector across tools.
        names = {name: row for row, name in enumerate(dict.fromkeys(s.parameter for s in layout.slots))}
        self.register_buffer("slot_tools", torch.tensor([layout.rows[s.tool] for s in layout.slots]))
        self.register_buffer("slot_names", torch.tensor([names[s.parameter] for s in layout.slots]))
        self.slot_vectors, self.name_vectors = _embedding(len(layout.slots)), _embedding(len(names))
        self.kind = nn.Linear(WIDTH, len(Kind))
        self.length = nn.Linear(WIDTH, LENGTH_BUCKETS)
        self.constant = nn.Linear(WIDTH, layout.first_constant[-1] + 1)
        self.edge_keys = nn.Sequential(nn.Linear(hidden, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
        self.edge_queries = nn.Linear(WIDTH, _EDGES * WIDTH)
        self.edge_reuse = nn.Linear(WIDTH, _EDGES * 2)
        self.result_query, self.result_key = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.frozen_tools: Tensor | None = None

    def tool_table(self) -> Tensor:
        if self.frozen_tools is not None:
            return self.frozen_tools
        return self.tool_vectors.weight + self.described(self.descriptions)

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        return tokens, mean_pool(tokens, attention_mask)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        history: Tensor,
        repeats: Tensor,
        used: Tensor,
        slots: Tensor,
        slot_repeats: Tensor,
        slot_steps: Tensor,
    ) -> dict[str, Tensor]:
        tokens, pooled = self.encode(input_ids, attention_mask)
        memory, edge_keys = self.memory(tokens), self.edge_keys(tokens)
        if self.training:
            # Each request comes in several orders of its plan, and is encoded once for them all.
            orders = history.shape[0] // input_ids.shape[0]
            memory, edge_keys, attention_mask = (
                x.repeat_interleave(orders, 0) for x in (memory, edge_keys, attention_mask)
            )
        padding = (1 - attention_mask[:, None].float()) * _HIDDEN
        tools, slot_tools = self.tool_table(), self.slot_tools[slots]
        steps = torch.ones_like(history).cumsum(1) - 1
        copied = self.copied((used / used.sum(2, keepdim=True).clamp(min=1)) @ memory)
        calls = tools[history] + self.positions(steps) + self.repeats(repeats) + copied
        questions = tools[slot_tools] + self.positions(slot_steps) + self.repeats(slot_repeats)
        questions = questions + self.slot_vectors(slots) + self.name_vectors(self.slot_names[slots])

        states = torch.cat([calls, questions], 1)
        order_bias = _order_bias(steps, slot_steps)
        for layer in self.layers:
            states = layer(states, order_bias, memory, padding)
        states = self.norm(states)
        calls, questions = states[:, : history.shape[1]], states[:, history.shape[1] :]

        earlier = (steps[:, None] <= slot_steps[:, :, None]).float()
        same_tool = (history[:, None] == slot_tools[:, :, None]).float()
        reuse = torch.stack([earlier @ used, (earlier * same_tool) @ used], 2).clamp(max=1)
        scale = WIDTH**-0.5
        return {
            "embedding": self.distilled(pooled),
            "linear": self.linear(pooled),
            "plan_tools": self.plan_tools(pooled),
            "next_tool": self.next_tool(calls) @ tools[:-1].T * scale + self.tool_bias,
            "kind": self.kind(questions),
            "edges": self._edges(questions, edge_keys, reuse) + padding[:, None],
            "length": self.length(questions),
            "constant": self.constant(questions),
            "results": self.result_query(questions) @ self.result_key(calls).transpose(1, 2) * scale,
        }

    def _edges(self, questions: Tensor, keys: Tensor, reuse: Tensor) -> Tensor:
        """`reuse` marks the tokens that any earlier call copied, and those that this tool copied."""
        batch, count = questions.shape[0], questions.shape[1]
        match = self.edge_queries(questions).reshape(batch, -1, WIDTH) @ keys.transpose(1, 2) * WIDTH**-0.5
        weights = self.edge_reuse(questions).reshape(batch, count, _EDGES, 2)
        return match.reshape(batch, count, _EDGES, -1) + weights @ reuse


def mean_pool(tokens: Tensor, attention_mask: Tensor) -> Tensor:
    mask = attention_mask[:, :, None].float()
    return (tokens * mask).sum(1) / mask.sum(1)


def _order_bias(steps: Tensor, slot_steps: Tensor) -> Tensor:
    """Everything sees the calls up to its own step. A question also sees the others about its call."""
    step = torch.cat([steps, slot_steps], 1)
    is_question = torch.cat([torch.zeros_like(steps), torch.ones_like(slot_steps)], 1).float()
    past = (step[:, None] <= step[:, :, None]).float() * (1 - is_question[:, None])
    sibling = (step[:, None] == step[:, :, None]).float() * is_question[:, None] * is_question[:, :, None]
    return (1 - past - sibling) * _HIDDEN
