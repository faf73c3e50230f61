"""The encoded table: where each column lies in the user's memory, and how to read it as float64.

Columns are never copied. `gather` is the only kernel that sees their type and stride, so every
other kernel is compiled once for all inputs.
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
    span_of,
    spread,
)
from jittree._jit.memory import floats_at, read

# Rows that a kernel reads from a column at a time, so that they stay in the nearest cache.
BLOCK = 256
CONSECUTIVE = np.arange(BLOCK, dtype=np.uint32)
_STRETCH = 64 * BLOCK  # the rows that a thread takes at a time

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
        # A categorical column stores codes, with -1 for missing. `lookup[code + 1]` is the level.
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

    def set_levels(self, feature: int, level_of_code: np.ndarray, n_levels: int) -> None:
        """Make a column of codes categorical. A level of -1 reads as missing."""
        self.set_lookup(feature, np.where(level_of_code < 0, np.nan, level_of_code))
        self.columns["n_levels"][feature] = max(n_levels, 1)

    def set_lookup(self, feature: int, value_of_code: np.ndarray) -> None:
        lookup = np.concatenate(([np.nan], value_of_code))
        self._owners.append(lookup)
        column = self.columns[feature]
        column["lookup"], column["lookup_size"] = lookup.ctypes.data, len(lookup)

    def on_grids(self, cuts: np.ndarray) -> "Table":
        """The table with each numeric feature rounded to the cells between its row of `cuts`.

        A row ascends, and infinity fills it up to the power of two that `count_below` needs.
        """
        table = self.select(slice(None))
        table._owners.append(cuts)
        addresses = cuts.ctypes.data + cuts.strides[0] * np.arange(self.n_features)
        table.columns["grid"] = np.where(self.columns["n_levels"] == 0, addresses, 0)
        table.columns["grid_size"] = cuts.shape[1]
        return table

    def select(self, features: Any) -> "Table":
        return Table(self.columns[features].copy(), self.n_rows, list(self._owners))

    def values(
        self, feature: int, rows: np.ndarray | None = None, team: Team = ALONE
    ) -> np.ndarray:
        request = _Request(
            columns=self.columns,
            feature=feature,
            rows=CONSECUTIVE if rows is None else rows,
            is_subset=rows is not None,
            out=np.empty(self.n_rows if rows is None else len(rows)),
        )
        spread(team, _gather_stretch.address, request, -(-len(request.out) // _STRETCH))
        return request.out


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
def _read_as(number: Any, address: int, stride: int, rows: Indices, out: Floats) -> None:
    for i in range(len(rows)):
        out[i] = read(address + rows[i] * stride, number)


@kernel
def gather(columns: Columns, feature: int, first: int, rows: Indices, out: Floats) -> None:
    """`out[i]` becomes the feature's value in row `first + rows[i]`."""
    column = columns[feature]
    stride, storage = column.stride, column.storage
    address = column.address + first * stride
    if storage == 0:
        _read_as(np.float64, address, stride, rows, out)
    elif storage == 1:
        _read_as(np.float32, address, stride, rows, out)
    elif storage == 2:
        _read_as(np.int64, address, stride, rows, out)
    elif storage == 3:
        _read_as(np.int32, address, stride, rows, out)
    elif storage == 4:
        _read_as(np.int16, address, stride, rows, out)
    elif storage == 5:
        _read_as(np.int8, address, stride, rows, out)
    elif storage == 6:
        _read_as(np.uint64, address, stride, rows, out)
    elif storage == 7:
        _read_as(np.uint32, address, stride, rows, out)
    elif storage == 8:
        _read_as(np.uint16, address, stride, rows, out)
    else:
        _read_as(np.uint8, address, stride, rows, out)
    if column.lookup:
        lookup = floats_at(column.lookup, column.lookup_size)
        for i in range(len(rows)):
            out[i] = lookup[int(out[i]) + 1]
    if column.grid:
        grid = floats_at(column.grid, column.grid_size)
        for i in range(len(rows)):
            if not np.isnan(out[i]):
                out[i] = count_below(grid, len(grid), out[i])


@inlined
def rows_from(job: Any, first: int) -> tuple[int, Indices]:
    """A job's rows from the `first` on, as `gather` takes them.

    `job.rows` lists them if `job.is_subset`. Otherwise it is CONSECUTIVE, and they are all rows.
    """
    return (0, job.rows[first:]) if job.is_subset else (first, job.rows)


class _Request(Bundle):
    columns: Columns
    feature: int
    rows: Indices
    is_subset: bool
    out: Floats


@kernel
def _gather_stretch(request: _Request, stretch: int, slot: int) -> None:
    stop = min((stretch + 1) * _STRETCH, len(request.out))
    for first in range(stretch * _STRETCH, stop, BLOCK):
        out = request.out[first : first + BLOCK]
        offset, rows = rows_from(request, first)
        gather(request.columns, request.feature, offset, rows[: len(out)], out)
