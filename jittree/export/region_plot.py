"""A picture of what a tree predicts over the plane of two features."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.patches import Patch

from jittree._named import is_whole, require
from jittree.data.columns import CATEGORY, DATETIME, DURATION, NUMBER
from jittree.data.schema import Schema, as_features
from jittree.export.conditions import as_time
from jittree.export.fitted import check_model
from jittree.export.plot_labels import (
    N_CLASS_COLOURS,
    VALUE_COLOURS,
    class_colours,
    class_name,
    clipped,
    counted,
    tint,
)
from jittree.export.plot_style import plot_style

_MOST_CELLS, _MOST_POINTS, _MOST_TICKS = 300, 3000, 30


@plot_style()
def plot_regions(model: Any, X: Any, y: Any = None, features: Any = None, *, ax: Any = None) -> Any:
    """Draw the predictions over two features, with the rows of X on top, and return the axes.

    `features` are two names or positions, by default the most important. The others are held at
    their median or commonest level in X. `y` colours the rows.
    """
    check_model(model)
    schema, pair = model.schema_, _two_features(model, features)
    table = schema.encode(as_features(X), type(model).__name__)
    rows = np.arange(table.n_rows, dtype=np.uint32)
    if y is not None and len(y := np.ravel(y)) != len(rows):
        raise ValueError(f"X has {len(rows):,} rows, but y has {len(y):,}.")
    edges = [_cell_edges(model, f, table.values(f, rows)) for f in pair]
    predicted = _predict_cells(model, table, rows, pair, edges)

    ax = ax or plt.subplots(figsize=(6.8, 4.8), layout="constrained")[1]
    colour_of = _value_key(ax, predicted, y) if model.tree_.is_regression else _class_key(ax, model)
    cells = tint(colour_of(predicted), 1 if model.tree_.is_regression else 0.28)
    corners = [_on_axis(schema, f, own) for f, own in zip(pair, edges, strict=True)]
    ax.pcolormesh(*corners, cells.reshape(len(edges[1]) - 1, -1, 3), rasterized=True)

    random = np.random.default_rng(0)
    rows = np.sort(random.permutation(rows)[:_MOST_POINTS])
    points = []
    for f, axis in zip(pair, (ax.xaxis, ax.yaxis), strict=True):
        jitter = random.uniform(-0.3, 0.3, len(rows)) if schema.kind(f) == CATEGORY else 0
        points.append(_on_axis(schema, f, table.values(f, rows) + jitter))
        _label_axis(schema, f, axis)
    colours = "0.3" if y is None else colour_of(y[rows])
    ax.scatter(*points, c=colours, s=22 if len(rows) < 500 else 9, ec="white", lw=0.4)
    if schema.n_features > 2:
        others = counted(schema.n_features - 2, "other feature", "other features")
        ax.set_title(f"With {others} held at typical values", loc="left", size=9, color="0.35")
    return ax


def _two_features(model: Any, features: Any) -> list[int]:
    schema = model.schema_
    if schema.n_features < 2:
        raise ValueError("Regions need two features, and this model has one. Use plot_tree.")
    if features is None:
        return np.argsort(-model.feature_importances_, kind="stable")[:2].tolist()
    places = {schema.name(f): f for f in range(schema.n_features)}
    given = [] if isinstance(features, str) or not np.iterable(features) else features
    pair = [f if is_whole(f, 0) and f < schema.n_features else places.get(f, -1) for f in given]
    is_valid = len(pair) == len(set(pair)) == 2 and -1 not in pair
    require(is_valid, "features", features, "two different column names or positions")
    return pair


def _cell_edges(model: Any, feature: int, values: np.ndarray) -> np.ndarray:
    """Cells end at the tree's own thresholds, so borders are exact and thin regions show."""
    schema, tree = model.schema_, model.tree_
    if np.isnan(values).all():
        raise ValueError(f"{schema.describe(feature)} has no known values to plot.")
    if np.isinf(values).any():
        raise schema.infinity_error(feature)
    if schema.kind(feature) == CATEGORY:
        return np.arange(len(schema.levels[feature]) + 1) - 0.5
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.04 * ((high - low) or abs(low) or 1)
    low, high = low - margin, high + margin
    cuts = np.unique(tree.threshold[tree.feature == feature])
    cuts = cuts[(low < cuts) & (cuts < high)]
    if len(cuts) >= _MOST_CELLS:
        return np.linspace(low, high, _MOST_CELLS + 1)
    return np.concatenate(([low], cuts, [high]))


