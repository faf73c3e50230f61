"""The table and the estimator that the flags of `fit` and `splits` describe."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jittree
from jittree.cli.arguments import ALGORITHMS, add_column_list, add_target_options, literal, presets
from jittree.cli.output import progress
from jittree.cli.reading import add_reading_options, reading_options

if TYPE_CHECKING:
    import pandas as pd

    from jittree.data.datasets import Dataset

_GENERAL = {"classification": "TreeClassifier", "regression": "TreeRegressor"}
# Each is a flag, spelled with hyphens.
_PARAMETERS = {
    "criterion": ("NAME", "such as gini, entropy, gain_ratio or squared_error"),
    "categorical_split": ("SHAPE", "subset, one_vs_rest or multiway"),
    "missing": ("STRATEGY", "learned, fractional or surrogate"),
    "min_samples_leaf": ("N", "the fewest rows in a leaf"),
    "class_weight": ("balanced", "weigh every class equally"),
}
_WHOLE_TREE_PARAMETERS = {
    "pruning": ("NAME", "such as none, cost_complexity, error_based or reduced_error"),
    "max_depth": ("N", "the most tests on a path"),
    "max_leaf_nodes": ("N", "the most leaves"),
    "min_samples_split": ("N", "the fewest rows in a node that is split"),
}
_FLAGGED = {*_PARAMETERS, *_WHOLE_TREE_PARAMETERS, "random_state", "n_jobs"}


def add_learning_options(parser: argparse.ArgumentParser, *, whole_tree: bool) -> None:
    parser.add_argument("file", metavar="FILE", help="a table, or a dataset by name, such as iris")
    add_target_options(parser)
    add_column_list(parser, "--categorical", "treat as categories")

    add = parser.add_argument_group("the tree", argument_default=argparse.SUPPRESS).add_argument
    add(
        "--algorithm",
        type=str.lower,
        choices=ALGORITHMS,
        default=None,
        help="a classic algorithm, which the flags below adjust (default: binary and unpruned)",
    )
    parameters = _PARAMETERS | (_WHOLE_TREE_PARAMETERS if whole_tree else {})
    for name, (metavar, text) in parameters.items():
        add(f"--{name.replace('_', '-')}", type=literal, metavar=metavar, help=text)
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other parameter, such as max_bins=64; may be repeated",
    )
    add("--seed", dest="random_state", type=int, metavar="N", help="default: 0")
    add("--jobs", dest="n_jobs", type=int, metavar="N", help="cores to use (default: all)")
    add_reading_options(parser)


def read_dataset(args: argparse.Namespace) -> "Dataset":
    import pandas as pd

    from jittree.cli.columns import require_columns
    from jittree.data.datasets import load_datasets

    source = args.file
    with progress(f"Reading {args.file}"):
        if is_file := Path(args.file).expanduser().is_file():
            source = {args.file: _read_file(args)}
        elif Path(args.file).expanduser().is_dir():
            raise ValueError(f"{args.file} is a folder: name one table")
        dataset, *others = load_datasets(
            source, target=args.target, task=args.task, ignore=args.ignore
        )
    if others:
        raise ValueError(f"{args.file} is a group of datasets: name one, such as {dataset.name}")
    if not is_file:
        dataset.X = pd.DataFrame(dataset.X)
        if args.target not in (None, dataset.target):
            raise ValueError(f"the target of the dataset {args.file} is {dataset.target!r}")
    require_columns(dataset.X, args.categorical, "the table of features")
    if dataset.n_unlabelled:
        warnings.warn(f"rows left out for lack of a target: {dataset.n_unlabelled:,}", stacklevel=1)
    return dataset


def _read_file(args: argparse.Namespace) -> "pd.DataFrame":
    from jittree.cli.columns import require_columns

    options = reading_options(args)
    # As text, an ignored column cannot fail to be read.
    options["types"] |= dict.fromkeys(args.ignore, "text")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*types names columns")  # it is an error here
        table = jittree.read_table(args.file, **options)
    require_columns(table, options["types"], args.file)
    return table


def build_estimator(args: argparse.Namespace, task: str) -> Any:
    from jittree.study.config import Builder

    name = presets(args.algorithm, [task])[0] if args.algorithm else _GENERAL[task]
    model, builder = getattr(jittree, name)(), Builder(Path())
    given = {key: value for key, value in vars(args).items() if key in _FLAGGED} | dict(args.set)
    if args.categorical:
        given["categorical_features"] = args.categorical
    return model.set_params(**{key: builder.value(value, key) for key, value in given.items()})


def _assignment(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as max_bins=64; got {text!r}")
    return name.strip(), literal(value.strip())
