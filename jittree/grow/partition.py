"""Moves a node's entries and keys into its parts, keeping their order.

Entries that still lack a part are shared among all parts. Below, b is such an entry:

    entries   a b c d e        parts     0 ? 1 0 0        moves     0 0 0 1 2
    part 0    a d e ¾b         part 1    c ¼b

The largest part comes first in memory. So it is grown last, and the stack stays shallow.
"""

from jittree._jit import Ints, address_of, helper, inlined, kernel, pick
from jittree.grow.sorting import is_constant, make_key, position_of, rank_of
from jittree.grow.stages import chunk_range, feature_range, over_chunks, over_features
from jittree.grow.state import Scratch, Work, node_keys, node_rows, node_targets, node_weights


@inlined
def n_shared(work: Work) -> int:
    return work.part_counts[work.n_parts]


@inlined
def part_size(work: Work, part: int) -> int:
    return work.part_counts[part] + n_shared(work)


@inlined
def _is_plain(work: Work) -> bool:
    return work.n_parts == 2 and n_shared(work) == 0


@inlined
def lay_out_parts(work: Work) -> int:
    """Decide where each part starts, and return where the last one ends."""
    largest = 0
    for part in range(work.n_parts):
        largest = part if work.part_counts[part] > work.part_counts[largest] else largest
    work.largest_part, work.part_starts[largest] = largest, work.start
    end = work.start + part_size(work, largest)
    for part in range(work.n_parts):
        if part != largest:
            work.part_starts[part] = end
            end += part_size(work, part)
    return end


@helper
def _move_in_two(work: Work, start: int, stop: int, cursors: Ints) -> None:
    rows, targets, weights = node_rows(work), node_targets(work), node_weights(work)
    side, weighted, has_keys = 1 - work.side, work.rules.weighted, work.n_sorted > 0
    new_rows, new_targets, new_weights = work.rows[side], work.targets[side], work.weights[side]
    parts, moves = work.parts, work.moves
    first_start, second_start = work.part_starts[0], work.part_starts[1]
    first, second = first_start + cursors[0], second_start + cursors[1]
    for i in range(start, stop):
        part = parts[i]
        to = pick(part != 0, second, first)
        first, second = first + 1 - part, second + part
        new_rows[to], new_targets[to] = rows[i], targets[i]
        if weighted:
            new_weights[to] = weights[i]
        if has_keys:
            moves[i] = 2 * (to - pick(part != 0, second_start, first_start)) + part


@helper
def _move_in_many(work: Work, start: int, stop: int, cursors: Ints) -> None:
    rows, targets, weights = node_rows(work), node_targets(work), node_weights(work)
    side, n_parts, known_weight = 1 - work.side, work.n_parts, 0.0
    for part in range(n_parts):
        known_weight += work.part_weights[part]
    for i in range(start, stop):
        own = work.parts[i]
        move = work.moves[i] = cursors[own]
        cursors[own] += 1
        is_shared = own == n_parts
        for part in range(0 if is_shared else own, n_parts if is_shared else own + 1):
            to = work.part_starts[part] + move + (work.part_counts[part] if is_shared else 0)
            work.rows[side, to], work.targets[side, to] = rows[i], targets[i]
            if work.rules.weighted:
                share = work.part_weights[part] / known_weight if is_shared else 1.0
                work.weights[side, to] = weights[i] * share


@kernel
def _move_entries(work: Work, chunk: int, slot: int) -> None:
    start, stop = chunk_range(work, chunk)
    if _is_plain(work):
        _move_in_two(work, start, stop, work.chunk_counts[chunk])
    else:
        _move_in_many(work, start, stop, work.chunk_counts[chunk])


@inlined
def _move_keys_in_two(work: Work, scratch: Scratch, keys: Ints) -> None:
    """The larger part closes up in place, while the smaller waits in scratch memory."""
    moves, largest, waiting = work.moves, work.largest_part, scratch.keys
    n_kept = n_waiting = 0
    for i in range(len(keys)):
        key = keys[i]
        move = moves[position_of(key)]
        keys[n_kept] = waiting[n_waiting] = make_key(rank_of(key), move >> 1)
        waits = move & 1 ^ largest
        n_kept, n_waiting = n_kept + 1 - waits, n_waiting + waits
    for i in range(n_waiting):
        keys[n_kept + i] = waiting[i]


@helper
def _move_keys_in_many(work: Work, scratch: Scratch, feature: int) -> None:
    old, keys, cursors = node_keys(work, feature), work.keys[feature], scratch.codes
    for i in range(work.size):
        scratch.keys[i] = old[i]
    for part in range(work.n_parts):
        cursors[part] = work.part_starts[part]
    for i in range(work.size):
        rank, position = rank_of(scratch.keys[i]), position_of(scratch.keys[i])
        own, move = work.parts[position], work.moves[position]
        if own < work.n_parts:
            keys[cursors[own]] = make_key(rank, move)
            cursors[own] += 1
        else:
            for part in range(work.n_parts):
                keys[cursors[part]] = make_key(rank, work.part_counts[part] + move)
                cursors[part] += 1


@kernel
def _move_keys(work: Work, task: int, slot: int) -> None:
    start, stop = feature_range(work, task)
    for place in range(start, stop):
        feature = work.bins.order[place]
        keys = node_keys(work, feature)
        if is_constant(keys):
            for part in range(work.n_parts):  # only the ends of constant keys are ever read
                part_keys = work.keys[feature][work.part_starts[part] :]
                part_keys[0] = part_keys[part_size(work, part) - 1] = keys[0]
        elif _is_plain(work):
            _move_keys_in_two(work, work.scratches[slot], keys)
        else:
            _move_keys_in_many(work, work.scratches[slot], feature)


@kernel
def partition(work: Work, moves_keys: int) -> None:
    over_chunks(work, address_of(_move_entries))
    if moves_keys and work.rules.keeps_sorted:
        over_features(work, address_of(_move_keys), 0, work.n_sorted)
