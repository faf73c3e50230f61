"""Study files: the arguments of `compare`, in TOML."""

import os
import pkgutil
import runpy
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from jittree.data.catalog import look_up
from jittree.study.methods import REGISTERS

_KEYS: dict[str, Any] = {
    "datasets": str | list | dict,
    "target": str,
    "task": str,
    "ignore": str | list,
    "cv": int | float | dict,
    "repeats": int,
    "random_state": int,
    "n_jobs": int,
    "output": str,
    "scheduler": str,
    "metric": str,
    "estimator": str | dict,
    "factors": dict,
    "baselines": dict,
}


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A study file's settings, with its objects built and its paths made relative to it."""
    folder = Path(path).parent
    try:
        settings = tomllib.loads(Path(path).read_text("utf-8-sig"))
        for key, value in settings.items():
            if key not in _KEYS:
                raise ValueError(
                    f"{key} is not a setting. Tree parameters go under [factors], and the "
                    f"settings are {', '.join(_KEYS)}"
                )
            if not isinstance(value, _KEYS[key]):
                raise ValueError(f"{key} cannot be {value!r}")
        builder = Builder(folder)
        readers: dict[str, Any] = {
            "datasets": lambda given: _sources(given, folder),
            "output": lambda given: folder / Path(given).expanduser(),
            "cv": builder.value,
            "estimator": builder.instance,
            "factors": lambda given: {k: builder.value(v, k) for k, v in given.items()},
            "baselines": lambda given: {k: builder.instance(v) for k, v in given.items()},
        }
        return {k: readers[k](v) if k in readers else v for k, v in settings.items()}
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from error


class Builder:
    """Makes objects of "module:name", "file.py:name", and tables such as {use = ..., q = 3}."""

    def __init__(self, folder: Path) -> None:
        # Unlike an import, this leaves the definitions to be pickled by value, so that workers
        # do not need the file.
        self._run = cache(lambda file: runpy.run_path(str(folder / file)))

    def value(self, given: Any, parameter: str = "") -> Any:
        if isinstance(given, list):
            return [self.value(each, parameter) for each in given]
        is_reference = parameter in REGISTERS and isinstance(given, str) and ":" in given
        if is_reference or (isinstance(given, dict) and "use" in given):
            return self.instance(given, parameter)
        return None if given == "none" else given

    def instance(self, given: Any, parameter: str = "") -> Any:
        table = dict(given) if isinstance(given, dict) else {"use": given}
        name = str(table.pop("use", ""))
        if parameter in REGISTERS and ":" not in name:
            found = type(REGISTERS[parameter].resolve(name))
        else:
            found = self._find(name)
        arguments = {key: self.value(value, key) for key, value in table.items()}
        return found(**arguments) if arguments or callable(found) else found

    def _find(self, reference: str) -> Any:
        source, _, name = reference.rpartition(":")
        if not source:
            raise ValueError(f"expected module:name or file.py:name; got {reference!r}")
        if source.endswith(".py"):
            definitions = self._run(source)
        else:
            definitions = {name: getattr(pkgutil.resolve_name(f"{source}:"), name, None)}
        if definitions.get(name) is None:
            raise ValueError(f"{source} does not define {name!r}")
        return definitions[name]


def _sources(given: Any, folder: Path) -> Any:
    if isinstance(given, dict):
        return {name: _sources(each, folder) for name, each in given.items()}
    if isinstance(given, list):
        return [_sources(each, folder) for each in given]
    path = folder / Path(given).expanduser()
    return path if path.exists() or not look_up(given, None) else given