def _predict_cells(
    model: Any, table: Any, rows: np.ndarray, pair: list[int], edges: list[np.ndarray]
) -> np.ndarray:
    schema = model.schema_
    centres = [own[:-1] / 2 + own[1:] / 2 for own in edges]
    places = np.meshgrid(*(np.arange(len(own)) for own in centres))
    columns = {}
    for f in range(schema.n_features):
        if f in pair:
            values, at = centres[pair.index(f)], places[pair.index(f)]
        else:
            known = pd.Series(table.values(f, rows)).dropna()
            typical = known.mode().min() if schema.kind(f) == CATEGORY else known.median()
            values, at = np.array([typical]), np.zeros_like(places[0])
        decoded = pd.Series([_decoded(schema, f, value) for value in values])
        columns[schema.name(f)] = decoded.array.take(at.ravel())
    return model.predict(pd.DataFrame(columns))


def _decoded(schema: Schema, feature: int, value: float) -> Any:
    if schema.kind(feature) == NUMBER:
        return value
    if np.isnan(value):
        return None
    if schema.kind(feature) == CATEGORY:
        return schema.levels[feature][int(value)]
    return as_time(schema, feature, value)


def _on_axis(schema: Schema, feature: int, values: np.ndarray) -> np.ndarray:
    if schema.kind(feature) == DATETIME:
        return values.astype("datetime64[us]")
    return values / 1e6 if schema.kind(feature) == DURATION else values


def _label_axis(schema: Schema, feature: int, axis: Any) -> None:
    kind = schema.kind(feature)
    axis.set_label_text(clipped(schema.name(feature)) + (" (s)" if kind == DURATION else ""))
    if kind == DATETIME:
        axis.axis_date(schema.times[feature][1])
    if kind == CATEGORY:
        levels = schema.levels[feature]
        ticks = range(0, len(levels), len(levels) // _MOST_TICKS + 1)
        axis.set_ticks(ticks, [clipped(levels[tick], 24) for tick in ticks])
    if kind in (CATEGORY, DATETIME) and axis.axis_name == "x":
        plt.setp(axis.get_ticklabels(), rotation=30, ha="right", rotation_mode="anchor")


def _class_key(ax: Any, model: Any) -> Any:
    """Add a legend, and return the function that colours labels."""
    classes = pd.Index(model.classes_)
    palette = np.vstack([class_colours(len(classes)), [0.3] * 3])  # the last is for unknown labels
    names = [class_name(label) for label in classes[:N_CLASS_COLOURS]]
    keys = [Patch(color=colour) for colour in palette[: len(names)]]
    legend = ax.legend(keys, [""] * len(keys), loc="upper left", bbox_to_anchor=(1, 1))
    # Set afterwards, since legends may drop a label that starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    return lambda labels: palette[classes.get_indexer(labels)]


def _value_key(ax: Any, predicted: np.ndarray, y: Any) -> Any:
    """Add a colour bar, and return the function that colours values."""
    values = np.concatenate([predicted, [] if y is None else y.astype(float)])
    scale = plt.cm.ScalarMappable(Normalize(np.nanmin(values), np.nanmax(values)), VALUE_COLOURS)
    ax.figure.colorbar(scale, ax=ax, label="Prediction")
    return lambda own: scale.to_rgba(own.astype(float))
