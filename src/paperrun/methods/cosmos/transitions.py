"""The next slots (B, k, d), given an action: by rules that are chosen on symbols or on slots, or by a GNN."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from paperrun.options import Count, Options, Positive

# Gives the labels (B, k, values + 2) of slots; with slot numbers (B,), only of those, (B, values + 2).
Relabel = Callable[[Tensor, Tensor | None], Tensor]

_PLACE_BINS = 9
# What a whole action adds at first to the logit of its direction's rule.
_HEAD_START = 10.0


class TransitionOptions(Options):
    kind: Literal["symbolic", "neural", "gnn", "copy"]
    form: Literal["sequential", "parallel"]
    rules: Count
    rounds: Count
    width: Count
    attribute_width: Count
    temperature: Positive


class Predicted(NamedTuple):
    slots: Tensor
    # (B, k, rules): how often each rule was applied to each slot.
    rules: Tensor
    # (B, k): each slot's share of the action.
    attention: Tensor


def _mlp(incoming: int, width: int, outgoing: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(incoming, width), nn.GELU(), nn.Linear(width, outgoing))


def choose(logits: Tensor, temperature: float, *, is_training: bool) -> Tensor:
    """One-hot along the last axis: sampled, with a straight-through gradient, in training, and otherwise the best."""
    if is_training:
        return F.gumbel_softmax(logits.float(), temperature, hard=True).to(logits.dtype)
    return torch.zeros_like(logits).scatter_(-1, logits.argmax(-1, keepdim=True), 1)


class Symbols(nn.Module):
    """L_i: a learned vector for each attribute's value, for x and for y."""

    def __init__(self, values: Sequence[int], width: int) -> None:
        super().__init__()
        self.values = list(values)
        self.width = width * (len(values) + 2)
        self.tables = nn.ParameterList(torch.randn(count, width) for count in (*values, _PLACE_BINS, _PLACE_BINS))

    def forward(self, labels: Tensor) -> Tensor:
        """L (B, k, width), from labels (B, k, values + 2). x and y mix the vectors of nearby bins."""
        *scores, x, y = labels.to(self.tables[0].dtype).split([*self.values, 1, 1], -1)
        bins = torch.linspace(-1, 1, _PLACE_BINS, device=labels.device)
        weights = [choose(logits, 1.0, is_training=self.training) for logits in scores]
        weights += [(-((place - bins) * _PLACE_BINS / 2).square()).softmax(-1) for place in (x, y)]
        return torch.cat([weight @ table for weight, table in zip(weights, self.tables, strict=True)], -1)


