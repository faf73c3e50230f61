"""What each factor of a study does to the score, with datasets as blocks."""

from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
from scipy import stats

from jittree.study.ranking import TIE_DECIMALS


@dataclass(frozen=True, eq=False)
class Factorial:
    """A score for every combination of levels on every dataset."""

    scores: pd.Series  # indexed by dataset and then each factor, in the order of their product
    left_out: list[str]  # the datasets and levels dropped for missing scores

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each factor that has more than one."""
        index = self.scores.index
        levels = {str(factor): list(index.unique(factor)) for factor in index.names[1:]}
        return {factor: names for factor, names in levels.items() if len(names) > 1}

    @property
    def n_datasets(self) -> int:
        return len(self.scores.index.unique("dataset"))

    def means(self, factor: str) -> pd.DataFrame:
        """Datasets by levels, averaged over the other factors."""
        if factor not in self.levels:
            raise ValueError(f"factor must be one that varies, {list(self.levels)}; got {factor!r}")
        means = self.scores.groupby(["dataset", factor], sort=False).mean()
        return means.unstack()[self.levels[factor]]

    def effects(self) -> pd.DataFrame:
        records = []
        for factor, levels in self.levels.items():
            differences = pd.DataFrame(self._term((factor,)), columns=levels)
            margins = stats.t.ppf(0.975, self.n_datasets - 1) * differences.sem()
            for level, effect in differences.mean().items():
                margin = margins[level]
                records.append((factor, level, effect, effect - margin, effect + margin))
        return pd.DataFrame(records, columns=["factor", "level", "effect", "low", "high"])

    def tests(self) -> pd.DataFrame:
        terms = [*combinations(self.levels, 1), *combinations(self.levels, 2)]
        return pd.DataFrame(
            [(" x ".join(term), *self._test(term)) for term in terms],
            columns=["factor", "share", "f", "df", "df_error", "epsilon", "p_value"],
        )

    def _term(self, factors: tuple[str, ...]) -> np.ndarray:
        """A row per dataset: the part of its scores that needs all of `factors` to explain."""
        part = self.scores.to_numpy().reshape(self.n_datasets, *map(len, self.levels.values()))
        for axis, factor in enumerate(self.levels, start=1):
            mean = part.mean(axis=axis, keepdims=True)
            part = part - mean if factor in factors else mean
        return part.reshape(self.n_datasets, -1)

    def _test(self, factors: tuple[str, ...]) -> tuple[float, ...]:
        """Repeated-measures analysis of variance, with Greenhouse and Geisser's correction."""
        part, n = self._term(factors), self.n_datasets
        df = prod(len(self.levels[factor]) - 1 for factor in factors)
        if not part.round(TIE_DECIMALS).any():
            return 0, np.nan, df, df * (n - 1), np.nan, np.nan
        mean = part.mean(axis=0)
        share = np.square(mean).mean() / self.scores.groupby("dataset").var(ddof=0).mean()
        residuals = part - mean
        if not residuals.round(TIE_DECIMALS).any():
            # One dataset, or copies of it: there is no spread to judge the effect against.
            return share, np.nan, df, df * (n - 1), np.nan, np.nan
        products = residuals @ residuals.T
        f = n * (n - 1) * np.square(mean).sum() / np.trace(products)
        epsilon = np.trace(products) ** 2 / (df * np.square(products).sum())
        p_value = stats.f.sf(f, epsilon * df, epsilon * df * (n - 1))
        return share, f, df, df * (n - 1), epsilon, p_value


def cross_factors(scores: pd.DataFrame, levels: pd.DataFrame) -> Factorial:
    """Arrange `scores` (datasets by methods) by `levels` (methods by factors).

    While there are gaps, the level or dataset with the largest share of them is left out.
    """
    axes = {"dataset": scores.index, **{factor: levels[factor].unique() for factor in levels}}
    cells = levels.reset_index().merge(scores.index.to_frame(name="dataset"), how="cross")
    cells["score"] = scores.loc[:, levels.index].to_numpy().ravel(order="F")
    grid = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    cells = grid.merge(cells, how="left", on=list(axes))
    left_out = []
    while (gaps := cells["score"].isna()).any():
        # Levels come first, so that a tie costs a level and not a dataset.
        shares = pd.concat({axis: gaps.groupby(cells[axis]).mean() for axis in reversed(axes)})
        axis, name = shares.idxmax()
        cells = cells[cells[axis] != name]
        left_out.append(f"{axis} {name}")
    return Factorial(cells.set_index(list(axes))["score"], left_out)
