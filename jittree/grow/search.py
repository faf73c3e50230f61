"""Searches all of a node's features at once, and picks the winner."""

import numpy as np

from jittree._jit import address_of, call, helper, inlined, kernel
from jittree.criteria.arithmetic import next_random
from jittree.grow.c45_rules import choose_above_average
from jittree.grow.describe import choose_packing, fill_node_cases
from jittree.grow.scan import slack
from jittree.grow.sorted_search import search_sorted
from jittree.grow.sorting import is_constant, sort_features, sort_node
from jittree.grow.stages import feature_range, over_chunks, over_features
from jittree.grow.state import NO_FEATURE, Work, is_sorted, node_keys


@kernel
def _search_features(work: Work, task: int, slot: int) -> None:
    rules, scratch = work.rules, work.scratches[slot]
    scratch.holds_node = False
    perfect = work.nodes[work.node].impurity * (1 - 1e-13) if rules.capped_by_impurity else np.inf
    start, stop = feature_range(work, task)
    for i in range(start, stop):
        feature = work.drawn[i]
        finding = work.findings[feature]
        finding.score = finding.cut_score = finding.bound = -np.inf
        if feature > work.perfect_feature:
            continue
        if is_sorted(work, feature):
            if not rules.keeps_sorted:
                sort_node(work, scratch, feature)
            if is_constant(node_keys(work, feature)):
                continue
        if work.bins.columns[feature].n_levels:
            call(rules.search_category, work, scratch, feature)
        elif is_sorted(work, feature):
            search_sorted(work, scratch, feature)
        else:
            call(rules.search_binned, work, scratch, feature)
        if finding.score >= perfect and finding.known_share == 1.0:
            work.perfect_feature = feature


@kernel
def sort_up_to(work: Work, n_sorted: int) -> None:
    """Have the first so many features searched in sorted order, here and in all descendants."""
    if work.rules.keeps_sorted:
        over_features(work, address_of(sort_features), work.n_sorted, n_sorted)
    work.n_sorted = max(work.n_sorted, n_sorted)
    if work.n_sorted:
        over_chunks(work, address_of(fill_node_cases))


@inlined
def _best_score(work: Work, start: int, stop: int) -> float:
    best = -np.inf
    for i in range(start, stop):
        score = work.findings[work.drawn[i]].score
        best = score if score > best else best
    return best


@helper
def _search_drawn(work: Work, start: int, stop: int) -> int:
    """The first column among those that tie for the best score."""
    n_features = work.perfect_feature = len(work.drawn)
    over_features(work, address_of(_search_features), start, stop)
    if work.n_sorted < n_features:
        call(work.rules.refine, work, start, stop, _best_score(work, start, stop))
        if not work.is_refined:
            sort_up_to(work, n_features)
            over_features(work, address_of(_search_features), start, stop)
    if work.rules.above_average_gain:
        return choose_above_average(work, start, stop)
    best = _best_score(work, start, stop)
    if best == -np.inf:
        return NO_FEATURE
    enough, winner = best - slack(work, best) if best < np.inf else best, n_features
    for i in range(start, stop):
        if work.findings[work.drawn[i]].score >= enough:
            winner = min(winner, work.drawn[i])
    return winner


@kernel
def find_split(work: Work, n_sorted: int) -> int:
    """The feature to split on. With `max_features`, draws go on until one of them can split."""
    choose_packing(work)
    sort_up_to(work, n_sorted)
    drawn, n_features = work.drawn, len(work.drawn)
    start, stop, state = 0, work.rules.max_features, work.seed
    shuffles = stop < n_features
    for i in range(n_features if shuffles else 0):
        drawn[i] = i
    winner = NO_FEATURE
    while winner == NO_FEATURE and start < n_features:
        for i in range(start, stop if shuffles else 0):
            state = next_random(state)
            j = i + state % (n_features - i)
            drawn[i], drawn[j] = drawn[j], drawn[i]
        winner = _search_drawn(work, start, stop)
        start, stop = stop, stop + 1
    return winner
