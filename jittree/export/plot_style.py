"""The look that all plots share, in which users' text is drawn as it was typed."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING

from jittree.data.writing import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Malgun Gothic",
)


@contextmanager
def plot_style() -> Iterator[None]:
    """Text made in this block is never read as mathematics, and can use an installed CJK font."""
    from matplotlib import font_manager, rc_context

    # Matplotlib logs a warning for every label that names a font it does not have.
    installed = set(font_manager.get_font_names())
    style = {
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "font.family": ["DejaVu Sans", *(font for font in _CJK_FONTS if font in installed)],
        "font.size": 9,
        "pdf.fonttype": 42,  # TrueType, since journals refuse the default, Type 3
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    with rc_context(style):
        yield


def save_figure(figure: "Figure", path: str | PathLike[str]) -> None:
    """Save in the format of the suffix, cropped or widened to fit the labels."""
    # Some tick labels are made only when the figure is drawn.
    with plot_style(), atomic_write(path) as draft:
        figure.savefig(draft, bbox_inches="tight")
