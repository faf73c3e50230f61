"""Grow a tree from a table and print it."""

import argparse
from typing import TYPE_CHECKING, Any

import jittree
from jittree.cli.arguments import count, literal
from jittree.cli.learning import add_learning_options, build_estimator, read_dataset
from jittree.cli.output import output_path, progress

if TYPE_CHECKING:
    from jittree.data.datasets import Dataset
    from jittree.study.folds import Protocol

_MOST_NODES = 64
_MOST_LINES = 100
_LINE_HEAD, _LINE_TAIL = 140, 60  # the characters kept of a line that lists very many levels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_learning_options(parser, whole_tree=True)
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model to this file")
    parser.add_argument(
        "--cv",
        type=literal,
        metavar="N",
        help="print the score and confusion matrix over N folds, or a held-out share such as 0.3",
    )
    parser.add_argument(
        "--print-depth", type=count, metavar="N", help="levels to print (default: about a screen)"
    )


def run(args: argparse.Namespace) -> None:
    output = output_path(args.output, args.file)
    protocol = None if args.cv is None else _protocol(args)
    from jittree.cli.columns import describe_columns

    dataset = read_dataset(args)
    model = build_estimator(args, dataset.task)
    with progress("Growing the tree"):
        model.fit(dataset.X, dataset.y)
    if output:  # first, so that neither a closed pipe nor an interrupted --cv loses the model
        jittree.save(model, output)

    classes = f", {len(dataset.class_numbers):,} classes" if dataset.class_numbers else ""
    print(f"Target: {dataset.target} ({dataset.task}{classes}), {dataset.n_rows:,} rows")
    print(describe_columns(model.schema_, dataset.X, args.ignore))
    print(f"\n{_tree_text(model, dataset.X, args.print_depth)}\n")
    print(f"{type(model).__name__}: depth {model.get_depth()}, leaves {model.get_n_leaves():,}")
    if output:
        print(f"Saved to {output}")
    if protocol:
        print(f"\n{_validation(model, dataset, protocol)}")


def _protocol(args: argparse.Namespace) -> "Protocol":
    from jittree.study.folds import choose_protocol

    return choose_protocol(args.cv, 1, getattr(args, "random_state", 0))


def _tree_text(model: Any, X: Any, depth: int | None) -> str:
    import numpy as np

    if depth is not None:
        return jittree.export_text(model, max_depth=depth, X=X).rstrip()
    depth = max(1, int((np.bincount(model.tree_.depth).cumsum() <= _MOST_NODES).sum()) - 1)
    lines = jittree.export_text(model, max_depth=depth, X=X).splitlines()
    shown = [_shortened(line) for line in lines[:_MOST_LINES]]  # one test can have many branches
    if shown != lines or depth < model.get_depth():
        shown.append(f"The tree is cut off here. --print-depth {model.get_depth()} prints it all.")
    return "\n".join(shown)


def _shortened(line: str) -> str:
    return min(line, f"{line[:_LINE_HEAD]} ... {line[-_LINE_TAIL:]}", key=len)


def _validation(model: Any, dataset: "Dataset", protocol: "Protocol") -> str:
    import numpy as np
    from sklearn.base import clone

    from jittree.cli.scores import confusion_matrix, score_line

    truths, predictions = [], []
    for fold in protocol.folds(dataset):
        with progress(f"{protocol}: fold {fold.number + 1}"):
            X, y = dataset.take(fold.test)
            predictions.append(clone(model).fit(*dataset.take(fold.train)).predict(X))
            truths.append(np.asarray(y))
    truth, predicted = np.concatenate(truths), np.concatenate(predictions)
    is_regression = dataset.task == "regression"
    line = f"{protocol}: {score_line(truth, predicted, is_regression)}"
    return (
        line if is_regression else f"{line}\n{confusion_matrix(truth, predicted, model.classes_)}"
    )
