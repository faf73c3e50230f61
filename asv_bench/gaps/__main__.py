"""Time every method and interface on every awkward table, and rank the gaps.

A cell is a time over that of the plain fit on the same table: Gini's, or squared error's for a
regressor. The plain fits are set against scikit-learn's.
"""

import argparse
from functools import partial

from sklearn.base import BaseEstimator
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from jittree import TreeClassifier, TreeRegressor

from ..benchmarks.stopwatch import fastest_run
from ..commands import choose_rows, print_header, print_line
from ..peers.encoding import with_category_codes
from . import fits, interfaces
from .fits import Row, fitting
from .tables import TABLES, Case

BUDGET_SECONDS = 0.15
N_RANKED = 12


def _seconds(row: Row, cases: dict[str, Case]) -> dict[str, float]:
    row.prepare(TABLES["200 classes"](2_000))()  # Compiles.
    return {name: fastest_run(row.prepare(case), BUDGET_SECONDS)[0] for name, case in cases.items()}


def _print_row(name: str, figures: dict[str, float]) -> None:
    print_line([name, *(f"{figure:.3g}" for figure in figures.values())])


def _plain_seconds(ours: BaseEstimator, peer: BaseEstimator, cases: dict[str, Case]) -> dict:
    coded = {name: case._replace(X=with_category_codes(case.X)) for name, case in cases.items()}
    own = _seconds(Row("ours", partial(fitting, ours)), cases)
    theirs = _seconds(Row("peer", partial(fitting, peer)), coded)
    _print_row(f"{ours.criterion}, ms", {name: 1e3 * own[name] for name in cases})
    _print_row("times scikit-learn's speed", {name: theirs[name] / own[name] for name in cases})
    return own


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m asv_bench.gaps", description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="default: %(default)s")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    rows, arguments = choose_rows(parser, fits.ROWS + interfaces.ROWS)
    cases = {name: TABLES[name](arguments.rows) for name in arguments.tables}
    print_header(["Call", *cases])
    gini = _plain_seconds(TreeClassifier(), DecisionTreeClassifier(), cases)
    squared_error = _plain_seconds(TreeRegressor(), DecisionTreeRegressor(), cases)
    gaps = {}
    for row in rows:
        plain = squared_error if row.is_regression else gini
        ratios = {name: seconds / plain[name] for name, seconds in _seconds(row, cases).items()}
        _print_row(row.name, ratios)
        gaps |= {f"{row.name} on {name}": ratio for name, ratio in ratios.items()}
    print("\nThe widest gaps:")
    for cell in sorted(gaps, key=gaps.__getitem__, reverse=True)[:N_RANKED]:
        print(f"{gaps[cell]:6.1f}  {cell}")


if __name__ == "__main__":
    main()
