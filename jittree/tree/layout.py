"""The records that a tree is made of, and how a test sends a value down a branch."""

from typing import Annotated, Any

import numpy as np

from jittree._jit import helper, inlined, span_of
from jittree._jit.lanes import floats_in, local_lanes
from jittree.data.table import Columns, gather_run

# Kinds of test.
LEAF = 0
AT_MOST = 1  # branch 0 if x <= threshold. With an infinite threshold it asks if x is known.
ABOVE = 2  # branch 0 if x > threshold; only surrogates face this way
SUBSET = 3  # routes list the levels that reached the node; others count as missing
ONE_LEVEL = 4  # branch 0 if x is the level `threshold`
EACH_LEVEL = 5  # branch b for level b, and perhaps one more for missing values

UNKNOWN = -1  # the branch of a value that a test cannot place

_TEST = [
    ("threshold", "f8"),
    ("feature", "i4"),
    ("kind", "i4"),
    ("first_route", "i4"),
    ("n_routes", "i4"),
]
NODE = np.dtype(
    [
        *_TEST,
        ("first_child", "i4"),  # siblings are adjacent, and come after their parent
        ("n_children", "i4"),
        ("first_surrogate", "i4"),
        ("n_surrogates", "i4"),
        # Where a missing value goes, unless a surrogate places it or it is shared out.
        ("missing_branch", "i4"),
        ("saw_missing", "i4"),  # whether any training row here lacked the tested value
        ("score", "f8"),  # the criterion's score for the split
        ("impurity", "f8"),
        ("weight", "f8"),
        ("n_rows", "f8"),  # fractional where rows were shared out
    ]
)
SURROGATE = np.dtype([*_TEST, ("agreement", "f8")])
ROUTE = np.dtype([("level", "i4"), ("branch", "i4")])  # sorted by level within a test

Nodes = Annotated[np.ndarray, span_of(NODE)]
Surrogates = Annotated[np.ndarray, span_of(SURROGATE)]
Routes = Annotated[np.ndarray, span_of(ROUTE)]

# A regression node's statistics. A classification node's are its class weights.
VALUE, SQUARED_ERROR = 0, 1


@inlined
def branch_of(test: Any, routes: Routes, x: float) -> int:
    """The branch that a node's or a surrogate's test picks for a value."""
    if np.isnan(x):
        return UNKNOWN
    if test.kind == AT_MOST:
        return int(x > test.threshold)
    if test.kind == ABOVE:
        return int(x <= test.threshold)
    if test.kind == ONE_LEVEL:
        return int(x != test.threshold)
    level = int(x)
    if test.kind == EACH_LEVEL:
        return level
    at, length = int(test.first_route), int(test.n_routes)
    while length > 1:
        half = length >> 1
        at += half * (routes[at + half].level <= level)
        length -= half
    return routes[at].branch if routes[at].level == level else UNKNOWN


@helper
def ask_surrogates(
    node: Any, surrogates: Surrogates, routes: Routes, columns: Columns, row: int
) -> int:
    """The branch that the first surrogate able to place a row picks."""
    value = floats_in(local_lanes(1))[:1]
    for i in range(node.first_surrogate, node.first_surrogate + node.n_surrogates):
        gather_run(columns, surrogates[i].feature, row, value)
        branch = branch_of(surrogates[i], routes, value[0])
        if branch != UNKNOWN:
            return branch
    return UNKNOWN


@inlined
def make_leaf(node: Any) -> None:
    """Clear a node's test and keep its statistics."""
    node.kind, node.feature, node.threshold, node.score = LEAF, -1, 0.0, 0.0
    node.first_route = node.n_routes = node.first_surrogate = node.n_surrogates = 0
    node.first_child = node.n_children = node.missing_branch = node.saw_missing = 0
