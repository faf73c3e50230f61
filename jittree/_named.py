"""Plug-ins that are chosen by name or given as objects with parameters."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

_WHOLE: Any = (int, np.integer)
_REAL: Any = (float, np.floating, *_WHOLE)


def _read_defaults(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters
    return {name: parameter.default for name, parameter in parameters.items()}


_defaults: Callable[[type], dict[str, Any]] = cache(_read_defaults)


class Named:
    """An object that `clone` and nested grid search can handle, with no scikit-learn import."""

    name: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = ("classification",)

    def check(self) -> None:
        """Raise ValueError if a parameter is out of range."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"{self!r} has no parameter {name!r}")
            self._assign(name, value)
        return self

    def _assign(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults.get(name))
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


_Plugin = TypeVar("_Plugin", bound=Named)


class Register(Generic[_Plugin]):
    """Finds the built-in subclasses of `base` by their `name`."""

    def __init__(self, parameter: str, base: type[_Plugin]) -> None:
        self.parameter, self.base = parameter, base
        self.kinds: dict[str, type[_Plugin]] = {}

    def add(self, kind: Any) -> Any:
        self.kinds[kind.name] = kind
        return kind

    def names(self, task: str | None = None) -> list[str]:
        """The built-in names, for "classification", "regression" or both."""
        return [name for name, kind in self.kinds.items() if task in (None, *kind.tasks)]

    def resolve(self, choice: Any, task: str | None = None) -> _Plugin:
        """The checked object that a name or an object stands for."""
        plugin = (
            self.kinds[choice]() if isinstance(choice, str) and choice in self.kinds else choice
        )
        if not isinstance(plugin, self.base):
            problem = f"is not a known name or a {self.base.__name__} object"
        elif task not in (None, *plugin.tasks):
            problem = f"has no meaning for {task}"
        else:
            plugin.check()
            return plugin
        options = ", ".join(self.names(task))
        raise ValueError(f"{self.parameter}={choice!r} {problem}. Use one of: {options}.")


def require(valid: Any, name: str, value: Any, expected: str) -> None:
    if not valid:
        raise ValueError(f"{name} must be {expected}, not {value!r}.")


def is_whole(value: Any, least: float) -> bool:
    return isinstance(value, _WHOLE) and not isinstance(value, bool) and value >= least


def is_number(value: Any, least: float, most: float = 1.7e308) -> bool:
    return isinstance(value, _REAL) and not isinstance(value, bool) and least <= value <= most


def require_one_of(name: str, value: Any, options: tuple[str, ...]) -> None:
    is_valid = isinstance(value, str) and value in options
    require(is_valid, name, value, "one of " + ", ".join(map(repr, options)))


def require_limit(name: str, value: Any, least: int) -> None:
    is_valid = value is None or is_whole(value, least)
    require(is_valid, name, value, f"None or a whole number from {least}")
