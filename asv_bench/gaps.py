"""Time every method on every awkward table, and rank the gaps.

A cell is a fit's time over that of the plain fit on the same table: Gini for a classifier, and
squared error for a regressor. The plain fits are set against scikit-learn's.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, is_regressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import jittree
from jittree import TreeClassifier, TreeRegressor, criteria, pruning

from .benchmarks.awkward import TABLES, Case
from .benchmarks.stopwatch import fastest_run
from .benchmarks.workloads import N_THREADS
from .commands import choose_rows, print_header, print_line
from .peers.encoding import with_category_codes

DEPTH = 12
BUDGET_SECONDS = 0.1
N_RANKED = 12
PRESETS = ("ID3Classifier", "C45Classifier", "CARTClassifier", "CARTRegressor")
SETTINGS = {
    "missing": ["fractional", "surrogate"],
    "categorical_split": ["one_vs_rest", "multiway"],
    "min_samples_leaf": [50],
    "max_leaf_nodes": [32],
    "max_features": ["sqrt"],
    "max_bins": [64],
    "class_weight": ["balanced"],
}


class Method(NamedTuple):
    name: str
    model: BaseEstimator


def _methods() -> Iterator[Method]:
    for name in criteria.names("classification")[1:]:
        yield Method(f"criterion={name}", TreeClassifier(criterion=name))
    for name in criteria.names("regression")[1:]:
        yield Method(f"criterion={name}", TreeRegressor(criterion=name))
    for key, values in {"pruning": pruning.names("classification"), **SETTINGS}.items():
        for value in values:
            yield Method(f"{key}={value}", TreeClassifier(**{key: value}))
    for name in PRESETS:
        yield Method(name, getattr(jittree, name)())


def _seconds(model: BaseEstimator, case: Case) -> float:
    # Poisson takes no negative target.
    y = abs(case.quantity) if is_regressor(model) else case.classes
    model.set_params(max_depth=DEPTH)
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=N_THREADS)
    return fastest_run(partial(model.fit, case.X, y, case.weights), BUDGET_SECONDS)[0]


def _compile(model: BaseEstimator) -> None:
    _seconds(model, TABLES["200 classes"](2_000))


def _print_row(name: str, figures: dict[str, Any]) -> None:
    print_line([name, *(f"{figure:.3g}" for figure in figures.values())])


def _plain_seconds(ours: BaseEstimator, peer: BaseEstimator, cases: dict[str, Case]) -> dict:
    _compile(ours)
    seconds = {name: _seconds(ours, case) for name, case in cases.items()}
    _print_row(f"{ours.criterion}, ms", {name: 1e3 * own for name, own in seconds.items()})
    coded = {name: case._replace(X=with_category_codes(case.X)) for name, case in cases.items()}
    ratios = {name: _seconds(peer, case) / seconds[name] for name, case in coded.items()}
    _print_row(f"{ours.criterion}, times scikit-learn's speed", ratios)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m asv_bench.gaps", description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    methods, arguments = choose_rows(parser, list(_methods()))
    cases = {name: TABLES[name](arguments.rows) for name in arguments.tables}
    print_header(["Fit", *cases])
    plain = {
        False: _plain_seconds(TreeClassifier(), DecisionTreeClassifier(), cases),
        True: _plain_seconds(TreeRegressor(), DecisionTreeRegressor(), cases),
    }
    gaps = {}
    for name, model in methods:
        _compile(model)
        baseline = plain[is_regressor(model)]
        ratios = {table: _seconds(model, case) / baseline[table] for table, case in cases.items()}
        _print_row(name, ratios)
        gaps |= {f"{name} on {table}": ratio for table, ratio in ratios.items()}
    print("\nThe widest gaps:")
    for cell in sorted(gaps, key=gaps.__getitem__, reverse=True)[:N_RANKED]:
        print(f"{gaps[cell]:6.1f}  {cell}")


if __name__ == "__main__":
    main()
