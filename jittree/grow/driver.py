"""The growth loop. It runs the top of the tree with all threads, and each subtree with one.

It can stop between any two nodes, so Python gets to see Ctrl-C and to enlarge arrays.
"""

from typing import Any

from jittree._jit import Bundle, Ints, Many, address_of, call, helper, inlined, kernel
from jittree._jit.memory import add_atomically
from jittree.criteria.arithmetic import next_random
from jittree.grow.assignment import assign_parts
from jittree.grow.describe import centre_on, describe
from jittree.grow.histogram import CENTRE, is_precise
from jittree.grow.partition import lay_out_parts, part_size, partition
from jittree.grow.scan import slack
from jittree.grow.search import find_split
from jittree.grow.stages import chunk_range, over_chunks
from jittree.grow.state import (
    EMPTY,
    MAX_CHUNKS,
    MAX_SURROGATES,
    NEEDS_ROOM,
    NO_FEATURE,
    OWES,
    PAUSED,
    POOL_FULL,
    READY,
    RUNNING,
    Work,
    node_rows,
    node_targets,
    node_weights,
)
from jittree.tree.layout import make_leaf

_NODE_OVERHEAD = 16  # what a node costs beyond its entries, in entries


@inlined
def _open(work: Work, frame: Any) -> None:
    work.node, work.start, work.size, work.side = frame.node, frame.start, frame.size, frame.side
    work.slot, work.seed, work.n_sorted = frame.slot, frame.seed, frame.n_sorted
    work.n_chunks = min(frame.size // work.rules.chunk_rows + 1, MAX_CHUNKS)


@helper
def _add_leaves(work: Work, count: int) -> int:
    """Append empty leaves to the output, and return the first one's number."""
    first = work.n_nodes
    for index in range(first, first + count):
        node = work.nodes[index]
        make_leaf(node)
        node.impurity = node.weight = node.n_rows = 0.0
    work.n_nodes += count
    return first


@kernel
def _load_entries(work: Work, chunk: int, slot: int) -> None:
    source, first = work.source, work.source_start
    rows, targets, weights = node_rows(work), node_targets(work), node_weights(work)
    start, stop = chunk_range(work, chunk)
    for i in range(start, stop):
        row = rows[i] = source.rows[first + i]
        targets[i] = work.row_targets[row]
    for i in range(start, stop if work.rules.weighted else 0):
        if len(source.weights):
            weights[i] = source.weights[first + i]
        else:
            weights[i] = work.row_weights[rows[i]] if len(work.row_weights) else 1.0


@kernel
def plant(work: Work, index: int) -> None:
    """Start on one of the source's subtrees."""
    subtree, frame = work.source.subtrees[index], work.stack[0]
    subtree.worker, subtree.root = work.team.first_slot, _add_leaves(work, 1)
    frame.node, frame.size, frame.depth = subtree.root, subtree.size, subtree.depth
    frame.seed, frame.state = subtree.seed, EMPTY
    frame.start = frame.side = frame.n_sorted = frame.slot = 0
    work.n_frames, work.source_start = 1, subtree.start
    _open(work, frame)
    over_chunks(work, address_of(_load_entries))


@kernel
def _copy_to_pool(work: Work, chunk: int, slot: int) -> None:
    pool, (start, stop) = work.pool, chunk_range(work, chunk)
    rows, weights, first = node_rows(work), node_weights(work), pool.n_entries
    for i in range(start, stop):
        pool.rows[first + i] = rows[i]
    for i in range(start, stop if len(pool.weights) else 0):
        pool.weights[first + i] = weights[i]


@helper
def _hand_over(work: Work, depth: int) -> None:
    """Leave the node in the pool, for one thread to grow."""
    pool, start = work.pool, work.pool.n_entries
    if pool.n_subtrees == len(pool.subtrees) or start + work.size > len(pool.rows):
        work.status = POOL_FULL
        return
    subtree = pool.subtrees[pool.n_subtrees]
    subtree.node, subtree.start, subtree.size = work.node, start, work.size
    subtree.depth, subtree.seed = depth, work.seed
    over_chunks(work, address_of(_copy_to_pool))
    pool.n_subtrees, pool.n_entries = pool.n_subtrees + 1, start + work.size
    work.n_frames -= 1


@inlined
def _may_split(work: Work, depth: int) -> bool:
    rules = work.rules
    return not (
        work.is_pure
        or depth >= rules.max_depth
        or work.nodes[work.node].n_rows < rules.min_split_rows
        or work.weight < 2 * max(rules.min_leaf_weight, rules.min_cases)
        or work.nodes[work.node].impurity < rules.min_impurity
    )


@inlined
def _prefers_histograms(work: Work, size: int, depth: int) -> bool:
    """Weigh a histogram's cost per bin against sorting's per entry, in rough nanoseconds.

    Sorting is paid once for all the levels that remain.
    """
    per_entry = 1.2 + 6.0 / max(work.rules.max_depth - depth, 1)
    per_bin = 0.6 + 0.5 * work.width
    if work.rules.bounds_by_simplex:
        per_bin *= work.width / 2
    is_open = max(work.n_sorted, work.bins.n_unbinned) < len(work.drawn)
    return is_open and size * per_entry > work.bins.mean_scan_cost * per_bin


@helper
def _push_children(work: Work, depth: int) -> None:
    node, largest = work.nodes[work.node], work.largest_part
    node.first_child = _add_leaves(work, work.n_parts)
    work.n_empty += node.n_children - work.n_parts
    work.n_routes += node.n_routes
    for i in range(node.n_surrogates):
        work.n_routes += work.surrogates[node.first_surrogate + i].n_routes
    work.n_surrogates += node.n_surrogates
    inherits = (
        work.rules.subtracts
        and work.slot + 1 < len(work.histograms)
        and depth < work.rules.max_depth
        and part_size(work, largest) > work.subtree_size
        and _prefers_histograms(work, part_size(work, largest), depth)
    )
    for i in range(work.n_parts):
        part = largest if i == 0 else i - (i <= largest)
        frame, branch = work.stack[work.n_frames + i], work.branch_of_part[part]
        frame.node, frame.depth, frame.side = node.first_child + part, depth, 1 - work.side
        frame.start, frame.size = work.part_starts[part], part_size(work, part)
        frame.seed, frame.n_sorted = next_random(work.seed + 1 + branch), work.n_sorted
        frame.slot = work.slot + (inherits and i > 0)
        frame.state = EMPTY if not inherits else OWES if i else READY
    work.n_frames += work.n_parts


@inlined
def _is_worthwhile(work: Work, score: float) -> bool:
    rules, noise = work.rules, slack(work, score)
    return (
        score - noise > rules.min_score and (score + noise) * work.weight >= rules.min_improvement
    )


@kernel
def _grow_node(work: Work) -> None:
    """Finish the top node, or leave it on the stack and say why in `status`."""
    frame = work.stack[work.n_frames - 1]
    depth = frame.depth
    _open(work, frame)
    describe(work)
    if frame.state == OWES:
        call(work.rules.count_histograms, work, 1)
        frame.state = READY
    if not _may_split(work, depth):
        work.n_frames -= 1
        return
    if work.size <= work.subtree_size:
        _hand_over(work, depth)
        return
    work.budget -= (work.size + _NODE_OVERHEAD) * len(work.drawn)
    n_sorted = len(work.drawn)
    centre_on(work, work.mean)
    if _prefers_histograms(work, work.size, depth):
        if frame.state == EMPTY or not is_precise(work):
            call(work.rules.count_histograms, work, 0)
        frame.state, n_sorted = READY, work.bins.n_unbinned
        centre_on(work, work.anchors[work.slot, CENTRE])
    feature = find_split(work, n_sorted)
    if feature == NO_FEATURE or not _is_worthwhile(work, work.findings[feature].score):
        work.n_frames -= 1
        return
    assign_parts(work, feature)
    if work.rules.find_surrogates:
        call(work.rules.find_surrogates, work)
    work.wanted_entries = lay_out_parts(work)
    if work.wanted_entries > work.rows.shape[1]:
        frame.n_sorted, work.status = work.n_sorted, NEEDS_ROOM
        return
    partition(work, depth + 1 < work.rules.max_depth)
    work.n_frames -= 1
    _push_children(work, depth + 1)


@inlined
def _has_room(work: Work) -> bool:
    """Whether the largest possible split would fit. `workspace.enlarge` mirrors this."""
    most = work.max_branches
    return (
        work.n_nodes + most < len(work.nodes)
        and work.n_stats + len(work.present) < len(work.stats)
        and work.n_frames + most < len(work.stack)
        and work.n_routes + work.max_routes < len(work.routes)
        and work.n_surrogates + MAX_SURROGATES < len(work.surrogates)
    )


@kernel
def grow_nodes(work: Work) -> None:
    while work.n_frames and work.status == RUNNING:
        if work.budget <= 0:
            work.status = PAUSED
        elif not _has_room(work):
            work.status = NEEDS_ROOM
        else:
            _grow_node(work)


class Crew(Bundle):
    """The threads' workspaces, and the order in which they take the pool's subtrees."""

    workers: Many[Work]
    queue: Ints
    next_in_queue: Ints


@kernel
def grow_subtrees(crew: Crew, worker: int, slot: int) -> None:
    work = crew.workers[worker]
    grow_nodes(work)
    while work.status == RUNNING:
        if not _has_room(work):
            work.status = NEEDS_ROOM
            break
        ticket = add_atomically(crew.next_in_queue, 1)
        if ticket >= len(crew.queue):
            return
        plant(work, crew.queue[ticket])
        grow_nodes(work)
    for other in range(len(crew.workers)):  # so that nobody waits long for this one to resume
        crew.workers[other].budget = 0
