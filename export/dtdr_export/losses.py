"""What each head is trained to do."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, cross_entropy

from dtdr_export.batches import IGNORED

# Any acceptable tool is right, but a little pull toward all of them ranks the others high too.
_SPREAD = 0.15
_SMOOTHING = 0.02


def choice_loss(logits: Tensor, acceptable: Tensor) -> Tensor:
    real = acceptable.any(-1)
    scores, acceptable = logits[real].float().log_softmax(-1), acceptable[real]
    any_right = -scores.masked_fill(~acceptable, -1e4).logsumexp(-1)
    all_right = -(scores * acceptable).sum(-1) / acceptable.sum(-1)
    return ((1 - _SPREAD) * any_right + _SPREAD * all_right - _SMOOTHING * scores.mean(-1)).mean()


def distillation_loss(embedding: Tensor, teacher: Tensor) -> Tensor:
    return (1 - cosine_similarity(embedding.float(), teacher)).mean()


def plan_loss(logits: Tensor, plan_tools: Tensor) -> Tensor:
    total = binary_cross_entropy_with_logits(logits.float(), plan_tools, reduction="sum")
    return total / plan_tools.sum().clamp(min=1)


def pointer_loss(outputs: dict[str, Tensor], targets: dict[str, Tensor]) -> Tensor:
    """Per call, not per parameter: most parameters are left out, and would drown the rest."""
    total = sum(
        weight * cross_entropy(outputs[name].float().flatten(0, 1), targets[name].flatten(), reduction="sum")
        for name, weight in (("kind", 1.0), ("constant", 1.0), ("length", 0.2))
    )
    total += binary_cross_entropy_with_logits(
        outputs["results"].float(), targets["results"], targets["results_known"], reduction="sum"
    )

    copied = targets["places"][:, :, 0, 0] != IGNORED
    edges, places, items = (
        outputs["edges"][copied].float(),
        targets["places"][copied],
        targets["items"][copied],
    )
    # A value that the request spells twice may be copied from either place.
    scores = edges[:, :2].log_softmax(-1).gather(2, places.clamp(min=0).transpose(1, 2)).sum(1)
    total -= scores.masked_fill(places[:, :, 0] == IGNORED, -1e4).logsumexp(-1).sum()
    lists = items.sum((1, 2)) > 0
    total += binary_cross_entropy_with_logits(edges[lists, 2:], items[lists], reduction="sum")
    return total / targets["acceptable"].any(-1).sum()
