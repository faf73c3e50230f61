"""Hashes of tables and of methods, equal in every process until the data or the code changes.

Pickles will not do: they hold an importable function by name alone, and any other with its
path, its line numbers and random identifiers.
"""

import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from jittree.criteria.custom import UserCriterion

_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
_PACKAGE = Path(__file__).parents[1]
_ONLY_SHOW_RESULTS = ("cli/", "export/", "study/report/")


def _hash_source() -> str:
    files = {path.relative_to(_PACKAGE).as_posix(): path for path in _PACKAGE.rglob("[!.]*.py")}
    hashed = hashlib.sha256()
    for name in sorted(files):
        if not name.startswith(_ONLY_SHOW_RESULTS):
            hashed.update(name.encode() + files[name].read_bytes())
    return hashed.hexdigest()[:16]


_SOURCE_AT_IMPORT = _hash_source()


def source_digest() -> str:
    """A hash of jittree's own code, which an edit in a clone changes though the version stays."""
    # After an edit with no restart, this process has the old code and a new worker has the new.
    # What they compute must pass for the work of neither.
    return "+".join(dict.fromkeys([_SOURCE_AT_IMPORT, _hash_source()]))


def digest(*values: Any) -> str:
    return hashlib.sha256(repr(_essence(values, ())).encode()).hexdigest()[:32]


def _essence(value: Any, within: tuple[int, ...]) -> Any:
    """What decides how a value behaves, as nested lists with a stable repr."""
    if value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
        return repr(value)
    if id(value) in within:
        return "cycle"
    return [_essence(part, (*within, id(value))) for part in _parts(value)]


def _parts(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value).__name__, *value
    if isinstance(value, set | frozenset):
        return sorted(map(digest, value))
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, np.ndarray) and value.dtype != object:
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, pd.DataFrame):
        return list(value.items())
    if isinstance(value, pd.Series | pd.Categorical | np.ndarray):
        return value.shape, *_column_parts(value.ravel() if value.ndim != 1 else value)
    if isinstance(value, UserCriterion):
        return [part for name, part in vars(value).items() if name != "token"]
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if inspect.ismodule(value):
        return value.__name__, _library_version(value.__name__)
    if inspect.isfunction(value) or inspect.isclass(value):
        return _definition_parts(value)
    if hasattr(value, "__wrapped__"):  # Numba's dispatchers, static methods and caches
        return [value.__wrapped__]
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:  # a lock or an open file holds no setting
        return [type(value)]
    if isinstance(reduced, str):
        return [reduced]
    return *reduced[:3], *(list(items or ()) for items in reduced[3:5])


def _column_parts(values: Any) -> list[Any]:
    column = pd.Series(values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [column.cat.ordered, column.cat.categories.to_series(), column.cat.codes]
    hashes = pd.util.hash_pandas_object(column, index=False, categorize=False)
    # pandas hashes objects as text, which confuses 1 with "1", and a gap with "nan".
    kind, gaps = pd.api.types.infer_dtype(column), column.isna().to_numpy()
    return [str(column.dtype), kind, gaps, hashes.to_numpy()]


def _definition_parts(value: Any) -> list[Any]:
    """A library's function or class goes by its version, and a user's by its code."""
    version = _library_version(value.__module__)
    if inspect.isclass(value):
        if version is not None:
            return [value.__module__, value.__qualname__, version]
        members = {
            name: member
            for name, member in vars(value).items()
            if inspect.isfunction(member) or not name.startswith("__")
        }
        return [value.__bases__, members]
    closure = [cell.cell_contents for cell in value.__closure__ or ()]
    if version is not None:
        return [value.__module__, value.__qualname__, version, closure]
    names = sorted(_names_in(value.__code__))
    used = _looked_up(names, value.__globals__, ())
    return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, used]


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _looked_up(names: list[str], scope: dict[str, Any], within: tuple[Any, ...]) -> list[Any]:
    """The globals that code may read, and what it may read from the user's own modules."""
    found = [scope[name] for name in names if name in scope]
    own = [m for m in found if inspect.ismodule(m) and _library_version(m.__name__) is None]
    return found + [_looked_up(names, vars(m), (*within, m)) for m in own if m not in within]


def _library_version(module: str | None) -> str | None:
    """None for the user's own code."""
    name = (module or "").partition(".")[0]
    package = sys.modules.get(name)
    is_installed = (getattr(package, "__file__", None) or "").startswith(_LIBRARY_FOLDERS)
    if name == "jittree" or name in sys.builtin_module_names or is_installed:
        return str(getattr(package, "__version__", ""))
    return None
