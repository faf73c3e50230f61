"""Saves and loads fitted models. docs/model-files.md describes the format."""

import json
import os
import zipfile
from decimal import Decimal
from typing import Any

import numpy as np

import jittree
from jittree import estimators
from jittree._named import is_whole
from jittree.data.columns import DATETIME, DURATION
from jittree.data.schema import Schema
from jittree.data.writing import atomic_write
from jittree.estimators.base import BaseTree
from jittree.estimators.json_values import from_json, to_json
from jittree.tree import Tree, layout
from jittree.tree.validation import check_tree

FORMAT_VERSION = 1
_MAX_FEATURES = 1 << 26
_MAX_PADDING = 1 << 20  # characters
_HEADER = "model.json"
_FLOAT = np.dtype("f8")
_TREE_ARRAYS = {
    "nodes": layout.NODE,
    "surrogates": layout.SURROGATE,
    "routes": layout.ROUTE,
    "stats": _FLOAT,
    "costs": _FLOAT,
    "class_ranks": np.dtype("i8"),
    "estimates": _FLOAT,
}
_CLASS_ARRAYS = dict.fromkeys(("class_weights", "prior_factors"), _FLOAT)
_PATH_ARRAYS = {
    "strength": _FLOAT,
    "leaves": np.dtype("i8"),
    "training_error": _FLOAT,
    "held_out_error": _FLOAT,
    "held_out_se": _FLOAT,
    "chosen": np.dtype("?"),
}
_ARRAYS = _TREE_ARRAYS | _CLASS_ARRAYS | _PATH_ARRAYS
_ESTIMATORS = {
    name: kind
    for name, kind in vars(estimators).items()
    if isinstance(kind, type) and issubclass(kind, BaseTree)
}


def save(model: BaseTree, path: str | os.PathLike[str]) -> None:
    """Write a fitted model. The file appears whole or not at all."""
    if not isinstance(model, BaseTree):
        raise TypeError(f"save takes a jittree estimator first, not {type(model).__name__}.")
    tree, schema = model._fitted_tree(), model.schema_
    kind = next(kind for kind in type(model).__mro__ if kind in _ESTIMATORS.values())
    arrays = {name: getattr(tree, name) for name in _TREE_ARRAYS} | (model._path or {})
    arrays |= {name: getattr(model, "_" + name, None) for name in _CLASS_ARRAYS}
    arrays = {name: array for name, array in arrays.items() if array is not None}
    header = {
        "format": FORMAT_VERSION,
        "written_by": jittree.__version__,
        "estimator": kind.__name__,
        "params": {
            name: to_json(getattr(model, name), or_repr=True) for name in kind().get_params()
        },
        "missing": tree.missing,
        "n_features": schema.n_features,
        "names": to_json(schema.names),
        "levels": to_json(schema.levels),
        "times": to_json(schema.times),
        "shapes": {name: array.shape for name, array in arrays.items()},
    }
    if not tree.is_regression:
        header |= {"classes": to_json(model.classes_), "class_dtype": model.classes_.dtype.str}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo has a fixed date, so equal models give equal files.
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1, allow_nan=False))
        for name, array in arrays.items():
            stored = np.ascontiguousarray(array, _ARRAYS[name].newbyteorder("<"))
            archive.writestr(zipfile.ZipInfo(name), stored.reshape(-1).view(np.uint8).tobytes())


def load(path: str | os.PathLike[str]) -> BaseTree:
    """Read a model that `save` wrote. No code in the file is run."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_members(archive, os.fstat(file.fileno()).st_size)
                return _read_model(archive)
        except _NewerFormat as error:
            raise ValueError(f"{os.fspath(path)} {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # a damaged file can fail in any step of its reading
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{os.fspath(path)} is not a jittree model, or is damaged: {reason}."
            ) from error


class _NewerFormat(Exception):
    pass


def _check_members(archive: zipfile.ZipFile, file_size: int) -> None:
    """Nothing may unpack to more than the file's own size, whatever its headers say."""
    for member in archive.infolist():
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{member.filename!r} is compressed")
        if member.compress_size != member.file_size:
            raise ValueError(f"{member.filename!r} misstates its size")
    if sum(member.file_size for member in archive.infolist()) > file_size:
        raise ValueError("its members claim more bytes than it has")


