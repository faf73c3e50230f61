"""Short text and colours for pictures, where room is scarce."""

import math
import re
import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps

from jittree.export.conditions import Condition, format_operand

VALUE_COLOURS = colormaps["viridis"]
N_CLASS_COLOURS = 20
_LINE, _LISTED_CHARACTERS = 24, 56
_TIE = "\N{NO-BREAK SPACE}"  # keeps words on one line, until they are wrapped
_UNDRAWABLE = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # by fonts, or in SVG
_SIGNS = {"<=": "≤", ">=": "≥"}


def class_colours(n_classes: int) -> np.ndarray:
    """[class, rgb]: ten strong colours, then their pale partners, then the same again."""
    pairs = colormaps["tab20"](np.arange(N_CLASS_COLOURS))[:, :3]
    return np.resize(np.vstack([pairs[::2], pairs[1::2]]), (n_classes, 3))


def tint(colours: Any, strength: float) -> np.ndarray:
    return 1 - strength * (1 - np.asarray(colours)[..., :3])


def clipped(label: Any, length: int = 2 * _LINE) -> str:
    """One line that keeps both ends, since long names often differ only in a suffix."""
    text = _UNDRAWABLE.sub(lambda found: ascii(found[0])[1:-1], " ".join(str(label).splitlines()))
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"


def wrapped(text: str) -> str:
    return textwrap.fill(text, _LINE, break_on_hyphens=False).replace(_TIE, " ")


def class_name(label: Any) -> str:
    # A bare number would read as a count or a value.
    is_number = isinstance(label, int | float | np.number) and not isinstance(label, bool)
    return f"class {label}" if is_number else clipped(label)


def counted(count: float, one: str, many: str) -> str:
    text = f"{count:,.{1 if count < 100 else 0}f}".removesuffix(".0")
    return f"{text} {one if text == '1' else many}"


def short_number(number: float, digits: int = 4) -> str:
    """Rounded to significant digits, but never before the first decimal."""
    if 1 <= abs(number) < 1e15:
        digits = max(digits, len(str(int(abs(number)))) + 1)
    return f"{number:.{digits}g}"


def _short_cut(cut: Any) -> str:
    if not isinstance(cut, float):
        return format_operand(cut)
    text = short_number(cut, 6)
    return text if math.isclose(float(text), cut, rel_tol=1e-15) else f"~{short_number(cut)}"


def short_list(labels: tuple[Any, ...]) -> str:
    """The first few labels, and a count of the rest."""
    names = [clipped(label) for label in labels[:_LISTED_CHARACTERS]]
    names = [name.replace(" ", _TIE) if len(name) < _LINE else name for name in names]
    n_fit = max(1, int((np.cumsum([len(name) + 2 for name in names]) <= _LISTED_CHARACTERS).sum()))
    if len(labels) <= n_fit + 1:
        return ", ".join(names)
    return f"{', '.join(names[:n_fit])} +{len(labels) - n_fit:,}{_TIE}more"


def edge_label(condition: Condition) -> str:
    """A condition without its feature, which the node above names."""
    operator, operand = condition.operator, condition.operand
    if operand is None:
        return operator
    if isinstance(operand, tuple):
        return ("" if operator == "in" else "not ") + short_list(operand)
    return f"{_SIGNS.get(operator, operator)} {_short_cut(operand)}"
