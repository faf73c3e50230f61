"""The encoded table: where each column lies in the user's memory, and how to read it as float64.

Columns are never copied. Only the `gather` kernels see their type and stride, so every other
kernel is compiled once for all inputs.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from jittree._jit import (
    ALONE,
    Bundle,
    Floats,
    Indices,
    Team,
    helper,
    inlined,
    kernel,
    pick,
    share_of,
    span_of,
    spread,
)
from jittree._jit.memory import floats_at, read, size_of

# Rows that a kernel reads from a column at a time, so that they stay in the nearest cache.
BLOCK = 256
ALL_ROWS = np.empty(0, np.uint32)  # as `gather_part` takes them

STORAGE = {
    np.dtype(code): number
    for number, code in enumerate(["f8", "f4", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1"])
}
STORAGE[np.dtype(bool)] = STORAGE[np.dtype("u1")]

COLUMN = np.dtype(
    [
        ("address", "i8"),
        ("stride", "i8"),
        ("storage", "i8"),
        ("n_levels", "i8"),  # 0 for a numeric column
        # A categorical column stores codes, with -1 for missing. A code is its level, unless
        # `lookup[code + 1]` gives that.
        ("lookup", "i8"),
        ("lookup_size", "i8"),
        # With a grid, a value reads as the number of grid points below it.
        ("grid", "i8"),
        ("grid_size", "i8"),
    ]
)
Columns = Annotated[np.ndarray, span_of(COLUMN)]


class Table:
    """Features as kernels read them. A category reads as its level's number, and missing as NaN."""

    def __init__(self, columns: np.ndarray, n_rows: int, owners: list[Any]) -> None:
        self.columns, self.n_rows, self.n_features = columns, n_rows, len(columns)
        self._owners = owners  # keeps the memory that `columns` points at alive

    @classmethod
    def of_matrix(cls, matrix: np.ndarray) -> "Table":
        matrix = _readable(matrix)
        columns = np.zeros(matrix.shape[1], COLUMN)
        columns["address"] = np.arange(len(columns)) * matrix.strides[1] + matrix.ctypes.data
        columns["stride"] = matrix.strides[0]
        columns["storage"] = STORAGE[matrix.dtype]
        return cls(columns, len(matrix), [matrix])

    @classmethod
    def of_columns(cls, arrays: Sequence[np.ndarray]) -> "Table":
        arrays = [_readable(array) for array in arrays]
        fields = [(a.ctypes.data, a.strides[0], STORAGE[a.dtype], 0, 0, 0, 0, 0) for a in arrays]
        return cls(np.array(fields, COLUMN), len(arrays[0]), arrays)

    def set_levels(self, feature: int, n_levels: int) -> None:
        """Make a column of codes categorical."""
        self.columns["n_levels"][feature] = max(n_levels, 1)

    def set_lookup(self, feature: int, value_of_code: list[float]) -> None:
        lookup = np.array([np.nan, *value_of_code])
        self._owners.append(lookup)
        column = self.columns[feature]
        column["lookup"], column["lookup_size"] = lookup.ctypes.data, len(lookup)

    def on_grids(self, cuts: np.ndarray, sizes: np.ndarray) -> "Table":
        """The table with features rounded to the cells between the first `sizes` of their `cuts`.

        Cuts ascend, and infinity fills them up to a power of two. Size 0 leaves a feature as it is.
        """
        table = self.select(slice(None))
        table._owners.append(cuts)
        addresses = cuts.ctypes.data + cuts.strides[0] * np.arange(self.n_features)
        table.columns["grid"] = np.where(sizes > 0, addresses, 0)
        table.columns["grid_size"] = sizes
        return table

    def select(self, features: Any) -> "Table":
        return Table(self.columns[features].copy(), self.n_rows, list(self._owners))

    def values(
        self, feature: int, rows: np.ndarray | None = None, team: Team = ALONE
    ) -> np.ndarray:
        n_rows = self.n_rows if rows is None else len(rows)
        request = _Request(
            columns=self.columns,
            feature=feature,
            rows=ALL_ROWS if rows is None else rows,
            out=np.empty(n_rows),
            n_tasks=count_row_tasks(n_rows, team),
        )
        spread(team, _gather_stretch.address, request, request.n_tasks)
        return request.out


