"""Where one way of working gives way to another. These change the speed, and never the splits.

They are read at each fit, so tests can send small inputs down the paths of big ones. None depends
on the number of threads, which therefore never changes the arithmetic.
"""

# Below this, sorting the whole table costs less than binning it.
MIN_BINNED_ROWS = 1500
BINS_PER_FEATURE = 256
# What scanning one bin costs, if its feature is exact and if it must also be bounded.
EXACT_BIN_COST, BOUNDED_BIN_COST = 1.0, 2.5
# Past this share of all bins to open, it pays to sort a node once for all its descendants.
MOST_OPENED = 0.3
# Cuts are screened among this many keys or more, given this share of the classes that the criterion
# asks for.
SCREENED_KEYS, SCREENED_CLASSES = 24, 1.0
# Threads share a big node's rows in chunks of about this many.
CHUNK_ROWS = 8192
# A node goes to one thread once it is this share of the root, or has this few values.
SUBTREE_SHARE, SUBTREE_VALUES = 1 / 32, 30_000
# Values to visit before the first return to Python.
FIRST_BUDGET = 1 << 22
