"""The rows of a finished study, and the tables that follow from them."""

from collections import defaultdict
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from jittree.study.analysis import Analysis
from jittree.study.effects import Factorial, cross_factors
from jittree.study.metrics import COSTS, HIGHER_IS_BETTER, IN_TARGET_UNITS, METRICS
from jittree.study.ranking import Ranking, corrected_t_tests, rank_methods
from jittree.study.report.page import write_report
from jittree.study.summary import summarize


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    rows: pd.DataFrame  # one per dataset, fold and method
    datasets: pd.DataFrame  # facts about each dataset, indexed by name
    protocol: str
    settings: dict[str, Any] = field(default_factory=dict)  # what is needed to repeat the study

    @property
    def tasks(self) -> list[str]:
        return [task for task in METRICS if task in self.datasets["task"].to_numpy()]

    @property
    def failures(self) -> pd.DataFrame:
        """The rows whose fit or prediction raised an exception."""
        return self.rows[self.rows["failure"].notna()]

    def rows_of(self, task: str) -> pd.DataFrame:
        return self.rows[self.rows["task"] == task]

    def scores(self, metric: str | None = None, task: str | None = None) -> pd.DataFrame:
        """Means over the folds, datasets by methods.

        A method that failed on any fold has no score, since the other folds may be the easy ones.
        """
        metric, task = self._choose(metric, task)
        rows = self.rows_of(task)
        cells = rows.groupby(["dataset", "method"])
        means = cells[metric].mean().where(cells["failure"].count() == 0).unstack()
        return means.loc[rows["dataset"].unique(), rows["method"].unique()]

    def ranking(
        self, metric: str | None = None, task: str | None = None, alpha: float = 0.05
    ) -> Ranking:
        """Rank the methods over the datasets, by default on error or RMSE."""
        metric, task = self._choose(metric, task)
        scores = self._comparable_scores(metric, task)
        return rank_methods(scores, higher_is_better=metric in HIGHER_IS_BETTER, alpha=alpha)

    def levels(self, task: str | None = None) -> pd.DataFrame:
        """Methods by factors. Baselines have no levels, and are not listed."""
        _, task = self._choose(None, task)
        methods = self.rows_of(task).drop_duplicates("method").set_index("method", drop=False)
        factors = methods.loc[:, "method":"train_rows"].iloc[:, 1:-1]
        return factors.dropna(axis="columns", how="all").dropna()

    def factorial(self, metric: str | None = None, task: str | None = None) -> Factorial:
        """The scores by dataset and level of each factor."""
        metric, task = self._choose(metric, task)
        return cross_factors(self._comparable_scores(metric, task), self.levels(task))

    def effects(self, metric: str | None = None, task: str | None = None) -> pd.DataFrame:
        """Each level's mean difference from its dataset's mean, and a 95% interval for that."""
        return self.factorial(metric, task).effects()

    def factor_tests(self, metric: str | None = None, task: str | None = None) -> pd.DataFrame:
        """Each factor's and each pair's share of the variance within datasets, and its test."""
        return self.factorial(metric, task).tests()

    def t_tests(self, dataset: str, metric: str | None = None) -> pd.DataFrame:
        """The corrected resampled t-test of each pair of methods on one dataset, best first."""
        if dataset not in self.datasets.index:
            raise ValueError(f"dataset must be one of {list(self.datasets.index)}; got {dataset!r}")
        metric, task = self._choose(metric, str(self.datasets.at[dataset, "task"]))
        rows = self.rows[self.rows["dataset"] == dataset]
        scored = self.scores(metric, task).T[dataset].dropna().index
        folds = rows.pivot(index=["repeat", "fold"], columns="method", values=metric)
        return corrected_t_tests(
            folds[scored].dropna(),
            rows["test_rows"].sum() / rows["train_rows"].sum(),
            higher_is_better=metric in HIGHER_IS_BETTER,
        )

    def identical_methods(self, task: str | None = None) -> list[list[str]]:
        """Groups of methods that grew the same tree on every fold of every dataset."""
        _, task = self._choose(None, task)
        groups = defaultdict(list)
        for method, trees in self.rows_of(task).groupby("method", sort=False)["fingerprint"]:
            if trees.notna().any():
                groups[tuple(trees.fillna(""))].append(str(method))
        return [methods for methods in groups.values() if len(methods) > 1]

    def summary(self, metric: str | None = None, alpha: float = 0.05) -> str:
        """The findings as text. A task that `metric` does not apply to is ranked on its default."""
        return summarize(self._analyses(metric, alpha))

    def write_report(
        self, folder: str | PathLike[str], metric: str | None = None, alpha: float = 0.05
    ) -> Path:
        """Write report.html, its figures and tables, and the rows. Return the page's path."""
        return write_report(self, self._analyses(metric, alpha), Path(folder).expanduser())

    def __repr__(self) -> str:
        return self.summary()

    def _analyses(self, metric: str | None, alpha: float) -> list[Analysis]:
        chosen = metrics_by_task(metric, self.tasks)
        return [Analysis(self, task, chosen[task], alpha) for task in chosen]

    def _comparable_scores(self, metric: str, task: str) -> pd.DataFrame:
        """Differences are compared across datasets, so they need one scale."""
        scores = self.scores(metric, task)
        if metric in IN_TARGET_UNITS:
            return scores.div(self.datasets["target_sd"][scores.index], axis="index")
        return scores

    def _choose(self, metric: str | None, task: str | None) -> tuple[str, str]:
        if task is not None and task not in self.tasks:
            raise ValueError(f"task must be {' or '.join(self.tasks)} in this study; got {task!r}")
        chosen = metrics_by_task(metric, [task] if task else self.tasks)
        tasks = [each for each in chosen if metric in (None, chosen[each])]
        if len(tasks) > 1:
            raise ValueError(
                "this study has both tasks: pass task='classification' or 'regression'"
            )
        return chosen[tasks[0]], tasks[0]


def metrics_by_task(metric: str | None, tasks: list[str]) -> dict[str, str]:
    """What to rank each task on: `metric` where it applies, and elsewhere the task's default."""
    known = [name for task in tasks for name in METRICS[task]] + list(COSTS)
    if metric is not None and metric not in known:
        raise ValueError(f"metric must be one of {', '.join(known)}; got {metric!r}")
    return {
        task: metric if metric and metric in METRICS[task] + COSTS else METRICS[task][0]
        for task in tasks
    }