def count_row_tasks(n_rows: int, team: Team) -> int:
    """Tasks for a pass over all rows: enough that the last one keeps the others waiting little."""
    return 1 if team.size == 1 else max(min(32 * team.size, n_rows // (4 * BLOCK)), team.size)


def _readable(array: np.ndarray) -> np.ndarray:
    return array if array.dtype in STORAGE else array.astype(np.float64)


@inlined
def count_below(edges: Floats, size: int, value: float) -> int:
    """How many of the first `size - 1` edges are below the value. `size` is a power of two."""
    count, step = 0, size >> 1
    while step:
        count = pick(edges[count + step - 1] < value, count + step, count)
        step >>= 1
    return count


@helper
def _read_rows(number: Any, column: Any, rows: Indices, out: Floats) -> None:
    address, stride = column.address, column.stride
    for i in range(len(out)):
        out[i] = read(address + rows[i] * stride, number, 0)


@helper
def _read_run(number: Any, column: Any, first: int, out: Floats) -> None:
    address, stride = column.address + first * column.stride, column.stride
    if stride == size_of(number):  # a constant stride lets the loop vectorise
        for i in range(len(out)):
            out[i] = read(address, number, i)
    else:
        for i in range(len(out)):
            out[i] = read(address + i * stride, number, 0)


@inlined
def _read_stored(reader: Any, column: Any, where: Any, out: Floats) -> None:
    storage = column.storage
    if storage == 0:
        reader(np.float64, column, where, out)
    elif storage == 1:
        reader(np.float32, column, where, out)
    elif storage == 2:
        reader(np.int64, column, where, out)
    elif storage == 3:
        reader(np.int32, column, where, out)
    elif storage == 4:
        reader(np.int16, column, where, out)
    elif storage == 5:
        reader(np.int8, column, where, out)
    elif storage == 6:
        reader(np.uint64, column, where, out)
    elif storage == 7:
        reader(np.uint32, column, where, out)
    elif storage == 8:
        reader(np.uint16, column, where, out)
    else:
        reader(np.uint8, column, where, out)


@kernel
def _decode(columns: Columns, feature: int, out: Floats) -> None:
    column = columns[feature]
    if column.lookup:
        lookup = floats_at(column.lookup, column.lookup_size)
        for i in range(len(out)):
            out[i] = lookup[int(out[i]) + 1]
    elif column.n_levels:
        for i in range(len(out)):
            out[i] = out[i] if out[i] >= 0.0 else np.nan
    if column.grid:
        grid = floats_at(column.grid, column.grid_size)
        for i in range(len(out)):
            if not np.isnan(out[i]):
                out[i] = count_below(grid, len(grid), out[i])


@kernel
def gather(columns: Columns, feature: int, rows: Indices, out: Floats) -> None:
    """`out[i]` becomes the feature's value in row `rows[i]`."""
    _read_stored(_read_rows, columns[feature], rows, out[: len(rows)])
    _decode(columns, feature, out[: len(rows)])


@kernel
def gather_run(columns: Columns, feature: int, first: int, out: Floats) -> None:
    """Fill `out` with the feature's values from row `first` on."""
    _read_stored(_read_run, columns[feature], first, out)
    _decode(columns, feature, out)


@inlined
def gather_part(columns: Columns, feature: int, rows: Indices, first: int, out: Floats) -> None:
    """Fill `out` from `rows[first]` on. `rows` may be ALL_ROWS."""
    if len(rows):
        gather(columns, feature, rows[first : first + len(out)], out)
    else:
        gather_run(columns, feature, first, out)


class _Request(Bundle):
    columns: Columns
    feature: int
    rows: Indices
    out: Floats
    n_tasks: int


@kernel
def _gather_stretch(request: _Request, task: int, slot: int) -> None:
    start, stop = share_of(len(request.out), task, request.n_tasks)
    gather_part(request.columns, request.feature, request.rows, start, request.out[start:stop])
