"""The random criterion, against which the others show their worth."""

from jittree._jit import Kernel, inlined, kernel
from jittree._jit.lanes import Lanes, load
from jittree.criteria.arithmetic import next_random
from jittree.criteria.base import CRITERIA, Criterion
from jittree.criteria.classification import gini
from jittree.criteria.sheet import Impurity, Sheet, Split


@inlined
def _draw(sheet: Sheet) -> float:
    sheet.seed = next_random(sheet.seed)
    return sheet.seed / 2.0**63


@inlined
def random_score(split: Split, _: Impurity) -> Lanes:
    for lane in range(split.n_lanes):
        split.sheet.prices[lane] = _draw(split.sheet)
    return load(split.sheet.prices, 0)


@kernel
def _draw_again(sheet: Sheet) -> None:
    """The best of many draws would favour features with many cuts."""
    sheet.best = _draw(sheet)


@CRITERIA.add
class Random(Criterion):
    """Any feature that can split, with equal chances, then any of its splits. Ignores labels."""

    name, ignores_labels = "random", True
    impurity, formula = gini, random_score

    def is_convex(self, n_classes: int) -> bool:
        return False

    def finisher(self) -> Kernel:
        return _draw_again
