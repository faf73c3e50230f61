"""A picture of how much each feature matters to a tree."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from jittree._named import is_whole, require
from jittree.export.fitted import check_model
from jittree.export.plot_labels import clipped
from jittree.export.plot_style import plot_style


@plot_style()
def plot_importances(model: Any, *, max_features: int = 20, ax: Any = None) -> Any:
    """Draw `feature_importances_`, largest first, and return the axes.

    Features beyond `max_features`, and those of no importance, share the last bar.
    """
    check_model(model)
    shares = model.feature_importances_
    require(is_whole(max_features, 1), "max_features", max_features, "a whole number from 1")
    order = np.argsort(-shares, kind="stable")
    n_shown = min(max_features, int(np.count_nonzero(shares)))
    n_shown += n_shown == len(shares) - 1  # a lone feature may as well be named
    shown, others = order[:n_shown], order[n_shown:]
    bars = [(clipped(model.schema_.name(int(f))), shares[f], "tab:blue") for f in shown]
    if len(others):
        bars.append((f"{len(others):,} other features", shares[others].sum(), "0.7"))
    names, lengths, colours = zip(*bars, strict=True)
    ax = ax or plt.subplots(figsize=(6.4, 0.9 + 0.26 * len(bars)), layout="constrained")[1]
    drawn = ax.barh(range(len(bars)), lengths, height=0.7, color=colours, tick_label=names)
    ax.bar_label(drawn, fmt="{:.1%}", padding=3)
    ax.set(xlim=(0, 1.12 * max(lengths) or 1), ylim=(len(bars) - 0.4, -0.6))
    ax.set_xlabel("Share of the fall in impurity")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.tick_params(axis="y", length=0)
    return ax
