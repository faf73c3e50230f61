"""Everything that touches Numba: options, the disk cache, kernel data types and threads.

| Word | Meaning |
|---|---|
| kernel | A function compiled once, cached on disk, and called by address |
| helper | A function compiled into each kernel that calls it |
| span | An array as a kernel sees it: contiguous, with no negative indices |
| bundle | A named set of scalars and spans, passed by address |
| lanes | Eight floats that are computed on at once |
| team | The threads that share a list of tasks |
"""

from jittree._jit.bundle import Bundle, Many
from jittree._jit.compiler import Kernel, helper, inlined, kernel, summing
from jittree._jit.memory import address_of, call, pick
from jittree._jit.span import (
    Bytes,
    ByteTable,
    Floats,
    FloatTable,
    Indices,
    Ints,
    IntTable,
    span_of,
)
from jittree._jit.team import ALONE, Team, lead, share_of, spread, team_of

__all__ = [
    "ALONE",
    "Bundle",
    "ByteTable",
    "Bytes",
    "FloatTable",
    "Floats",
    "Indices",
    "IntTable",
    "Ints",
    "Kernel",
    "Many",
    "Team",
    "address_of",
    "call",
    "helper",
    "inlined",
    "kernel",
    "lead",
    "pick",
    "share_of",
    "span_of",
    "spread",
    "summing",
    "team_of",
]
