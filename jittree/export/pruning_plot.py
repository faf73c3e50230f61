"""A picture of the path along which a pruner chose its strength."""

from typing import Any

import matplotlib.pyplot as plt

from jittree.export.fitted import check_model
from jittree.export.plot_style import plot_style


@plot_style()
def plot_pruning_path(model: Any, ax: Any = None) -> Any:
    """Plot training and held-out error against the number of leaves, and return the axes.

    Where the size does not tell the strengths apart, as in shrinkage, they are the x axis.
    """
    check_model(model)
    path = model.pruning_path_
    ax = ax or plt.subplots(figsize=(6.4, 4), layout="constrained")[1]
    if path["leaves"].nunique() > len(path) / 2:
        x = path["leaves"].to_numpy()
        ax.set(xlabel="Leaves", xscale="log" if x.max() > 30 else "linear")
        ax.xaxis.set_major_formatter("{x:,.10g}")
    else:
        x = path.index.to_numpy()
        ax.set_xlabel("Strength")
        ticks = x[:: len(x) // 10 + 1]
        ax.set_xticks(ticks, [f"{strength:.3g}" for strength in path["strength"][ticks]])
    style = {"marker": "o" if len(path) <= 40 else None, "markersize": 4}
    ax.plot(x, path["training_error"], color="0.5", label="Training", **style)
    error, spread = path["held_out_error"], path["held_out_se"]
    if error.notna().any():
        (line,) = ax.plot(x, error, label="Held out, ± 1 SE", **style)
        ax.fill_between(x, error - spread, error + spread, color=line.get_color(), alpha=0.2, lw=0)
    chosen = int(path["chosen"].argmax())
    label = f"Chosen: strength {path['strength'][chosen]:.3g}, {path['leaves'][chosen]:,} leaves"
    ax.axvline(x[chosen], color="tab:red", linestyle="--", linewidth=1, label=label)
    ax.set_ylabel("Error")
    ax.legend()
    return ax
