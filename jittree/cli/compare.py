"""Cross criteria with pruning methods on tables, and print the ranking."""

import argparse
from pathlib import Path
from typing import Any

from jittree.cli.arguments import ALGORITHMS, add_target_options, literal, presets
from jittree.cli.reading import add_reading_options, reading_options

# Flags that share their name with a setting of a study file, and override it.
_SETTINGS = (
    "datasets",
    "target",
    "task",
    "ignore",
    "cv",
    "repeats",
    "metric",
    "random_state",
    "n_jobs",
    "scheduler",
    "output",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "datasets",
        nargs="*",
        metavar="FILE",
        help="tables, folders of them, or datasets by name (default: scikit-learn's tables)",
    )
    add_target_options(parser)
    parser.add_argument("--config", metavar="FILE", help="a TOML study file; flags override it")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FOLDER",
        help="save the results and a report there; the same command resumes an interrupted study",
    )

    methods = parser.add_argument_group("methods")
    methods.add_argument(
        "--criterion",
        type=_levels,
        action="extend",
        metavar="A,B",
        help="criteria, or 'all' (default: gini,entropy,gain_ratio; squared_error for regression)",
    )
    methods.add_argument(
        "--pruning",
        type=_levels,
        action="extend",
        metavar="A,B",
        help="pruning methods, or 'all' (default: none,cost_complexity,reduced_error)",
    )
    methods.add_argument(
        "--factor",
        type=_factor,
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="another tree parameter to vary or fix, such as max_depth=3,6,none; can be repeated",
    )
    methods.add_argument(
        "--algorithm",
        type=_algorithms,
        action="extend",
        default=[],
        metavar="A,B",
        help=f"classic algorithms to add as they are: {', '.join(ALGORITHMS)}",
    )
    methods.add_argument(
        "--baseline",
        action="append",
        default=[],
        metavar="MODULE:NAME",
        help="an estimator to add, such as sklearn.dummy:DummyClassifier; can be repeated",
    )

    protocol = parser.add_argument_group("evaluation")
    protocol.add_argument(
        "--cv",
        type=literal,
        metavar="N",
        help="number of folds, or a share to hold out such as 0.3 (default: 10)",
    )
    protocol.add_argument(
        "--repeats", type=int, metavar="N", help="times to draw the folds (default: 1)"
    )
    protocol.add_argument(
        "--metric",
        metavar="NAME",
        help="what to rank on: error (default), balanced_accuracy, auc, brier or log_loss; for "
        "regression rmse (default), mae or r2; for both leaves, depth or fit_seconds",
    )
    protocol.add_argument("--seed", dest="random_state", type=int, metavar="N", help="default: 0")
    protocol.add_argument(
        "--jobs", dest="n_jobs", type=int, metavar="N", help="cores to use (default: all)"
    )
    protocol.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from jittree.data.datasets import load_datasets, tasks_of
    from jittree.study import compare
    from jittree.study.config import Builder, read_config
    from jittree.study.results import metrics_by_task

    settings = read_config(args.config) if args.config else {}
    settings |= {
        name: flag for name in _SETTINGS if (flag := getattr(args, name)) not in (None, [])
    }
    builder = Builder(Path())
    flagged = {name: levels for name in ("criterion", "pruning") if (levels := getattr(args, name))}
    flagged.update(args.factor)
    factors = settings.pop("factors", {}) | {k: builder.value(v, k) for k, v in flagged.items()}
    if reserved := factors.keys() & {"datasets", *(compare.__kwdefaults__ or ())}:
        raise ValueError(f"a factor cannot vary {min(reserved)}, which is a setting of the study")
    datasets = load_datasets(
        settings.pop("datasets", None),
        target=settings.pop("target", None),
        task=settings.pop("task", None),
        ignore=settings.pop("ignore", ()),
        **reading_options(args),
    )
    metric, tasks = settings.pop("metric", None), tasks_of(datasets)
    metrics_by_task(metric, tasks)  # a wrong name fails now, not after the run
    baselines = settings.pop("baselines", {})
    classics = [f"jittree:{preset}" for name in args.algorithm for preset in presets(name, tasks)]
    for reference in [*classics, *args.baseline]:
        baselines[reference.rpartition(":")[2]] = builder.instance(reference)
    for name, estimator in [*baselines.items(), ("estimator", settings.get("estimator"))]:
        if estimator is not None and not hasattr(estimator, "fit"):
            raise ValueError(f"{name} is not a scikit-learn estimator")

    results = compare(datasets, baselines=baselines, **settings, **factors)
    print(results.summary(metric))
    if "output" in settings:
        folder = Path(settings["output"]).expanduser()
        results.write_report(folder, metric)
        print(f"\nThe results and the report are in {folder}")


def _algorithms(text: str) -> list[str]:
    names = [word.strip() for word in text.lower().split(",")]
    if not ALGORITHMS.keys() >= set(names):
        raise argparse.ArgumentTypeError(f"expected some of {','.join(ALGORITHMS)}; got {text!r}")
    return names


def _factor(text: str) -> tuple[str, list[Any]]:
    name, _, levels = text.partition("=")
    if not name or not levels:
        raise argparse.ArgumentTypeError(f"expected NAME=A,B such as max_depth=3,6; got {text!r}")
    return name.strip(), _levels(levels)


def _levels(text: str) -> list[Any]:
    return [literal(word.strip()) for word in text.split(",")]
