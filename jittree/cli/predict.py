"""Predict a table's rows with a saved model."""

import argparse
import sys
from pathlib import Path
from typing import Any

import jittree
from jittree.cli.output import TABLE_SUFFIXES, output_path, progress, write_table
from jittree.cli.reading import add_reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from `jittree fit -o` or jittree.save")
    add("file", metavar="FILE", help="a table with the columns that the tree tests")
    add("-o", "--output", metavar="FILE", help="a .csv or .xlsx file (default: print CSV)")
    add("--probabilities", action="store_true", help="add a column for each class")
    add("--explain", action="store_true", help="add the reasons for each prediction, in words")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column to copy to the output, such as an identifier; may be repeated",
    )
    add("--target", metavar="COLUMN", help="a column of true values, to print a score against")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    output = output_path(args.output, args.model, args.file, suffixes=TABLE_SUFFIXES)
    import pandas as pd

    from jittree.cli.matching import label_type, read_for

    model = jittree.load(Path(args.model).expanduser())
    is_regression = model.tree_.is_regression
    if args.probabilities and is_regression:
        raise ValueError("--probabilities needs a classifier, and this is a regression tree")
    types = dict.fromkeys(args.keep, "text")
    if args.target:
        types[args.target] = "number" if is_regression else label_type(model.classes_)
    with progress(f"Reading {args.file}"):
        X, table = read_for(model.tree_, model.schema_, args, types)

    with progress("Predicting"):
        predicted = model.predict(X)
        parts = [
            *(_copied(table[name]) for name in args.keep),
            pd.Series(predicted, name="prediction"),
        ]
        if args.probabilities:
            names = [f"probability_{label}" for label in model.classes_]
            parts.append(pd.DataFrame(model.predict_proba(X), columns=names))
        if args.explain:
            reasons = [jittree.explain(model, X.iloc[[row]]) for row in range(len(X))]
            parts.append(pd.Series(reasons, name="reasons"))
    write_table(pd.concat(parts, axis="columns"), output)

    if args.target:
        score = _score(model, table[args.target], predicted)
        print(score, file=sys.stdout if output else sys.stderr)  # apart from a printed CSV


def _copied(column: Any) -> Any:
    """A kept column that is also a feature was read as dates, which must not gain a 00:00:00."""
    return column.astype(str).where(column.notna()) if column.dtype.kind == "M" else column


def _score(model: Any, column: Any, predicted: Any) -> str:
    import pandas as pd

    from jittree.cli.matching import label_numbers
    from jittree.cli.scores import score_line

    truth, predicted = column.dropna(), predicted[column.notna().to_numpy()]
    if truth.empty:
        return f"No score: column {column.name!r} is empty"
    if model.tree_.is_regression:
        line = score_line(truth.to_numpy(float), predicted, True)
    else:
        classes = list(pd.Series(model.classes_))
        numbers = label_numbers(truth, classes), label_numbers(pd.Series(predicted), classes)
        line = score_line(*numbers, False)
    return f"Against column {column.name!r}: {line}"
