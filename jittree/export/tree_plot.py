"""A picture of a fitted tree."""

from io import StringIO
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from jittree._named import is_whole, require, require_limit
from jittree.export.fitted import check_model
from jittree.export.plot_style import plot_style
from jittree.export.tree_cards import cards_of
from jittree.export.tree_drawing import TreeDrawing

_DEFAULT_LEAVES, _DEFAULT_BRANCHES = 16, 8
_MOST_INCHES = 120  # beyond this a bitmap takes too much memory, so the picture shrinks


@plot_style()
def plot_tree(
    model: Any,
    *,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    max_branches: int = _DEFAULT_BRANCHES,
    ax: Any = None,
) -> Any:
    """Draw the tree and return the axes. Without `ax`, the figure is sized to fit it.

    `max_depth` and `max_leaves` limit what is drawn; with neither, the picture has up to 16
    leaves. A split with more than `max_branches` branches shows its smallest ones as one.
    """
    drawing = _drawing(model, max_depth, max_leaves, max_branches)
    if ax is None:
        import matplotlib.pyplot as plt  # not at the top, since tree_svg must leave it alone

        ax = _fitted_axes(plt.figure, drawing)
    drawing.draw(ax)
    return ax


@plot_style()
def tree_svg(model: Any) -> str:
    """The default picture as an SVG document, made without pyplot."""
    drawing, svg = _drawing(model, None, None, _DEFAULT_BRANCHES), StringIO()
    drawing.draw(ax := _fitted_axes(Figure, drawing))
    # With no date and no random names, a notebook's output changes only when the tree does.
    with rc_context({"svg.hashsalt": "jittree"}):
        ax.figure.savefig(svg, format="svg", facecolor="white", metadata={"Date": None})
    return svg.getvalue()


def _drawing(
    model: Any, max_depth: int | None, max_leaves: int | None, max_branches: int
) -> TreeDrawing:
    check_model(model)
    require_limit("max_depth", max_depth, 0)
    require_limit("max_leaves", max_leaves, 1)
    require(is_whole(max_branches, 2), "max_branches", max_branches, "a whole number from 2")
    if max_depth is None and max_leaves is None:
        max_leaves = _DEFAULT_LEAVES
    return TreeDrawing(model, cards_of(model, max_depth, max_leaves, max_branches))


def _fitted_axes(make_figure: Any, drawing: TreeDrawing) -> Any:
    inches = drawing.size / max(72, drawing.size.max() / _MOST_INCHES)
    return make_figure(figsize=tuple(inches), layout="none").add_axes((0, 0, 1, 1))