class ActionAttention(nn.Module):
    """Action attention: a_i = sum_j P_ji A_j, with P the softmax over slots of (query of id j . W L_i) / sqrt(d)."""

    def __init__(self, incoming: int, ids: int, moves: int, width: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(ids, width))
        self.keys = nn.Linear(incoming, width, bias=False)
        self.moves = moves

    def forward(self, described: Tensor, actions: Tensor) -> Tensor:
        """(B, k, moves). One row of A is not zero, so only its query is used."""
        logits = self.keys(described) @ self.queries[actions // self.moves, :, None] / self.queries.shape[1] ** 0.5
        is_taken = actions[:, None, None] % self.moves == torch.arange(self.moves, device=actions.device)
        return logits.softmax(1) * is_taken


class RuleMlps(nn.Module):
    """An MLP for each rule. All are applied in two products and mixed by the choice, which so gets a gradient."""

    def __init__(self, rules: int, incoming: int, width: int, outgoing: int) -> None:
        super().__init__()
        self.first = nn.Linear(incoming, rules * width)
        self.second = nn.Parameter(torch.empty(rules, width, outgoing).uniform_(-1, 1) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(rules, outgoing))

    def forward(self, inputs: Tensor, choice: Tensor) -> Tensor:
        """sum_r choice_r MLP_r(inputs), for inputs (..., incoming) and a choice (..., rules)."""
        hidden = F.gelu(self.first(inputs)).unflatten(-1, self.second.shape[:2]) * choice[..., None]
        return hidden.flatten(-2) @ self.second.flatten(0, 1) + choice @ self.bias


class Rules(nn.Module):
    """Cosmos, or without `values` AlignedNPS, whose keys are the slots themselves."""

    def __init__(
        self, options: TransitionOptions, slot_width: int, ids: int, moves: int, values: Sequence[int] | None
    ) -> None:
        super().__init__()
        self.options = options
        width = options.width
        self.symbols = Symbols(values, options.attribute_width) if values else None
        described = self.symbols.width if self.symbols else slot_width
        seen = slot_width + moves if options.form == "parallel" else slot_width
        self.attention = ActionAttention(described, ids, moves, width)
        self.vectors = nn.Parameter(torch.randn(options.rules, options.attribute_width))
        self.key = _mlp(described + moves, width, width)
        self.rule_query = nn.Linear(options.attribute_width, width)
        self.context_query = nn.Linear(width, width)
        self.left = RuleMlps(options.rules, seen + options.attribute_width, width, width)
        self.right = RuleMlps(options.rules, seen + width, width, slot_width)
        self._give_each_direction_a_rule(moves)

    @torch.no_grad()
    def _give_each_direction_a_rule(self, moves: int) -> None:
        """At first, the key's hidden unit d reads direction d alone, and raises the logit of rule d.

        Only the choice of rule can carry the direction. From random weights the choice settles on one rule before any
        has specialised, and the model then fades the object out, which is the best guess without a direction.
        """
        count = min(moves, self.options.rules, self.options.width)
        hidden, output = (layer for layer in self.key if isinstance(layer, nn.Linear))
        queries = self.rule_query(self.vectors[:count])
        hidden.bias[:count] = 0
        hidden.weight[:count] = F.pad(_HEAD_START * torch.eye(count, moves), (hidden.in_features - moves, 0))
        output.weight[:, :count] = self.options.width**0.5 * (queries / queries.square().sum(1, keepdim=True)).T

    def _choose(self, keys: Tensor, queries: Tensor, *, jointly: bool = False) -> Tensor:
        logits = keys @ queries.mT / self.options.width**0.5
        flat = logits.flatten(1) if jointly else logits
        return choose(flat, self.options.temperature, is_training=self.training).view_as(logits)

    def _round(self, slots: Tensor, labels: Tensor | None, actions: Tensor) -> Predicted:
        """Rule selection on the symbols L, and rule application to the slots S (B, k, d):

            (p, r) = Gumbel softmax over all slots i and rules r of key(L_i, a_i) . query(R_r)
            h      = Left_r([S_p, R_r])
            c      = Gumbel softmax over slots i of query(h) . key(L_i, a_i)
            S_p   += Right_r([S_c, h])

        In the parallel form every slot is p once, with a rule and a context of its own, and the MLPs see [S, a].
        """
        described = self.symbols(labels) if self.symbols else slots
        moves = self.attention(described, actions)
        keys = self.key(torch.cat([described, moves], 2))
        is_sequential = self.options.form == "sequential"
        chosen = self._choose(keys, self.rule_query(self.vectors), jointly=is_sequential)
        seen = slots if is_sequential else torch.cat([slots, moves], 2)
        where = chosen.sum(2, keepdim=True)
        primary, rule = (where.mT @ seen, chosen.sum(1, keepdim=True)) if is_sequential else (seen, chosen)
        hidden = self.left(torch.cat([primary, rule @ self.vectors], 2), rule)
        context = self._choose(self.context_query(hidden), keys) @ seen
        change = self.right(torch.cat([context, hidden], 2), rule)
        return Predicted(slots + (where * change if is_sequential else change), chosen.detach(), moves.detach().sum(2))

    def forward(self, slots: Tensor, actions: Tensor, labels: Tensor | None, relabel: Relabel) -> Predicted:
        last = self._round(slots, labels, actions)
        slots, used, attention = last
        for _ in range(self.options.rounds - 1 if self.options.form == "sequential" else 0):
            if labels is not None:
                changed = last.rules.sum(2)
                labels = torch.where(changed[..., None] > 0.5, relabel(slots, changed.argmax(1))[:, None], labels)
            last = self._round(slots, labels, actions)
            slots = last.slots
            used = used + last.rules
        return Predicted(slots, used, attention)


class MessagePassing(nn.Module):
    """The GNN baseline: S_i += node([S_i, a_i, sum over j != i of edge([S_i, a_i, S_j, a_j])])."""

    def __init__(self, options: TransitionOptions, slot_width: int, ids: int, moves: int) -> None:
        super().__init__()
        width = options.width
        seen = slot_width + moves
        self.attention = ActionAttention(slot_width, ids, moves, width)
        self.edge = nn.Sequential(_mlp(2 * seen, width, width), nn.GELU())
        self.node = nn.Sequential(nn.Linear(seen + width, width), nn.GELU(), _mlp(width, width, slot_width))

    def forward(self, slots: Tensor, actions: Tensor, labels: Tensor | None, relabel: Relabel) -> Predicted:
        moves = self.attention(slots, actions)
        seen = torch.cat([slots, moves], 2)
        messages = self.edge(torch.cat(torch.broadcast_tensors(seen[:, :, None], seen[:, None]), 3))
        others = ~torch.eye(slots.shape[1], dtype=torch.bool, device=slots.device)
        change = self.node(torch.cat([seen, (messages * others[..., None]).sum(2)], 2))
        return Predicted(slots + change, slots[..., :0].detach(), moves.detach().sum(2))