def _read_model(archive: zipfile.ZipFile) -> BaseTree:
    header = json.loads(archive.read(_HEADER))
    if header["format"] > FORMAT_VERSION:
        raise _NewerFormat(
            f"has model format {header['format']}, and this jittree reads up to {FORMAT_VERSION}. "
            f"Upgrade to jittree {header['written_by']} or later."
        )
    arrays = {
        name: np.frombuffer(archive.read(name), _ARRAYS[name].newbyteorder("<"))
        .astype(_ARRAYS[name], copy=False)
        .reshape(shape)
        for name, shape in header["shapes"].items()
    }
    params = {name: from_json(value) for name, value in header["params"].items()}
    model: Any = _ESTIMATORS[header["estimator"]](**params)
    schema = _read_schema(header)
    model._set_schema(schema)
    own = {name: arrays[name] for name in _TREE_ARRAYS if name in arrays}
    if any(own[name].ndim != 1 for name in ("nodes", "surrogates", "routes")):
        raise ValueError("its records are not lists")
    tree = Tree(**own, is_regression=model._task == "regression", missing=header["missing"])
    if not tree.is_regression:
        _read_classes(model, header, arrays)
    check_tree(tree, schema, getattr(model, "n_classes_", 0))
    model.tree_ = tree
    model._path = _read_path(arrays) if "strength" in arrays else None
    return model


def _read_path(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    path = {name: arrays[name] for name in _PATH_ARRAYS}
    if not path["chosen"].any() or any(a.shape != (path["chosen"].size,) for a in path.values()):
        raise ValueError("its pruning path is inconsistent")
    return path


def _read_schema(header: dict[str, Any]) -> Schema:
    n_features = header["n_features"]
    schema = Schema(n_features, *(from_json(header[key]) for key in ("names", "levels", "times")))
    is_sound = (
        is_whole(n_features, 1)
        and n_features <= _MAX_FEATURES
        and (
            schema.names is None or (_is_distinct(schema.names) and len(schema.names) == n_features)
        )
        and all(type(f) is int and 0 <= f < n_features for f in (*schema.levels, *schema.times))
        and all(map(_is_distinct, schema.levels.values()))
        and all(kind in (DATETIME, DURATION) for kind, _ in schema.times.values())
        and all(zone is None or isinstance(zone, str) for _, zone in schema.times.values())
    )
    if not is_sound:
        raise ValueError("its features are inconsistent")
    return schema


def _is_distinct(labels: Any) -> bool:
    return isinstance(labels, list) and len(set(labels)) == len(labels)


def _class_array(labels: list[Any], dtype: np.dtype) -> np.ndarray:
    """The labels in their type, unless that could take any amount of memory."""
    if dtype.kind in "US":
        # The stated width is not trusted, and one long label would pad all the others.
        lengths = [len(label) for label in labels]
        is_compact = max(lengths) * len(lengths) <= _MAX_PADDING + sum(lengths)
        return np.array(labels, dtype.kind if is_compact else object)
    # Decimal("1e999999999") is short, and the integer that it stands for is not.
    is_plain = dtype.kind in "biufmM" and not any(isinstance(own, Decimal) for own in labels)
    return np.array(labels, dtype) if is_plain else np.fromiter(labels, object)


def _read_classes(model: Any, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    labels = from_json(header["classes"])
    by_class = [arrays[name] for name in _CLASS_ARRAYS if name in arrays]
    if not (labels and _is_distinct(labels) and all(a.shape == (len(labels),) for a in by_class)):
        raise ValueError("its classes are inconsistent")
    model.classes_ = _class_array(labels, np.dtype(header["class_dtype"]))
    model.n_classes_ = len(labels)
    if model.classes_.ndim != 1:
        raise ValueError("its classes are inconsistent")
    for name in (*_CLASS_ARRAYS, "class_ranks", "costs"):
        setattr(model, "_" + name, arrays.get(name))
