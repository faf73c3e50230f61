"""Which nodes a picture of a tree shows, and what it says of each."""

import heapq
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jittree.export.conditions import conditions_of
from jittree.export.fitted import leaves_under, offset_digits
from jittree.export.plot_labels import (
    class_name,
    clipped,
    counted,
    edge_label,
    short_list,
    short_number,
    wrapped,
)

_DEPTH_DISCOUNT = 0.6  # without it, the picture follows one heavy path a long way down


@dataclass
class Card:
    """One node, or the small branches of a multiway split together."""

    nodes: list[int]
    level: int = 0
    edge: str = ""  # the label of the branch that leads here
    takes_missing: bool = False
    children: list[int] = field(default_factory=list)
    title: str = ""
    detail: str = ""
    value: np.ndarray = field(init=False)  # class shares, or one prediction
    n_rows: float = 0.0
    hidden_leaves: int = 0


def cards_of(
    model: Any, max_depth: int | None, max_leaves: int | None, max_branches: int
) -> list[Card]:
    """The cards, parents first. Shallow nodes with much training error are opened first."""
    tree = model.tree_
    cards, n_ends = [Card([0])], 1
    waiting = [(0.0, 0)]
    while waiting:
        card = cards[heapq.heappop(waiting)[1]]
        node = card.nodes[0]
        if len(card.nodes) > 1 or tree.is_leaf[node] or card.level == max_depth:
            continue
        room = math.inf if max_leaves is None else max_leaves - n_ends + 1
        n_branches = min(int(tree.n_children[node]), max_branches)
        if n_branches > room and (node > 0 or room < 2):
            continue
        for child in _branches(model, node, int(min(n_branches, room)), card.level + 1):
            urgency = tree.error[child.nodes[0]] * _DEPTH_DISCOUNT**child.level
            heapq.heappush(waiting, (-urgency, len(cards)))
            card.children.append(len(cards))
            cards.append(child)
        n_ends += len(card.children) - 1
    leaves = leaves_under(tree)
    for card in cards:
        if not card.children and (n_leaves := int(leaves[card.nodes].sum())) > 1:
            card.hidden_leaves = n_leaves
        _describe(model, card)
    return cards


def _branches(model: Any, node: int, n_cards: int, level: int) -> list[Card]:
    tree = model.tree_
    test, children = tree.nodes[node], np.array(tree.children(node))
    conditions = conditions_of(tree, model.schema_, test)
    by_weight = np.argsort(-tree.weight[children], kind="stable").tolist()
    groups = [[branch] for branch in sorted(by_weight[: n_cards - 1])] + [by_weight[n_cards - 1 :]]
    cards = []
    for group in sorted(groups) if n_cards == len(children) else groups:
        labels = tuple(edge_label(conditions[branch]) for branch in group)
        edge = wrapped(labels[0] if len(group) == 1 else short_list(labels))
        takes_missing = tree.missing != "fractional" and test["missing_branch"] in group
        is_learned = takes_missing and tree.missing == "learned" and test["saw_missing"]
        if is_learned and conditions[test["missing_branch"]].operand is not None:
            edge += "\nor missing"
        cards.append(Card(children[group].tolist(), level, edge, takes_missing))
    return cards


def _describe(model: Any, card: Card) -> None:
    tree, nodes = model.tree_, card.nodes
    weights = tree.weight[nodes]
    card.value = np.average(tree.value[nodes], axis=0, weights=weights if weights.any() else None)
    card.n_rows = float(tree.n_rows[nodes].sum())
    card.detail = counted(card.n_rows, "row", "rows")
    if tree.is_regression:
        card.title = short_number(card.value[0], min(4 + offset_digits(tree, card.value[0]), 15))
        if card.children:
            card.detail += f" · value {card.title}"
    else:
        label = tree.decide(card.value[None])[0]
        card.title = class_name(model.classes_[label])
        if card.n_rows and not card.children:
            card.detail += f" · {_percentage(card.value[label])}"
    if card.children:
        card.title = clipped(model.schema_.name(int(tree.feature[nodes[0]])))
    if card.hidden_leaves:
        card.detail += f"\n{card.hidden_leaves:,} leaves hidden"
    card.title = wrapped(card.title)


def _percentage(share: float) -> str:
    # 100% is kept for pure nodes.
    return ">99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
