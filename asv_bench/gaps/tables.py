"""Tables that each differ from a plain one in one way. None shares the headline's generator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

N_FEATURES = 20


class Case(NamedTuple):
    X: np.ndarray | pd.DataFrame
    quantity: np.ndarray  # The regression target. Classes are cut from it.
    weights: np.ndarray | None = None
    class_edges: tuple[float, ...] = (0.5,)  # As quantiles.

    @property
    def classes(self) -> np.ndarray:
        return np.quantile(self.quantity, self.class_edges).searchsorted(self.quantity)


def _rng() -> np.random.Generator:
    return np.random.default_rng(1)


def plain(n_rows: int, n_features: int = N_FEATURES) -> Case:
    """Uniform float64 columns, with Friedman's first function of five of them, plus noise."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_features))
    a, b, c, d, e = X.T[:5]
    signal = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return Case(X, signal + rng.normal(scale=3, size=n_rows))


def _with_features(change: Callable[[np.ndarray], np.ndarray | pd.DataFrame]) -> Callable:
    def make(n_rows: int) -> Case:
        case = plain(n_rows)
        return case._replace(X=change(case.X))

    return make


def _with_classes(*edges: float) -> Callable:
    return lambda n_rows: plain(n_rows)._replace(class_edges=edges)


def _as_levels(X: np.ndarray, n_levels: int, n_columns: int, dtype: str) -> pd.DataFrame:
    """Shuffled names hide the order that the levels were cut in."""
    names = _rng().permutation(n_levels).astype(str)
    frame = pd.DataFrame(X).add_prefix("x")
    for column in range(0, 3 * n_columns, 3):
        codes = (X[:, column] * n_levels).astype(int)
        frame[f"x{column}"] = pd.Series(names[codes], dtype=dtype)
    return frame


def _heavy_tails(n_rows: int) -> Case:
    case = plain(n_rows)
    return Case(case.X**-3, case.quantity + _rng().standard_cauchy(n_rows))


def _sorted_rows(n_rows: int) -> Case:
    case = plain(n_rows)
    order = case.quantity.argsort()
    case.X[:, -1] = case.quantity + _rng().normal(scale=5, size=n_rows)
    return Case(case.X[order], case.quantity[order])


def _wide(n_rows: int) -> Case:
    n_kept = max(n_rows // 200, 30)
    return plain(n_kept, n_rows * N_FEATURES // n_kept)


TABLES: dict[str, Callable[[int], Case]] = {
    "plain": plain,
    "frame": _with_features(lambda X: pd.DataFrame(X, copy=True)),
    "tails": _heavy_tails,
    "ties": _with_features(lambda X: X.round(1)),
    "sorted": _sorted_rows,
    "noise": lambda n_rows: plain(n_rows)._replace(quantity=_rng().normal(size=n_rows)),
    "rare": _with_classes(0.99),
    "weights": lambda n_rows: plain(n_rows)._replace(weights=_rng().lognormal(size=n_rows)),
    "holes": _with_features(lambda X: np.where(_rng().random(X.shape) < 0.1, np.nan, X)),
    "wide": _wide,
    "text": _with_features(lambda X: _as_levels(X, 10, 6, "str")),
    "levels": _with_features(lambda X: _as_levels(X, len(X) // 20, 2, "category")),
    "10 classes": _with_classes(*np.arange(1, 10) / 10),
    "200 classes": _with_classes(*np.arange(1, 200) / 200),
}
